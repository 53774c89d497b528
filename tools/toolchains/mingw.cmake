# Builds for x86-64 Windows, and runs the tests under Wine. On Debian, it needs
# g++-mingw-w64-x86-64-posix, wine and wine64.
set(CMAKE_SYSTEM_NAME Windows)
set(CMAKE_SYSTEM_PROCESSOR AMD64)
set(CMAKE_C_COMPILER x86_64-w64-mingw32-gcc-posix)
set(CMAKE_CXX_COMPILER x86_64-w64-mingw32-g++-posix)

# Windows finds the compiler's DLLs on its PATH.
set(dll_folders "")
foreach(dll libstdc++-6.dll libwinpthread-1.dll)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${dll}
    OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
  cmake_path(GET path PARENT_PATH folder)
  string(APPEND dll_folders "${folder}\;")
endforeach()
# With warn+heap, Wine overwrites freed memory, so that a use of it shows.
set(CMAKE_CROSSCOMPILING_EMULATOR
  "env;WINEPREFIX=${CMAKE_BINARY_DIR}/wine;WINEPATH=${dll_folders};WINEDEBUG=warn+heap;wine")
