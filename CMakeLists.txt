cmake_minimum_required(VERSION 3.25)

file(STRINGS include/ndfuse/core/version.hpp ndfuse_version REGEX "^#define")
list(TRANSFORM ndfuse_version REPLACE ".* " "")
list(JOIN ndfuse_version . ndfuse_version)
# project() would give its version to an enclosing project that has none, unless these are defined.
foreach(part "" _MAJOR _MINOR _PATCH _TWEAK)
  set(CMAKE_PROJECT_VERSION${part} "${CMAKE_PROJECT_VERSION${part}}")
endforeach()
project(
  ndfuse
  VERSION ${ndfuse_version}
  DESCRIPTION "N-dimensional arrays whose expressions fuse into one pass over memory"
  LANGUAGES CXX)

option(NDFUSE_NATIVE "Compile code that links ndfuse for this machine's processor" OFF)
option(NDFUSE_OPENMP "Use OpenMP threads when the compiler has them" ON)
option(NDFUSE_FETCH_DEPENDENCIES "Download the dependencies that the system lacks" ON)
option(NDFUSE_INSTALL "Generate the install rules" ${PROJECT_IS_TOP_LEVEL})

include(cmake/components.cmake)
set(NDFUSE_COMPONENTS ""
    CACHE STRING "The components to define targets for, of: blas;${ndfuse_components}")

set(components ${NDFUSE_COMPONENTS})
# The targets of the last two are always there.
list(REMOVE_ITEM components blas cuda precompiled)
set(dependencies xsimd)
if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests (needs Catch2)" ON)
  option(NDFUSE_BUILD_BENCHMARKS "Build the benchmarks (needs Google Benchmark)" OFF)
  option(NDFUSE_BUILD_EXAMPLES "Build the examples" ${BUILD_TESTING})
  option(NDFUSE_BUILD_CUDA "Build the programs that run on a GPU (needs nvcc)" OFF)
  option(NDFUSE_BUILD_CUDA_BENCHMARK "Build the GPU benchmark with them" ON)
  if(BUILD_TESTING)
    list(APPEND dependencies Catch2 Eigen3)
  endif()
  if(NDFUSE_BUILD_BENCHMARKS)
    list(APPEND dependencies benchmark Eigen3)
  endif()
  if(BUILD_TESTING OR NDFUSE_BUILD_BENCHMARKS)
    set(components ${ndfuse_components})
  endif()
  # The libraries that scripts/run has installed, if it has, come after the user's own prefixes.
  if(EXISTS ${PROJECT_SOURCE_DIR}/.deps/libraries/specification.sha256 AND NOT CMAKE_CROSSCOMPILING)
    list(APPEND CMAKE_PREFIX_PATH ${PROJECT_SOURCE_DIR}/.deps/libraries)
  endif()
  include(cmake/development.cmake)
  include(cmake/unity.cmake)
  if(NDFUSE_BUILD_CUDA)
    include(cmake/nvcc.cmake)
  endif()
endif()

foreach(component IN LISTS components)
  if(NOT component IN_LIST ndfuse_components)
    message(FATAL_ERROR "NDFUSE_COMPONENTS has ${component}, which is none of: "
                        "blas;${ndfuse_components}")
  endif()
  list(GET ndfuse_${component}_needs 0 package)
  list(APPEND dependencies ${package})
endforeach()
list(REMOVE_DUPLICATES dependencies)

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

foreach(component IN LISTS components)
  list(GET ndfuse_${component}_needs 1 library)
  add_library(ndfuse_${component} INTERFACE)
  add_library(ndfuse::${component} ALIAS ndfuse_${component})
  target_link_libraries(ndfuse_${component} INTERFACE ndfuse ${library})
endforeach()

include(cmake/blas.cmake)
if(PROJECT_IS_TOP_LEVEL AND (BUILD_TESTING OR NDFUSE_BUILD_BENCHMARKS))
  ndfuse_add_optional_blas_target()
endif()
if("blas" IN_LIST NDFUSE_COMPONENTS)
  ndfuse_add_blas_target()
  if(NOT TARGET ndfuse::blas)
    message(FATAL_ERROR "${ndfuse_blas_advice}")
  endif()
endif()

if(NDFUSE_OPENMP)
  include(cmake/openmp.cmake)
  ndfuse_use_openmp(ndfuse)
endif()

if(NDFUSE_NATIVE)
  include(cmake/native.cmake)
  ndfuse_use_native_flags(ndfuse)
endif()

include(cmake/precompiled.cmake)
ndfuse_provide_precompiled(${components} ${NDFUSE_COMPONENTS})
if(PROJECT_IS_TOP_LEVEL)
  ndfuse_check_like_own_programs(ndfuse_precompiled)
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
  if(NDFUSE_BUILD_CUDA AND NDFUSE_BUILD_CUDA_BENCHMARK)
    add_subdirectory(benchmarks/cuda)
  endif()
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
  endif()
endif()
