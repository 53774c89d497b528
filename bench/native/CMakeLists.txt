find_package(benchmark REQUIRED)

add_executable(microbenchmarks microbenchmarks.cpp bandwidth.cpp)
target_link_libraries(microbenchmarks PRIVATE quadrabo::quadrabo benchmark::benchmark)
target_compile_options(microbenchmarks PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
# The yardstick is the machine's, whichever instruction set the library is built for.
set_source_files_properties(bandwidth.cpp PROPERTIES
  COMPILE_OPTIONS -march=native SKIP_UNITY_BUILD_INCLUSION ON)
