// A module of its own, built for any CPU, that lists the instruction sets that this CPU can run.
#include <Python.h>

#include <string>

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace {

// Separated by spaces, and named as in the compilers' -m flags.
PyObject* features(PyObject*, PyObject*) {
  std::string found;
#if defined(__x86_64__)
  const auto note = [&](const char* name, bool present) {
    if (present) found.append(name).append(" ");
  };
  // For the vector sets, this also checks that the operating system saves their registers.
#define NOTE(name) note(name, __builtin_cpu_supports(name))
  NOTE("sse3"), NOTE("ssse3"), NOTE("sse4.1"), NOTE("sse4.2"), NOTE("popcnt");
  NOTE("avx"), NOTE("avx2"), NOTE("fma"), NOTE("bmi"), NOTE("bmi2");
  NOTE("avx512f"), NOTE("avx512bw"), NOTE("avx512cd"), NOTE("avx512dq"), NOTE("avx512vl");
#undef NOTE
  // Clang's builtin does not know the rest.
  const auto ecx_of = [](unsigned leaf) {
    unsigned eax, ebx, ecx, edx;
    return __get_cpuid(leaf, &eax, &ebx, &ecx, &edx) ? ecx : 0;
  };
  const unsigned basic = ecx_of(1), extended = ecx_of(0x80000001);
  note("cx16", basic & bit_CMPXCHG16B);
  note("f16c", basic & bit_F16C);
  note("movbe", basic & bit_MOVBE);
  note("xsave", basic & bit_XSAVE);
  note("sahf", extended & bit_LAHF_LM);
  note("lzcnt", extended & bit_LZCNT);
#endif
  return PyUnicode_FromString(found.c_str());
}

PyMethodDef methods[] = {{"features", features, METH_NOARGS, nullptr}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "_cpu", nullptr, 0, methods, {}, {}, {}, {}};

}  // namespace

PyMODINIT_FUNC PyInit__cpu() { return PyModule_Create(&definition); }
