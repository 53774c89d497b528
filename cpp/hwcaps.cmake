# Copies of the shared library for CPUs with AVX2 and with AVX-512. In each folder that it searches,
# glibc 2.33 or later first tries glibc-hwcaps/LEVEL, for every level that the CPU can run.
set(known_hwcaps x86-64-v3 x86-64-v4)
set(hwcaps ${QUADRABO_HWCAPS})
if(NOT hwcaps OR hwcaps STREQUAL "none")
  set(hwcaps "")
elseif(hwcaps STREQUAL "auto")
  set(hwcaps "")
  string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
  # Each copy takes as long to compile as the first, so only a build that is for installing gets
  # them, and none does whose owner has chosen the CPU.
  if(PROJECT_IS_TOP_LEVEL AND NOT build_type STREQUAL "DEBUG"
      AND NOT QUADRABO_SANITIZE AND NOT QUADRABO_SANITIZE_THREADS
      AND NOT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${build_type}}" MATCHES "-march=")
    include(CheckCXXSourceCompiles)
    check_cxx_source_compiles("
      #include <features.h>
      #if !defined(__x86_64__) || !__GLIBC_PREREQ(2, 33)
      #error
      #endif
      int main() {}" QUADRABO_HAS_HWCAPS)
    if(QUADRABO_HAS_HWCAPS)
      set(hwcaps ${known_hwcaps})
    endif()
  endif()
endif()

foreach(level IN LISTS hwcaps)
  if(NOT level IN_LIST known_hwcaps)
    message(FATAL_ERROR "QUADRABO_HWCAPS names '${level}'; expected auto, none or ${known_hwcaps}")
  endif()
endforeach()

get_target_property(soversion quadrabo SOVERSION)
foreach(level IN LISTS known_hwcaps)
  set(folder glibc-hwcaps/${level})
  if(level IN_LIST hwcaps)
    quadrabo_add_core(quadrabo_${level} SHARED ${tuner_sources})
    target_compile_options(quadrabo_${level} PRIVATE -march=${level})
    set_target_properties(quadrabo_${level} PROPERTIES
      OUTPUT_NAME quadrabo VERSION ${PROJECT_VERSION} SOVERSION ${soversion}
      LIBRARY_OUTPUT_DIRECTORY $<TARGET_FILE_DIR:quadrabo>/${folder})
    # A build of one program must not leave an old copy for it to load.
    add_dependencies(quadrabo quadrabo_${level})
    install(TARGETS quadrabo_${level}
      LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/${folder} NAMELINK_SKIP)
  else()
    # A copy from an earlier build or install would be loaded in place of the new library.
    set(stale ${folder}/libquadrabo.so.${soversion})
    file(REMOVE ${CMAKE_CURRENT_BINARY_DIR}/${stale})
    install(CODE "
      cmake_path(APPEND CMAKE_INSTALL_PREFIX \"${CMAKE_INSTALL_LIBDIR}/${stale}\" OUTPUT_VARIABLE stale)
      file(REMOVE \"\$ENV{DESTDIR}\${stale}\")")
  endif()
endforeach()
