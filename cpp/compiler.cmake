# The flags that differ between compilers and systems. clang-cl counts as both Clang and MSVC.
if(CMAKE_CXX_COMPILER_ID STREQUAL "MSVC")
  message(FATAL_ERROR "quadrabo's vector loops need GCC or Clang. On Windows, build with "
    "MinGW-w64, or with clang-cl (CMAKE_GENERATOR_TOOLSET=ClangCL); see docs/platforms.md")
endif()

# The two -fno flags let loops with sqrt or a comparison vectorise, and change no result.
set(core_flags -fopenmp-simd -fno-math-errno -fno-trapping-math)
if(MSVC)
  list(TRANSFORM core_flags PREPEND /clang:)
  list(APPEND core_flags /W4)  # there, -Wall means every warning that exists
else()
  list(APPEND core_flags -Wall -Wextra)
endif()
list(APPEND core_flags -Wno-missing-field-initializers
  $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized> $<$<CXX_COMPILER_ID:GNU>:-Wno-psabi>)

set(core_link_flags "")
if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # On Windows, GCC stores AVX registers on the stack as if that were aligned for them.
  list(APPEND core_flags -Wa,-muse-unaligned-vector-move)
  set(core_link_flags -static-libgcc)  # see src/base/windows.cpp
endif()
