# Eigen code for two instruction sets cannot share a binary, so each level is a module of its own,
# and python/quadrabo/_core.py picks one at import.
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 CONFIG REQUIRED)

set(flags_baseline "")
set(flags_avx2 -march=x86-64-v3)
set(flags_avx512 -march=x86-64-v4)
set(flags_native -march=native)

# The compiler is asked, because on macOS and Windows CMake names the processor that it runs on.
include(CheckCXXSourceCompiles)
function(check_macro name result)
  set(CMAKE_REQUIRED_FLAGS ${ARGN})
  check_cxx_source_compiles("#ifndef ${name}\n#error\n#endif\nint main() {}" ${result})
endfunction()
check_macro(__x86_64__ TARGET_X86_64)

set(levels ${QUADRABO_LEVELS})
if(levels MATCHES "^(host|best|all)$" AND NOT TARGET_X86_64)
  set(levels baseline)
elseif(levels STREQUAL "all")
  set(levels baseline avx2 avx512)
elseif(levels MATCHES "^(host|best)$")
  set(levels baseline)
  check_macro(__AVX512VL__ HOST_AVX512 -march=native)
  check_macro(__AVX2__ HOST_AVX2 -march=native)
  if(HOST_AVX512)
    list(APPEND levels avx512)
  elseif(HOST_AVX2)
    list(APPEND levels avx2)
  endif()
  if(QUADRABO_LEVELS STREQUAL "best")
    list(GET levels -1 levels)
  endif()
endif()

if(MINGW)
  if(CMAKE_SIZEOF_VOID_P EQUAL 8)
    # Python's headers set this only for Microsoft's compiler, and without it assume 32 bits.
    add_compile_definitions(MS_WIN64=)
  endif()
  # Python does not look for the compiler's DLLs on the PATH, so each module holds what it needs.
  add_link_options(-static)
  if(TARGET OpenMP::OpenMP_CXX)
    set_target_properties(OpenMP::OpenMP_CXX PROPERTIES
      INTERFACE_LINK_LIBRARIES "" INTERFACE_LINK_OPTIONS "${OpenMP_CXX_FLAGS}")
  endif()
endif()

foreach(level IN LISTS levels)
  if(NOT DEFINED flags_${level})
    message(FATAL_ERROR "QUADRABO_LEVELS names '${level}', which is no instruction-set level")
  endif()
  quadrabo_add_core(core_${level} STATIC)
  target_compile_options(core_${level} PRIVATE ${flags_${level}})
  # Hidden symbols keep this copy apart from any libquadrabo in the same process.
  target_compile_definitions(core_${level} PUBLIC QUADRABO_API=)
endforeach()

# The bindings hold no numerics, so one build of them serves every level.
add_library(bindings OBJECT numerics.cpp region.cpp goals.cpp model.cpp strategy.cpp answer.cpp)
target_link_libraries(bindings PUBLIC pybind11::module)
target_include_directories(bindings PRIVATE ../include ../src)
target_compile_definitions(bindings PRIVATE QUADRABO_API=)
target_compile_features(bindings PRIVATE cxx_std_20)
target_compile_options(bindings PRIVATE -Os)
set_target_properties(bindings PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)

foreach(level IN LISTS levels)
  pybind11_add_module(_core_${level} NO_EXTRAS OPT_SIZE module.cpp)
  target_compile_definitions(_core_${level} PRIVATE QUADRABO_MODULE=_core_${level})
  target_include_directories(_core_${level} PRIVATE ../src)
  target_link_libraries(_core_${level} PRIVATE bindings core_${level})
  install(TARGETS _core_${level} DESTINATION quadrabo)
endforeach()

Python_add_library(_cpu MODULE WITH_SOABI cpu.cpp)
install(TARGETS _cpu DESTINATION quadrabo)
