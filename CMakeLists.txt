cmake_minimum_required(VERSION 3.25)
project(
  ndfuse
  VERSION 0.1.0
  DESCRIPTION "N-dimensional arrays whose expressions fuse into one pass over memory"
  LANGUAGES CXX)

option(NDFUSE_NATIVE "Compile code that links ndfuse for this machine's processor" OFF)
option(NDFUSE_OPENMP "Use OpenMP threads when the compiler has them" ON)
option(NDFUSE_FETCH_DEPENDENCIES "Download the dependencies that the system lacks" ON)
option(NDFUSE_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})

set(dependencies xsimd)
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests (needs Catch2)" ON)
  option(NDFUSE_BUILD_BENCHMARKS "Build the benchmarks (needs Google Benchmark)" ${BUILD_TESTING})
  option(NDFUSE_BUILD_EXAMPLES "Build the examples" ON)
  option(NDFUSE_BUILD_CUDA "Build the programs that run on a GPU (needs nvcc)" OFF)
  if(BUILD_TESTING)
    list(APPEND dependencies Catch2)
  endif()
  if(NDFUSE_BUILD_BENCHMARKS)
    list(APPEND dependencies benchmark)
  endif()
  include(cmake/development.cmake)
  if(NDFUSE_BUILD_CUDA)
    include(cmake/nvcc.cmake)
  endif()
endif()

include(cmake/dependencies.cmake)
ndfuse_provide_dependencies(${dependencies})

# xsimd and OpenMP are linked for the build tree only: an installed ndfuse looks for them again,
# with its user's compiler.
add_library(ndfuse INTERFACE)
add_library(ndfuse::ndfuse ALIAS ndfuse)
target_compile_features(ndfuse INTERFACE cxx_std_20)
target_include_directories(ndfuse INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(ndfuse INTERFACE $<BUILD_INTERFACE:xsimd>)

add_library(ndfuse_cuda INTERFACE)
add_library(ndfuse::cuda ALIAS ndfuse_cuda)
target_link_libraries(ndfuse_cuda INTERFACE ndfuse)
include(cmake/cuda.cmake)
ndfuse_use_nvcc_flags(ndfuse_cuda)

if(NDFUSE_OPENMP)
  include(cmake/openmp.cmake)
  ndfuse_use_openmp(ndfuse)
endif()

if(NDFUSE_NATIVE)
  include(cmake/native.cmake)
  ndfuse_use_native_flags(ndfuse)
endif()

if(NDFUSE_INSTALL)
  include(cmake/install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(NDFUSE_BUILD_EXAMPLES)
    add_subdirectory(examples)
  endif()
  if(NDFUSE_BUILD_BENCHMARKS)
    add_subdirectory(benchmarks)
  endif()
  if(NDFUSE_BUILD_CUDA)
    add_subdirectory(benchmarks/cuda)
  endif()
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
