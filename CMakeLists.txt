cmake_minimum_required(VERSION 3.22)
project(quadrabo VERSION 0.3.0 LANGUAGES CXX)

option(QUADRABO_PYTHON "Build the Python modules in place of the shared library" OFF)
option(QUADRABO_TESTS "Build the native tests" OFF)
option(QUADRABO_BENCH "Build the microbenchmarks, which need Google Benchmark" OFF)
option(QUADRABO_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(QUADRABO_SANITIZE_THREADS "Build with ThreadSanitizer, and without OpenMP" OFF)
set(QUADRABO_LEVELS "host" CACHE STRING
    "The Python modules' levels: host, best, all, or a list of baseline, avx2, avx512, native")

set(QUADRABO_HWCAPS "auto" CACHE STRING
    "Further copies of the shared library: auto, none, or a list of x86-64-v3 and x86-64-v4")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

include(cpp/compiler.cmake)

# No version here: every range rejects either Eigen 3.4.0 or 5. The suffix is cmeel-eigen's.
find_package(Eigen3 REQUIRED NO_MODULE PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)
if(Eigen3_VERSION VERSION_LESS 3.4)
  message(FATAL_ERROR "quadrabo needs Eigen 3.4 or later, and found ${Eigen3_VERSION}")
endif()
find_package(Threads REQUIRED)

if(QUADRABO_SANITIZE_THREADS)
  # It cannot see the synchronisation inside libgomp, and would report races that are none.
  add_compile_options(-fsanitize=thread)
  add_link_options(-fsanitize=thread)
else()
  find_package(OpenMP COMPONENTS CXX)
  if(NOT OpenMP_FOUND AND NOT CMAKE_DISABLE_FIND_PACKAGE_OpenMP)
    message(WARNING "OpenMP was not found, so each of quadrabo's calls will use one thread")
  endif()
endif()

if(QUADRABO_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

if(WIN32 AND QUADRABO_TESTS)
  # A program finds the DLL beside it.
  set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
endif()

add_subdirectory(cpp)
if(QUADRABO_TESTS)
  enable_testing()
  add_subdirectory(tests/cpp)
endif()
if(QUADRABO_BENCH)
  add_subdirectory(bench/native)
endif()
