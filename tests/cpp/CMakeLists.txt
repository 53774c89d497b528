file(GLOB tests CONFIGURE_DEPENDS test_*.cpp)
foreach(source IN LISTS tests)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE quadrabo::quadrabo Threads::Threads)
  # The work is in the library, and this halves the time to compile.
  target_compile_options(${name} PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
