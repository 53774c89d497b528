// A thread for work that no call waits for.
#pragma once

#include <functional>
#include <memory>
#include <mutex>

namespace quadrabo {

// Guards what workers share with other threads. Hold it briefly: there is one for the process, so
// that a fork can wait for it and leave it free in the child.
std::unique_lock<std::mutex> lock_workers();

// Runs jobs one after another. Its thread lives only while there are some, and takes no signal.
// The process's exit cancels all jobs, and waits for each thread's next check_interrupt().
class Worker {
 public:
  struct Job;
  struct Queue;

  // Destroying it cancels the job, without waiting. A job must therefore own all that it uses.
  class Ticket {
   public:
    enum class Status {
      waiting,
      done,
      failed,  // it threw, or no thread could be started
      lost,    // to a fork or the exit
    };

    explicit Ticket(std::shared_ptr<Job> job) : job_(std::move(job)) {}
    ~Ticket();
    Ticket(const Ticket&) = delete;
    Ticket& operator=(const Ticket&) = delete;

    // After `done`, all that the job wrote may be read.
    Status status() const;

   private:
    std::shared_ptr<Job> job_;
  };

  // The job may use one thread fewer than the caller, and at least its own. An urgent one goes
  // before those that have not begun.
  std::shared_ptr<Ticket> submit(std::function<void()> work, bool urgent);

 private:
  std::shared_ptr<Queue> queue_;
};

}  // namespace quadrabo
