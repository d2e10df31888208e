# Finds each dependency on the system, else in conda-forge (environment.yml), else by FetchContent.

include(FetchContent)
include(${CMAKE_CURRENT_LIST_DIR}/conda.cmake)

# Each package's target, the oldest version that serves, and the release to fetch.
set(ndfuse_xsimd xsimd 14.2 https://github.com/xtensor-stack/xsimd.git 14.2.0)
set(ndfuse_Catch2 Catch2::Catch2 3.4 https://github.com/catchorg/Catch2.git v3.16.0)
set(ndfuse_benchmark benchmark::benchmark 1.9 https://github.com/google/benchmark.git v1.9.5)
set(ndfuse_Eigen3 Eigen3::Eigen 3.4 https://gitlab.com/libeigen/eigen.git 5.0.1)
foreach(component IN LISTS ndfuse_components)
  list(GET ndfuse_${component}_needs 0 package)
  list(SUBLIST ndfuse_${component}_needs 1 2 ndfuse_${package})
endforeach()
list(APPEND ndfuse_libzip https://github.com/nih-at/libzip.git v1.11.4)
list(APPEND ndfuse_nlohmann_json https://github.com/nlohmann/json.git v3.12.0)
list(APPEND ndfuse_FastFloat https://github.com/fastfloat/fast_float.git v8.1.0)
list(APPEND ndfuse_dlpack https://github.com/dmlc/dlpack.git v1.3)
list(APPEND ndfuse_mdspan https://github.com/kokkos/mdspan.git mdspan-0.6.0)

# Sets `result` to whether the package in `folder` is DLPack 1.x, which only its header tells.
function(ndfuse_is_dlpack_1 folder result)
  find_file(dlpack_header dlpack/dlpack.h PATHS ${folder}/../.. ${folder}/../../..
            ${folder}/../../../.. PATH_SUFFIXES include NO_DEFAULT_PATH NO_CACHE)
  set(${result} FALSE PARENT_SCOPE)
  if(dlpack_header)
    file(READ ${dlpack_header} text)
    if(text MATCHES "#define DLPACK_MAJOR_VERSION 1\r?\n")
      set(${result} TRUE PARENT_SCOPE)
    endif()
  endif()
endfunction()

# Sets `result` to the folder of a new enough package configuration, or to nothing. Further
# arguments go to find_package.
#
# Asking for a version would reject later major versions, and asking for none would import an old
# package's targets for good. Asking for one that cannot exist lists the candidates and loads none.
function(ndfuse_locate package result)
  list(GET ndfuse_${package} 1 oldest)
  find_package(ndfuse_probe 0.0.0.1 EXACT CONFIG QUIET NAMES ${package} ${ARGN})
  unset(ndfuse_probe_DIR CACHE)
  set(${result} "" PARENT_SCOPE)
  foreach(file version IN ZIP_LISTS ndfuse_probe_CONSIDERED_CONFIGS
                                    ndfuse_probe_CONSIDERED_VERSIONS)
    cmake_path(GET file PARENT_PATH folder)
    set(serves TRUE)
    if(package STREQUAL "dlpack")
      ndfuse_is_dlpack_1(${folder} serves)
    endif()
    if(serves AND version VERSION_GREATER_EQUAL oldest)
      set(${result} ${folder} PARENT_SCOPE)
      return()
    endif()
  endforeach()
endfunction()

function(ndfuse_import package folder)
  set(${package}_DIR ${folder})
  find_package(${package} CONFIG REQUIRED)
  message(STATUS "Using ${package} ${${package}_VERSION} from ${folder}")
  set(CMAKE_MODULE_PATH ${CMAKE_MODULE_PATH} PARENT_SCOPE)

  # A compiled library in a conda environment, ours or the user's, needs the newer C++ runtime that
  # lies beside it. Programs then load the OpenMP runtime from there too, so they link that one.
  list(GET ndfuse_${package} 0 target)
  get_target_property(type ${target} TYPE)
  cmake_path(SET prefix NORMALIZE ${folder}/../../..)
  if(EXISTS ${prefix}conda-meta AND NOT type STREQUAL "INTERFACE_LIBRARY")
    target_link_directories(${target} INTERFACE ${prefix}lib)
    if(EXISTS ${prefix}lib/libgomp.so)
      set(OpenMP_gomp_LIBRARY ${prefix}lib/libgomp.so CACHE FILEPATH "GCC's OpenMP runtime" FORCE)
    endif()
  endif()
endfunction()

function(ndfuse_fetch package)
  list(GET ndfuse_${package} 1 oldest)
  list(GET ndfuse_${package} 2 repository)
  list(GET ndfuse_${package} 3 tag)
  if(package STREQUAL "dlpack")
    set(oldest 1.0)
  endif()
  if(NOT NDFUSE_FETCH_DEPENDENCIES)
    message(FATAL_ERROR "ndfuse needs ${package} ${oldest} or later. Add its prefix to "
                        "CMAKE_PREFIX_PATH, or turn NDFUSE_FETCH_DEPENDENCIES on.")
  endif()
  message(STATUS "Fetching ${package} ${tag}")
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_INSTALL OFF)
  set(BENCHMARK_ENABLE_WERROR OFF)
  set(BUILD_MOCK OFF)  # DLPack's.
  # libzip's options. It needs the system's zlib, and .npz files need nothing else.
  foreach(option BUILD_TOOLS BUILD_REGRESS BUILD_OSSFUZZ BUILD_EXAMPLES BUILD_DOC LIBZIP_DO_INSTALL
                 ENABLE_BZIP2 ENABLE_LZMA ENABLE_ZSTD ENABLE_OPENSSL ENABLE_GNUTLS ENABLE_MBEDTLS)
    set(${option} OFF)
  endforeach()
  # Left alone, libzip would turn this on in the cache, for the enclosing project too.
  if(NOT DEFINED BUILD_SHARED_LIBS)
    set(BUILD_SHARED_LIBS OFF)
  endif()
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON SYSTEM)
  FetchContent_MakeAvailable(${package})
  if(package STREQUAL "Catch2")
    set(CMAKE_MODULE_PATH ${CMAKE_MODULE_PATH} ${catch2_SOURCE_DIR}/extras PARENT_SCOPE)
  endif()
endfunction()

# Defines the targets of the named packages, unless an enclosing project already has.
function(ndfuse_provide_dependencies)
  set(packages "")
  set(system_has_all TRUE)
  list(REMOVE_DUPLICATES ARGN)
  foreach(package IN LISTS ARGN)
    list(GET ndfuse_${package} 0 target)
    if(NOT TARGET ${target})
      list(APPEND packages ${package})
      ndfuse_locate(${package} ${package}_folder HINTS ${${package}_DIR} ${${package}_ROOT})
      if(NOT ${package}_folder)
        set(system_has_all FALSE)
      endif()
    endif()
  endforeach()

  # The environment lives in the source tree, which is ours to write to only at the top level.
  set(prefix ${PROJECT_SOURCE_DIR}/.deps/libraries)
  set(use_conda FALSE)
  if(NOT system_has_all AND NDFUSE_FETCH_DEPENDENCIES AND PROJECT_IS_TOP_LEVEL
     AND NOT CMAKE_CROSSCOMPILING)
    ndfuse_conda_environment(${PROJECT_SOURCE_DIR}/environment.yml ${prefix} use_conda)
  endif()

  foreach(package IN LISTS packages)
    # The environment supplies every package or none: its one include folder would pair its
    # headers with the system's libraries.
    if(use_conda)
      ndfuse_locate(${package} ${package}_folder PATHS ${prefix} NO_DEFAULT_PATH)
    endif()
    if(${package}_folder)
      ndfuse_import(${package} ${${package}_folder})
    else()
      ndfuse_fetch(${package})
    endif()
  endforeach()
  set(CMAKE_MODULE_PATH ${CMAKE_MODULE_PATH} PARENT_SCOPE)
endfunction()
