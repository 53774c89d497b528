// Facts about the build, and the threads and interrupts of a call.
#pragma once

#include <stdexcept>

#ifndef QUADRABO_API
#ifdef _WIN32
#define QUADRABO_API  // the library's own build sets it to dllexport
#else
#define QUADRABO_API __attribute__((visibility("default")))
#endif
#endif

namespace quadrabo {

QUADRABO_API const char* version();

// "avx512", "avx2", "sse2", "neon" or "portable": what this copy of the library was compiled for.
QUADRABO_API const char* instruction_set();

// The threads that a call from this thread may use. 1 in a build without OpenMP.
QUADRABO_API int available_threads();

struct QUADRABO_API Interrupted : std::runtime_error {
  Interrupted() : std::runtime_error("interrupted") {}
};

// While it lives, calls from this thread use at most `threads` threads (0: OpenMP's default), and
// long calls poll `interrupted`. Once that returns true they throw Interrupted and change nothing.
class QUADRABO_API CallScope {
 public:
  explicit CallScope(int threads, bool (*interrupted)() = nullptr);
  ~CallScope();
  CallScope(const CallScope&) = delete;
  CallScope& operator=(const CallScope&) = delete;

 private:
  int outer_threads_;
  bool (*outer_interrupted_)();
};

}  // namespace quadrabo
