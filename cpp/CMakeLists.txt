file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.cpp)

function(quadrabo_add_core name kind)
  add_library(${name} ${kind} ${core_sources})
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_include_directories(${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  target_compile_definitions(${name} PRIVATE
    QUADRABO_VERSION="${PROJECT_VERSION}" EIGEN_DONT_PARALLELIZE)
  # The two -fno flags let loops with sqrt or a comparison vectorise, and change no result.
  target_compile_options(${name} PRIVATE
    -fopenmp-simd -fno-math-errno -fno-trapping-math
    -Wall -Wextra -Wno-missing-field-initializers
    $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  target_link_libraries(${name} PRIVATE Eigen3::Eigen $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
  set_target_properties(${name} PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

if(QUADRABO_PYTHON)
  add_subdirectory(bindings)
else()
  quadrabo_add_core(quadrabo SHARED)
  add_library(quadrabo::quadrabo ALIAS quadrabo)
endif()
