file(GLOB sources CONFIGURE_DEPENDS *.cpp)

# Built on request (scripts/run bench), so that running the tests does not wait for it.
add_executable(ndfuse_benchmarks EXCLUDE_FROM_ALL ${sources})
target_link_libraries(ndfuse_benchmarks PRIVATE ndfuse::ndfuse ndfuse_warnings benchmark::benchmark)
add_subdirectory(suite)
add_subdirectory(compile)

# What numpy/beside_numpy.py loads.
add_library(ndfuse_beside_numpy MODULE EXCLUDE_FROM_ALL numpy/functions.cpp)
target_link_libraries(ndfuse_beside_numpy PRIVATE ndfuse::ndfuse ndfuse_warnings)
set_target_properties(ndfuse_beside_numpy PROPERTIES PREFIX "")

# What files/beside_python.py runs.
add_executable(ndfuse_timed_load EXCLUDE_FROM_ALL files/timed_load.cpp)
target_link_libraries(ndfuse_timed_load PRIVATE ndfuse::csv ndfuse::safetensors ndfuse_warnings)

# matmul beside direct calls of a BLAS. One file is built without it, for the built-in kernel.
if(TARGET ndfuse::blas)
  add_library(ndfuse_built_in_matmul OBJECT EXCLUDE_FROM_ALL matmul/built_in.cpp)
  target_link_libraries(ndfuse_built_in_matmul PRIVATE ndfuse::ndfuse ndfuse_warnings)
  add_executable(ndfuse_matmul_benchmarks EXCLUDE_FROM_ALL matmul/main.cpp)
  target_link_libraries(ndfuse_matmul_benchmarks PRIVATE ndfuse_built_in_matmul ndfuse::blas
                                                         ndfuse_warnings benchmark::benchmark)
endif()
