# Eigen and OpenMP are private to the library, so there is no dependency to find.
include(${CMAKE_CURRENT_LIST_DIR}/quadrabo-targets.cmake)
