file(GLOB public_tests CONFIGURE_DEPENDS test_*.cpp)
# This compiles and links only while the first release's interface is whole.
add_executable(released_interface ${PROJECT_SOURCE_DIR}/tests/released/79e002e/interface.cpp)
target_link_libraries(released_interface PRIVATE quadrabo::quadrabo)
target_compile_options(released_interface PRIVATE -O0)

# The library hides what these test, so they link its object files.
file(GLOB private_tests CONFIGURE_DEPENDS private/test_*.cpp)
if(WIN32)
  # A program's operator new does not replace a DLL's.
  list(REMOVE_ITEM public_tests ${CMAKE_CURRENT_SOURCE_DIR}/test_allocation.cpp)
  list(APPEND private_tests test_allocation.cpp)
endif()

foreach(source IN LISTS public_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE quadrabo::quadrabo Threads::Threads)
  # The work is in the library, and this halves the time to compile.
  target_compile_options(${name} PRIVATE $<IF:$<BOOL:${MSVC}>,/Od,-O0>)
  add_test(NAME ${name} COMMAND ${name})
endforeach()

foreach(source IN LISTS private_tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} $<TARGET_OBJECTS:quadrabo>)
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_include_directories(${name} PRIVATE
    . ${PROJECT_SOURCE_DIR}/cpp/include ${PROJECT_SOURCE_DIR}/cpp/src)
  target_link_libraries(${name} PRIVATE Threads::Threads $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
  target_compile_options(${name} PRIVATE -O1)
  target_link_options(${name} PRIVATE ${core_link_flags})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

if(MINGW)
  # Nor does it replace that of the standard library's DLL.
  target_link_options(test_allocation PRIVATE -static-libstdc++)
endif()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64"
    AND CMAKE_CROSSCOMPILING AND CMAKE_BUILD_TYPE STREQUAL "Release")
  add_test(NAME neon COMMAND ${CMAKE_COMMAND} -DOBJDUMP=${CMAKE_OBJDUMP}
    -DLIBRARY=$<TARGET_FILE:quadrabo> -P ${CMAKE_CURRENT_SOURCE_DIR}/neon.cmake)
endif()
