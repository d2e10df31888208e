file(GLOB sources CONFIGURE_DEPENDS *.cpp)

# The target that stands for ndfuse in the mode under test.
set(library ndfuse::ndfuse)
if(NDFUSE_PRECOMPILED_BENCHMARKS)
  set(library ndfuse::precompiled)
endif()

# Built on request (scripts/run bench).
add_executable(ndfuse_benchmarks EXCLUDE_FROM_ALL ${sources})
target_link_libraries(ndfuse_benchmarks PRIVATE ${library} ndfuse_warnings benchmark::benchmark)
add_subdirectory(suite)
add_subdirectory(compile)
add_subdirectory(programs)
if(NDFUSE_BENCHMARK_DISPATCH)
  add_subdirectory(dispatch)
endif()
if("xtensor" IN_LIST NDFUSE_PEERS)
  add_subdirectory(small)
endif()

# What the scripts in numpy/ load. It is built at -O2, where compilers vectorise the least.
file(GLOB numpy_sources CONFIGURE_DEPENDS numpy/*.cpp)
add_library(ndfuse_beside_numpy MODULE EXCLUDE_FROM_ALL ${numpy_sources})
target_compile_options(ndfuse_beside_numpy PRIVATE -O2)
target_link_libraries(ndfuse_beside_numpy PRIVATE ${library} ndfuse::npz ndfuse_warnings)
set_target_properties(ndfuse_beside_numpy PROPERTIES PREFIX "")

# What statistics/beside_scipy.py loads.
add_library(ndfuse_beside_scipy MODULE EXCLUDE_FROM_ALL statistics/functions.cpp)
target_link_libraries(ndfuse_beside_scipy PRIVATE ${library} ndfuse_warnings)
set_target_properties(ndfuse_beside_scipy PROPERTIES PREFIX "")

# What files/beside_python.py runs.
add_executable(ndfuse_timed_load EXCLUDE_FROM_ALL files/timed_load.cpp)
target_link_libraries(ndfuse_timed_load PRIVATE ${library} ndfuse::csv ndfuse::safetensors
                                                ndfuse_warnings)

# What heavy/heavy_calls.py and heavy/layer_calls.py load.
add_library(ndfuse_timed_einsum MODULE EXCLUDE_FROM_ALL heavy/einsum.cpp)
target_link_libraries(ndfuse_timed_einsum PRIVATE ${library} ndfuse_warnings)
set_target_properties(ndfuse_timed_einsum PROPERTIES PREFIX "")
add_library(ndfuse_timed_nn MODULE EXCLUDE_FROM_ALL heavy/nn.cpp)
target_link_libraries(ndfuse_timed_nn PRIVATE ${library} ndfuse_warnings)
set_target_properties(ndfuse_timed_nn PROPERTIES PREFIX "")
if(TARGET ndfuse::fft)
  add_library(ndfuse_timed_fft MODULE EXCLUDE_FROM_ALL heavy/fft.cpp)
  target_link_libraries(ndfuse_timed_fft PRIVATE ${library} ndfuse::fft ndfuse_warnings)
  set_target_properties(ndfuse_timed_fft PROPERTIES PREFIX "")
endif()

if(TARGET ndfuse::mpi)
  add_executable(ndfuse_mpi_benchmarks EXCLUDE_FROM_ALL mpi/main.cpp)
  target_link_libraries(ndfuse_mpi_benchmarks PRIVATE ${library} ndfuse::mpi ndfuse_warnings)
endif()

# matmul beside direct calls of a BLAS. One file is built without it, for the built-in kernel.
if(TARGET ndfuse::blas)
  add_library(ndfuse_built_in_matmul OBJECT EXCLUDE_FROM_ALL matmul/built_in.cpp)
  target_link_libraries(ndfuse_built_in_matmul PRIVATE ${library} ndfuse_warnings)
  add_executable(ndfuse_matmul_benchmarks EXCLUDE_FROM_ALL matmul/main.cpp)
  target_link_libraries(ndfuse_matmul_benchmarks PRIVATE ndfuse_built_in_matmul ${library}
                                                         ndfuse::blas ndfuse_warnings benchmark::benchmark)
endif()

# What linalg/beside_numpy.py loads. Its direct calls need the headers that come with the BLAS.
if(TARGET ndfuse::linalg AND TARGET ndfuse::blas)
  add_library(ndfuse_linalg_beside_numpy MODULE EXCLUDE_FROM_ALL linalg/functions.cpp)
  target_link_libraries(ndfuse_linalg_beside_numpy PRIVATE ${library} ndfuse::linalg ndfuse::blas
                                                           ndfuse_warnings)
  set_target_properties(ndfuse_linalg_beside_numpy PROPERTIES PREFIX "" VISIBILITY_INLINES_HIDDEN ON)
endif()
