# Somebody else's project. It takes quadrabo from QUADRABO_SOURCE, or else from an install.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES C CXX)

if(QUADRABO_SOURCE)
  add_subdirectory(${QUADRABO_SOURCE} quadrabo)
else()
  find_package(quadrabo 0.1 REQUIRED)  # as a program for the first release does
endif()

find_package(Eigen3 REQUIRED NO_MODULE PATH_SUFFIXES cmeel.prefix/share/eigen3/cmake)

enable_testing()
function(consumer_program name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE quadrabo::quadrabo ${ARGN})
  add_test(NAME ${name} COMMAND ${name})
endfunction()

consumer_program(tune_c ../../../examples/tune.c)
set_target_properties(tune_c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)
target_compile_options(tune_c PRIVATE -Wall -Wextra -Wpedantic -Werror)

consumer_program(tune_cpp ../../../examples/tune.cpp)
target_compile_options(tune_cpp PRIVATE -Wall -Wextra -Wpedantic -Werror)

# Programs that were written against a release.
consumer_program(released_interface_c ../../released/79e002e/interface.c)
consumer_program(released_interface_cpp ../../released/79e002e/interface.cpp)
consumer_program(released_tune_c ../../released/79e002e/manual/tune.c)
consumer_program(released_tune_cpp ../../released/79e002e/manual/tune.cpp)
consumer_program(second_released_tune_c ../../released/b72ffb9/manual/tune.c)
consumer_program(second_released_tune_cpp ../../released/b72ffb9/manual/tune.cpp)

# The library is built for any CPU. Without inlining, all of this program's Eigen code is left as
# symbols that could take the place of the library's.
consumer_program(with_eigen with_eigen.cpp Eigen3::Eigen)
target_compile_options(with_eigen PRIVATE -march=native -O0)
set_target_properties(with_eigen PROPERTIES ENABLE_EXPORTS ON)

add_test(NAME exports COMMAND ${CMAKE_NM} -DC --defined-only $<TARGET_FILE:quadrabo::quadrabo>)
set_tests_properties(exports PROPERTIES
  PASS_REGULAR_EXPRESSION quadrabo_ask FAIL_REGULAR_EXPRESSION Eigen)

if(NOT QUADRABO_SOURCE)
  file(GLOB copies ${quadrabo_DIR}/../../glibc-hwcaps/*)
  add_executable(level level.cpp)
  target_link_libraries(level PRIVATE quadrabo::quadrabo)
  add_test(NAME level COMMAND level ${copies})
endif()
