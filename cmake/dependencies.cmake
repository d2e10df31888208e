# Finds each dependency with find_package, and otherwise downloads it with FetchContent. Neither
# changes an enclosing project's settings, nor adds to what it installs.

include(FetchContent)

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
list(APPEND ndfuse_fmt https://github.com/fmtlib/fmt.git 12.1.0)
list(APPEND ndfuse_dlpack https://github.com/dmlc/dlpack.git v1.3)
list(APPEND ndfuse_mdspan https://github.com/kokkos/mdspan.git mdspan-0.6.0)

# These are only headers, which lie in the given folder of the download. Their own CMake projects are
# not run, since those force a build type, add tests and options, and install themselves.
set(ndfuse_Eigen3_headers .)
foreach(package xsimd nlohmann_json FastFloat fmt dlpack mdspan)
  set(ndfuse_${package}_headers include)
endforeach()
set(ndfuse_fmt_definitions FMT_HEADER_ONLY)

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

  # A compiled library in a conda environment needs the newer C++ runtime that lies beside it.
  # ndfuse's own programs then load the OpenMP runtime from there too, so they link that one.
  list(GET ndfuse_${package} 0 target)
  get_target_property(type ${target} TYPE)
  cmake_path(SET prefix NORMALIZE ${folder}/../../..)
  if(ndfuse_IS_TOP_LEVEL AND EXISTS ${prefix}conda-meta AND NOT type STREQUAL "INTERFACE_LIBRARY")
    target_link_directories(${target} INTERFACE ${prefix}lib)
    if(EXISTS ${prefix}lib/libgomp.so)
      set(OpenMP_gomp_LIBRARY ${prefix}lib/libgomp.so CACHE FILEPATH "GCC's OpenMP runtime")
    endif()
  endif()
endfunction()

# Adds the CMake project of a downloaded library. It is static and built only when something needs
# it, and EXCLUDE_FROM_ALL drops its install rules.
function(ndfuse_add_project source_folder build_folder)
  # The options of Google Benchmark, then libzip's: .npz files need only the system's zlib.
  foreach(option BUILD_SHARED_LIBS BENCHMARK_ENABLE_TESTING BENCHMARK_ENABLE_WERROR
                 BUILD_TOOLS BUILD_REGRESS BUILD_OSSFUZZ BUILD_EXAMPLES BUILD_DOC LIBZIP_DO_INSTALL
                 ENABLE_BZIP2 ENABLE_LZMA ENABLE_ZSTD ENABLE_OPENSSL ENABLE_GNUTLS ENABLE_MBEDTLS)
    set(${option} OFF)
  endforeach()
  set(CMAKE_POSITION_INDEPENDENT_CODE ON)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)

  # What it writes into the cache would hold for the enclosing project too, so that is undone.
  get_cmake_property(before CACHE_VARIABLES)
  set(build_type "$CACHE{CMAKE_BUILD_TYPE}")
  add_subdirectory(${source_folder} ${build_folder} EXCLUDE_FROM_ALL SYSTEM)
  get_cmake_property(added CACHE_VARIABLES)
  list(REMOVE_ITEM added ${before})
  list(FILTER added INCLUDE REGEX "^(CMAKE_INSTALL_|CMAKE_BUILD_TYPE$|BUILD_)")
  foreach(name IN LISTS added)
    unset(${name} CACHE)
  endforeach()
  if(DEFINED CACHE{CMAKE_BUILD_TYPE})
    set_property(CACHE CMAKE_BUILD_TYPE PROPERTY VALUE "${build_type}")
  endif()
endfunction()

function(ndfuse_fetch package)
  list(GET ndfuse_${package} 0 target)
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
  # A SOURCE_SUBDIR that does not exist makes FetchContent download and do nothing more.
  FetchContent_Declare(${package} GIT_REPOSITORY ${repository} GIT_TAG ${tag} GIT_SHALLOW ON
                       SOURCE_SUBDIR no-project)
  FetchContent_MakeAvailable(${package})
  FetchContent_GetProperties(${package} SOURCE_DIR source_folder BINARY_DIR build_folder)

  if(TARGET ${target})
    # The enclosing project had declared this download, and its declaration wins.
  elseif(DEFINED ndfuse_${package}_headers)
    add_library(${target} INTERFACE IMPORTED GLOBAL)
    target_include_directories(${target} INTERFACE ${source_folder}/${ndfuse_${package}_headers})
    target_compile_definitions(${target} INTERFACE ${ndfuse_${package}_definitions})
  else()
    ndfuse_add_project(${source_folder} ${build_folder})
  endif()
  if(package STREQUAL "Catch2")
    set(CMAKE_MODULE_PATH ${CMAKE_MODULE_PATH} ${source_folder}/extras PARENT_SCOPE)
  endif()
endfunction()

# Defines the targets of the named packages, unless an enclosing project already has.
function(ndfuse_provide_dependencies)
  foreach(package IN LISTS ARGN)
    list(GET ndfuse_${package} 0 target)
    if(TARGET ${target})
      continue()
    endif()
    ndfuse_locate(${package} folder HINTS ${${package}_DIR} ${${package}_ROOT})
    if(folder)
      ndfuse_import(${package} ${folder})
    else()
      ndfuse_fetch(${package})
    endif()
  endforeach()
  set(CMAKE_MODULE_PATH ${CMAKE_MODULE_PATH} PARENT_SCOPE)
endfunction()
