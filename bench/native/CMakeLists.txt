find_package(benchmark REQUIRED)

add_executable(microbenchmarks microbenchmarks.cpp bandwidth.cpp)
target_link_libraries(microbenchmarks PRIVATE quadrabo::quadrabo benchmark::benchmark)
target_compile_options(microbenchmarks PRIVATE -Wall -Wextra -Wno-missing-field-initializers)
# The yardstick is the machine's, whichever instruction set the library is built for.
set_source_files_properties(bandwidth.cpp PROPERTIES
  COMPILE_OPTIONS -march=native SKIP_UNITY_BUILD_INCLUSION ON)

# The library hides what this times, so it links the object files.
add_executable(kernels kernels.cpp bandwidth.cpp $<TARGET_OBJECTS:quadrabo>)
target_compile_features(kernels PRIVATE cxx_std_20)
target_include_directories(kernels PRIVATE
  ${PROJECT_SOURCE_DIR}/cpp/include ${PROJECT_SOURCE_DIR}/cpp/src)
target_link_libraries(kernels PRIVATE
  benchmark::benchmark Threads::Threads $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
