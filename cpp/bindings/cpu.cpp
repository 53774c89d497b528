// A module of its own, built for any CPU, that lists the instruction sets that this CPU can run.
#include <Python.h>

#include <string>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace {

#if defined(__x86_64__)
// __builtin_cpu_supports would need a library that clang-cl does not link.
struct Leaf {
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
};

// All zero if the CPU has no such leaf.
Leaf leaf(unsigned number) {
  Leaf found;
  __get_cpuid_count(number, 0, &found.eax, &found.ebx, &found.ecx, &found.edx);
  return found;
}

// The bits of XCR0 that say which vector registers the operating system saves.
constexpr unsigned avx_state = 0x06, avx512_state = 0xe0;

unsigned saved_registers() {
  unsigned low, high;
  __asm__ volatile("xgetbv" : "=a"(low), "=d"(high) : "c"(0));
#ifdef __APPLE__
  low |= avx512_state;  // macOS starts to save them at their first use
#endif
  return low;
}
#endif

// Separated by spaces, and named as in the compilers' -m flags.
PyObject* features(PyObject*, PyObject*) {
  std::string found;
#if defined(__x86_64__)
  const auto note = [&](const char* name, bool present) {
    if (present) found.append(name).append(" ");
  };
  const Leaf basic = leaf(1), more = leaf(7), extended = leaf(0x80000001);
  const unsigned saved = basic.ecx & bit_OSXSAVE ? saved_registers() : 0;
  const bool avx = (saved & avx_state) == avx_state;
  const bool avx512 = avx && (saved & avx512_state) == avx512_state;
  note("sse3", basic.ecx & bit_SSE3);
  note("ssse3", basic.ecx & bit_SSSE3);
  note("sse4.1", basic.ecx & bit_SSE4_1);
  note("sse4.2", basic.ecx & bit_SSE4_2);
  note("popcnt", basic.ecx & bit_POPCNT);
  note("cx16", basic.ecx & bit_CMPXCHG16B);
  note("f16c", basic.ecx & bit_F16C);
  note("movbe", basic.ecx & bit_MOVBE);
  note("xsave", basic.ecx & bit_XSAVE);
  note("sahf", extended.ecx & bit_LAHF_LM);
  note("lzcnt", extended.ecx & bit_LZCNT);
  note("bmi", more.ebx & bit_BMI);
  note("bmi2", more.ebx & bit_BMI2);
  note("avx", avx && basic.ecx & bit_AVX);
  note("fma", avx && basic.ecx & bit_FMA);
  note("avx2", avx && more.ebx & bit_AVX2);
  note("avx512f", avx512 && more.ebx & bit_AVX512F);
  note("avx512bw", avx512 && more.ebx & bit_AVX512BW);
  note("avx512cd", avx512 && more.ebx & bit_AVX512CD);
  note("avx512dq", avx512 && more.ebx & bit_AVX512DQ);
  note("avx512vl", avx512 && more.ebx & bit_AVX512VL);
#endif
  return PyUnicode_FromString(found.c_str());
}

PyMethodDef methods[] = {{"features", features, METH_NOARGS, nullptr}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_cpu", nullptr, 0, methods, {}, {}, {}, {}};

}  // namespace

PyMODINIT_FUNC PyInit__cpu() { return PyModule_Create(&definition); }
