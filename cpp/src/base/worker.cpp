#include "base/worker.hpp"

#ifndef _WIN32
#include <pthread.h>
#include <signal.h>
#endif

#include <algorithm>
#include <atomic>
#include <deque>
#include <list>
#include <system_error>
#include <thread>

#include "quadrabo/runtime.hpp"

namespace quadrabo {

using JobStatus = Worker::Ticket::Status;

struct Worker::Job {
  std::function<void()> work;
  int threads = 1;
  unsigned forks = 0;  // of the process, when it was submitted
  std::atomic<bool> cancelled = false;
  std::atomic<JobStatus> status = JobStatus::waiting;
};

struct Worker::Queue {
  unsigned forks = 0;
  std::deque<std::shared_ptr<Job>> jobs;
  bool served = false;  // by a thread
};

namespace {

struct WorkerThread {
  std::thread thread;
  bool ended = false;
};

// The process owns the threads, so that no worker's destructor waits for one.
struct WorkerThreads {
  std::mutex mutex;
  std::list<WorkerThread>* threads = new std::list<WorkerThread>;
  std::atomic<unsigned> forks = 0;
  std::atomic<bool> exiting = false;
};

// Never destroyed, because other threads may still call in during the exit.
WorkerThreads& worker_threads() {
  static WorkerThreads* const all = new WorkerThreads;
  return *all;
}

thread_local const Worker::Job* running_job = nullptr;

bool job_is_unwanted() { return running_job->cancelled || worker_threads().exiting; }

JobStatus run_job(Worker::Job& job) {
  running_job = &job;
  const std::function<void()> work = std::move(job.work);
  try {
    const CallScope scope(job.threads, job_is_unwanted);
    if (job_is_unwanted()) return JobStatus::lost;
    work();
    return JobStatus::done;
  } catch (const Interrupted&) {
    return JobStatus::lost;
  } catch (...) {
    return JobStatus::failed;
  }
}

void serve(const std::shared_ptr<Worker::Queue>& queue, WorkerThread* self) {
  for (;;) {
    std::shared_ptr<Worker::Job> job;
    {
      const auto lock = lock_workers();
      if (queue->jobs.empty()) {
        queue->served = false, self->ended = true;
        return;
      }
      job = std::move(queue->jobs.front());
      queue->jobs.pop_front();
    }
    job->status = run_job(*job);
  }
}

#ifdef _WIN32
// Windows has no fork, and gives Ctrl-C a thread of its own. At the exit it ends all other threads
// before a DLL's destructors run, perhaps while one holds the lock, so there is no waiting for
// them.
struct SignalsBlocked {};
#else
// A new thread inherits the mask. Ctrl-C must reach the thread that is waiting for the machine.
struct SignalsBlocked {
  sigset_t before;

  SignalsBlocked() {
    sigset_t all;
    sigfillset(&all);
    for (int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL}) sigdelset(&all, fault);
    pthread_sigmask(SIG_BLOCK, &all, &before);
  }
  ~SignalsBlocked() { pthread_sigmask(SIG_SETMASK, &before, nullptr); }
};

// Lives from the library's loading to its unloading, or to the exit.
const struct WorkerLifetime {
  WorkerLifetime() {
    worker_threads();
    const auto in_child = [] {
      WorkerThreads& all = worker_threads();
      // The parent's threads do not exist here, so their handles can be neither joined nor freed.
      if (!all.threads->empty()) all.threads = new std::list<WorkerThread>;
      ++all.forks;
      all.mutex.unlock();
    };
    pthread_atfork([] { worker_threads().mutex.lock(); }, [] { worker_threads().mutex.unlock(); },
                   in_child);
  }

  ~WorkerLifetime() {
    std::list<WorkerThread> left;
    {
      const auto lock = lock_workers();
      worker_threads().exiting = true;
      left.swap(*worker_threads().threads);
    }
    for (WorkerThread& each : left) each.thread.join();
  }
} worker_lifetime;
#endif

// Under the lock. A thread that has ended needs the lock no more, so joining it is safe and quick.
bool start_serving(const std::shared_ptr<Worker::Queue>& queue) {
  std::list<WorkerThread>& threads = *worker_threads().threads;
  threads.remove_if([](WorkerThread& each) { return each.ended && (each.thread.join(), true); });
  std::list<WorkerThread> one(1);
  try {
    [[maybe_unused]] const SignalsBlocked blocked{};
    one.front().thread = std::thread(serve, queue, &one.front());
  } catch (const std::system_error&) {
    return false;
  }
  threads.splice(threads.end(), one);
  return queue->served = true;
}

}  // namespace

std::unique_lock<std::mutex> lock_workers() { return std::unique_lock(worker_threads().mutex); }

Worker::Ticket::~Ticket() { job_->cancelled = true; }

JobStatus Worker::Ticket::status() const {
  return job_->forks == worker_threads().forks ? job_->status.load() : Status::lost;
}

std::shared_ptr<Worker::Ticket> Worker::submit(std::function<void()> work, bool urgent) {
  WorkerThreads& all = worker_threads();
  const auto job = std::make_shared<Job>();
  job->work = std::move(work);
  job->threads = std::max(available_threads() - 1, 1);
  job->forks = all.forks;
  const auto ticket = std::make_shared<Ticket>(job);
  if (!queue_ || queue_->forks != job->forks) {
    queue_ = std::make_shared<Queue>();
    queue_->forks = job->forks;
  }

  const auto lock = lock_workers();
  if (all.exiting) {
    job->status = JobStatus::lost;
  } else if (queue_->served || start_serving(queue_)) {
    queue_->jobs.insert(urgent ? queue_->jobs.begin() : queue_->jobs.end(), job);
  } else {
    job->status = JobStatus::failed;
  }
  return ticket;
}

}  // namespace quadrabo
