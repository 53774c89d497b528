// The one place where OpenMP threads start.
#pragma once

#include <cfenv>
#include <functional>

#include "quadrabo/array.hpp"

namespace quadrabo {

// The core computes with infinities and NaN, which a host may have set to trap, as Fortran programs
// do. This masks the traps, and then puts back the host's mode and flags.
#if defined(__MINGW32__) && defined(__x86_64__)
// MinGW's feholdexcept leaves the vector unit's traps on. Its exp and log use the x87 unit, which
// has 64 bits in the threads that it starts and 53 in others, so this sets that precision too.
class NoTraps {
 public:
  NoTraps() : host_vector_(__builtin_ia32_stmxcsr()) {
    static constexpr unsigned short masked_and_wide = 0x37f;
    __asm__ volatile("fnstcw %0; fnclex; fldcw %1" : "=m"(host_x87_) : "m"(masked_and_wide));
    __builtin_ia32_ldmxcsr(host_vector_ | 0x1f80);
  }
  ~NoTraps() {
    __asm__ volatile("fnclex; fldcw %0" : : "m"(host_x87_));
    __builtin_ia32_ldmxcsr(host_vector_);
  }
  NoTraps(const NoTraps&) = delete;

 private:
  unsigned host_vector_;
  unsigned short host_x87_;
};
#else
class NoTraps {
 public:
  NoTraps() { std::feholdexcept(&host_); }
  ~NoTraps() { std::fesetenv(&host_); }
  NoTraps(const NoTraps&) = delete;

 private:
  std::fenv_t host_;
};
#endif

// Throws Interrupted if the caller's CallScope asks for that, or if a sibling task has failed.
void check_interrupt();

// Runs task(0), ..., task(count - 1), on several threads if `nanoseconds`, a rough estimate of
// their total, repays waking them. Tasks must write to separate places; results then do not depend
// on the number of threads. The first exception is thrown again on the calling thread.
void run_tasks(Size count, double nanoseconds, const std::function<void(Size)>& task);

// The same for any callable. A std::function holds a reference without allocating.
template <class Task>
void parallel_for(Size count, double nanoseconds, const Task& task) {
  run_tasks(count, nanoseconds, std::cref(task));
}

// Calls each(row) for many cheap rows, handed out in batches.
template <class Each>
void parallel_rows(Size rows, double nanoseconds_each, const Each& each) {
  const Size batch = 1 + static_cast<Size>(5e4 / (1 + nanoseconds_each));
  parallel_for((rows + batch - 1) / batch, rows * nanoseconds_each, [&](Size index) {
    for (Size row = index * batch; row < rows && row < (index + 1) * batch; ++row) each(row);
  });
}

}  // namespace quadrabo
