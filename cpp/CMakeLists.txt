# The layers, from the bottom up. Each includes only those before it.
set(layers base features posterior search region surrogate acquisition strategy answer)
foreach(folder IN LISTS layers ITEMS tuner surrogate/additive)
  file(GLOB_RECURSE ${folder}_sources CONFIGURE_DEPENDS src/${folder}/*.cpp)
endforeach()
set(numerics_sources ${base_sources} ${features_sources} ${posterior_sources} ${search_sources})
set(additive_sources ${surrogate/additive_sources})
list(REMOVE_ITEM surrogate_sources ${additive_sources})
set(engine_sources ${region_sources} ${acquisition_sources} ${strategy_sources} ${answer_sources})

function(quadrabo_add_core name kind)
  add_library(${name} ${kind} ${numerics_sources} ${additive_sources} ${surrogate_sources}
    ${engine_sources} ${ARGN})
  # With CMAKE_UNITY_BUILD, a group compiles as one file, so its files' private names must differ.
  foreach(group numerics additive surrogate engine tuner)
    set_source_files_properties(${${group}_sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  # Eigen takes a core of its own, and windows.h has macros with names such as `near`.
  set_source_files_properties(
    ${PROJECT_SOURCE_DIR}/cpp/src/base/linalg.cpp ${PROJECT_SOURCE_DIR}/cpp/src/base/windows.cpp
    PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  target_compile_features(${name} PUBLIC cxx_std_20)
  target_include_directories(${name}
    PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/cpp/include>
    PRIVATE ${PROJECT_SOURCE_DIR}/cpp/src)
  target_compile_definitions(${name} PRIVATE
    QUADRABO_VERSION="${PROJECT_VERSION}" EIGEN_DONT_PARALLELIZE)
  target_compile_options(${name} PRIVATE ${core_flags})
  target_link_options(${name} PRIVATE ${core_link_flags})
  target_link_libraries(${name} PRIVATE
    Eigen3::Eigen Threads::Threads $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
  set_target_properties(${name} PROPERTIES UNITY_BUILD_MODE GROUP
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
endfunction()

if(QUADRABO_PYTHON)
  add_subdirectory(bindings)
  return()
endif()

# Always shared: a linker would merge a static library's Eigen code with the program's own, which
# may be for another instruction set, and assume another alignment.
quadrabo_add_core(quadrabo SHARED ${tuner_sources})
add_library(quadrabo::quadrabo ALIAS quadrabo)
if(WIN32)
  target_compile_definitions(quadrabo PRIVATE "QUADRABO_API=__declspec(dllexport)")
endif()
set_target_properties(quadrabo PROPERTIES
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/quadrabo)
install(TARGETS quadrabo EXPORT quadrabo INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
include(hwcaps.cmake)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT quadrabo NAMESPACE quadrabo:: FILE quadrabo-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(quadrabo-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES quadrabo-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/quadrabo-config-version.cmake
  DESTINATION ${package_dir})
