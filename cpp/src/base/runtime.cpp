#include "quadrabo/runtime.hpp"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <exception>

#include "base/parallel.hpp"

#ifdef _OPENMP
#include <omp.h>
#ifndef _WIN32
#include <pthread.h>
#endif
#endif

namespace quadrabo {
namespace {

using Clock = std::chrono::steady_clock;
constexpr auto poll_interval = std::chrono::milliseconds(50);

thread_local int thread_limit = 0;
thread_local bool (*interrupt_hook)() = nullptr;
thread_local Clock::time_point next_poll;
thread_local const std::atomic<bool>* team_failed = nullptr;  // set inside a parallel region

#ifdef _OPENMP
constexpr double worth_threads = 1e6;  // nanoseconds

#ifndef _WIN32
// libgomp's pool does not survive fork(), and a child would wait for it forever. Another library
// may have started that pool, so this is set up on loading.
[[maybe_unused]] const int fork_handler =
    pthread_atfork([] { omp_pause_resource_all(omp_pause_soft); }, nullptr, nullptr);
#endif

void run_on_team(Size count, int threads, const std::function<void(Size)>& task) {
  std::atomic<bool> failed = false;
  std::exception_ptr error;
#pragma omp parallel for schedule(dynamic) num_threads(threads)
  for (Size index = 0; index < count; ++index) {
    if (failed) continue;
    const NoTraps no_traps;  // the host may have started this thread
    team_failed = &failed;
    try {
      check_interrupt();
      task(index);
    } catch (...) {
      if (!failed.exchange(true)) error = std::current_exception();
    }
    team_failed = nullptr;
  }
  if (error) std::rethrow_exception(error);
}
#endif

}  // namespace

const char* version() { return QUADRABO_VERSION; }

const char* instruction_set() {
#if defined(__AVX512F__)
  return "avx512";
#elif defined(__AVX2__)
  return "avx2";
#elif defined(__SSE2__)
  return "sse2";
#elif defined(__aarch64__) && defined(__ARM_NEON)
  return "neon";
#else
  return "portable";
#endif
}

int available_threads() {
#ifdef _OPENMP
  return thread_limit > 0 ? std::min(thread_limit, omp_get_num_procs()) : omp_get_max_threads();
#else
  return 1;
#endif
}

CallScope::CallScope(int threads, bool (*interrupted)())
    : outer_threads_(thread_limit), outer_interrupted_(interrupt_hook) {
  thread_limit = threads;
  interrupt_hook = interrupted;
  next_poll = Clock::now() + poll_interval;
}

CallScope::~CallScope() {
  thread_limit = outer_threads_;
  interrupt_hook = outer_interrupted_;
}

void check_interrupt() {
  if (team_failed && *team_failed) throw Interrupted();
  if (!interrupt_hook || Clock::now() < next_poll) return;
  next_poll = Clock::now() + poll_interval;
  if (interrupt_hook()) throw Interrupted();
}

void run_tasks(Size count, [[maybe_unused]] double nanoseconds,
               const std::function<void(Size)>& task) {
#ifdef _OPENMP
  if (count > 1 && nanoseconds > worth_threads && !team_failed) {
    const int threads = static_cast<int>(std::min<Size>(available_threads(), count));
    if (threads > 1) return run_on_team(count, threads, task);
  }
#endif
  for (Size index = 0; index < count; ++index) {
    if (nanoseconds > 1e6) check_interrupt();
    task(index);
  }
}

}  // namespace quadrabo
