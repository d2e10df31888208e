# Tests of how ndfuse compiles and links, which no single Catch2 program can hold.

add_library(ndfuse_all_components INTERFACE)
target_link_libraries(ndfuse_all_components INTERFACE ndfuse_all_formats ndfuse::dlpack ndfuse::fmt
                                                      ndfuse::mdspan $<TARGET_NAME_IF_EXISTS:ndfuse::fft>
                                                      $<TARGET_NAME_IF_EXISTS:ndfuse::mpi>)

# Makes `target` compile each of the headers as the only line of a source file, with the ndfuse of
# `library`. scripts/check/headers builds these.
function(ndfuse_add_header_check target library)
  add_library(${target} OBJECT EXCLUDE_FROM_ALL)
  target_link_libraries(${target} PRIVATE ${library} ndfuse_all_components ndfuse_warnings)
  target_compile_options(${target} PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  foreach(header IN LISTS ARGN)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/headers/${header}.cpp)
    file(CONFIGURE OUTPUT ${source} CONTENT "#include <ndfuse/${header}>\n")
    target_sources(${target} PRIVATE ${source})
    # Only these headers may need CUDA's, for which the emulator's stand in.
    if(header MATCHES "^backend/cuda/")
      set_source_files_properties(
        ${source} PROPERTIES INCLUDE_DIRECTORIES
                             ${PROJECT_SOURCE_DIR}/tests/support/cuda_emulator/include)
    endif()
  endforeach()
endfunction()

# The headers that need Python are left to scripts/check/python, and implementation.hpp is the only
# line of ndfuse::precompiled.
set(folder ${PROJECT_SOURCE_DIR}/include/ndfuse)
file(GLOB_RECURSE private_headers RELATIVE ${folder} CONFIGURE_DEPENDS ${folder}/*.hpp)
list(FILTER private_headers EXCLUDE REGEX "^(interop/python/|nanobind|pybind11|implementation)")
if(NOT TARGET ndfuse::fft)
  list(FILTER private_headers EXCLUDE REGEX "fft")
endif()
if(NOT TARGET ndfuse::mpi)
  list(FILTER private_headers EXCLUDE REGEX "^mpi")
endif()
set(public_headers ${private_headers})
list(FILTER public_headers EXCLUDE REGEX /)
list(REMOVE_ITEM private_headers ${public_headers})
ndfuse_add_header_check(ndfuse_public_headers ndfuse::ndfuse ${public_headers})
ndfuse_add_header_check(ndfuse_precompiled_public_headers ndfuse::precompiled ${public_headers})
ndfuse_add_header_check(ndfuse_private_headers ndfuse::ndfuse ${private_headers})

if(NOT CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" OR MSVC)
  ndfuse_add_skipped_test("build: all" "they pass flags that only GCC and Clang know")
  return()
endif()

# These programs are small, so compile time counts for more than speed.
function(ndfuse_add_unoptimised_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE ndfuse::precompiled ndfuse_all_components ndfuse_warnings)
  target_compile_options(${name} PRIVATE -O0)
endfunction()

# This is also the smoke test of the header-only mode: every public header, in a program that runs.
# Those that need Python meet the macros in scripts/check/python.
list(TRANSFORM public_headers
     REPLACE ".+" "#include <ndfuse/\\0>\n#include \"packaging/macros_survive.hpp\"\n"
     OUTPUT_VARIABLE headers)
list(JOIN headers "" text)
set(check readability-duplicate-include)
file(CONFIGURE OUTPUT public_headers.hpp
     CONTENT "// NOLINTBEGIN(@check@)\n@text@// NOLINTEND(@check@)\n" @ONLY)
add_executable(ndfuse_system_macros system_macros.cpp)
target_include_directories(ndfuse_system_macros PRIVATE .. ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(ndfuse_system_macros PRIVATE ndfuse_all_components ndfuse_warnings)
target_compile_options(ndfuse_system_macros PRIVATE -O0)
set_target_properties(ndfuse_system_macros PROPERTIES CXX_EXTENSIONS ON)
if(TARGET ndfuse::blas)
  target_link_libraries(ndfuse_system_macros PRIVATE ndfuse::blas)
endif()
if(NDFUSE_TEST_EMULATOR)
  target_link_libraries(ndfuse_system_macros PRIVATE ndfuse_cuda_emulator)
  target_compile_definitions(ndfuse_system_macros PRIVATE NDFUSE_EMULATE_CUDA)
endif()
add_test(NAME "build: headers only, after the macros of other libraries"
         COMMAND ndfuse_system_macros)

add_executable(ndfuse_fast_math fast_math.cpp)
target_link_libraries(ndfuse_fast_math PRIVATE ndfuse::ndfuse ndfuse_warnings)
target_compile_options(ndfuse_fast_math PRIVATE -O2 -ffast-math)
target_link_options(ndfuse_fast_math PRIVATE -ffast-math)
add_test(NAME "build: exp, sin, max and load_npy under -ffast-math" COMMAND ndfuse_fast_math)

find_package(Threads REQUIRED)
add_library(ndfuse_plug_in MODULE plug_in.cpp)
add_executable(ndfuse_plug_in_host plug_in_host.cpp)
foreach(target ndfuse_plug_in ndfuse_plug_in_host)
  target_link_libraries(${target} PRIVATE ndfuse::ndfuse ndfuse_warnings)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
target_link_libraries(ndfuse_plug_in_host PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_compile_definitions(ndfuse_plug_in_host PRIVATE PLUG_IN="$<TARGET_FILE:ndfuse_plug_in>")
add_test(NAME "build: arrays pass to and from a plug-in" COMMAND ndfuse_plug_in_host)

# The tests of mdspan again, where the standard library has one. scripts/check/mdspan finds one.
include(CheckCXXSourceCompiles)
block(SCOPE_FOR VARIABLES)
  set(CMAKE_CXX_STANDARD 23)
  check_cxx_source_compiles("#include <mdspan>\nint main() { return __cpp_lib_mdspan; }"
                            NDFUSE_HAS_STD_MDSPAN)
endblock()
if(NDFUSE_HAS_STD_MDSPAN)
  add_executable(ndfuse_std_mdspan_tests)
  ndfuse_add_units(ndfuse_std_mdspan_tests .cpp ../unit/interop/mdspan/mdspan_test.cpp
                   ../support/matchers.cpp ../support/tensor.cpp)
  target_include_directories(ndfuse_std_mdspan_tests PRIVATE ..)
  target_link_libraries(ndfuse_std_mdspan_tests PRIVATE ndfuse::ndfuse ndfuse_warnings
                                                        Catch2::Catch2WithMain)
  set_target_properties(ndfuse_std_mdspan_tests PROPERTIES CXX_STANDARD 23)
  add_test(NAME "build: std::mdspan" COMMAND ndfuse_std_mdspan_tests)
else()
  ndfuse_add_skipped_test("build: std::mdspan" "this standard library has none")
endif()

add_subdirectory(mistakes)
add_subdirectory(mixed_flags)
