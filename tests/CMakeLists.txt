# The settings and helpers that all tests share. docs/internals/contributing.md says what each folder
# holds.

option(NDFUSE_TEST_CPU "Test the library on the Cpu place" ON)
option(NDFUSE_TEST_EMULATOR "Test the CUDA back end on the emulator, which needs no CUDA" ${UNIX})
option(NDFUSE_TEST_BUILDS "Test compiler errors, unusual flags and the manual's code" ON)
option(NDFUSE_TEST_FUZZ_CORPUS "Replay the fuzzers' corpus, which is of use under sanitizers" OFF)

include(Catch)

# The tests are dozens of programs, and these linkers take a fraction of the usual one's time.
include(CheckLinkerFlag)
foreach(linker mold lld)
  check_linker_flag(CXX -fuse-ld=${linker} NDFUSE_HAS_${linker})
  if(NDFUSE_HAS_${linker})
    add_link_options($<$<LINK_LANGUAGE:CXX>:-fuse-ld=${linker}>)
    break()
  endif()
endforeach()

# clang-tidy looks for its settings beside the unit, not beside the files that it includes.
configure_file(.clang-tidy ${ndfuse_unit_folder}/.clang-tidy COPYONLY)

add_library(ndfuse_all_formats INTERFACE)
target_link_libraries(ndfuse_all_formats INTERFACE ndfuse::npz ndfuse::safetensors ndfuse::csv)

add_library(ndfuse_test_settings INTERFACE)
target_include_directories(ndfuse_test_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ndfuse_test_settings INTERFACE ndfuse::dlpack ndfuse::mdspan ndfuse_warnings
                                                     Catch2::Catch2)
target_compile_options(
  ndfuse_test_settings
  INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--pre-include=support/nvcc_prelude.hpp>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(ndfuse_test_support STATIC EXCLUDE_FROM_ALL ${support_sources})
target_link_libraries(ndfuse_test_support PUBLIC ndfuse_test_settings)
target_compile_options(ndfuse_test_support PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O2>)

# A profile is a target that gives tests their ndfuse `library`, the optimisation `level` of a release
# build, and a precompiled header of Catch2 and any further headers.
function(ndfuse_add_test_profile profile library level)
  file(CONFIGURE OUTPUT ${profile}.cpp CONTENT "")  # The header needs a source file to belong to.
  add_library(${profile} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${profile}.cpp)
  target_link_libraries(${profile} PUBLIC ${library} ndfuse_test_support Catch2::Catch2WithMain)
  target_compile_options(${profile}
                         PUBLIC $<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU,Clang>>:${level}>)
  target_precompile_headers(
    ${profile} PRIVATE <catch2/catch_template_test_macros.hpp> <catch2/catch_test_macros.hpp>
    <catch2/matchers/catch_matchers_string.hpp> ${ARGN})
  if(ARGN)
    # g++ 12 drops a precompiled header's pragmas, which silence these in its AVX-512 intrinsics.
    target_compile_options(
      ${profile} PUBLIC "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")
  endif()
endfunction()

# Optimising more than doubles the compile time, and is worth it only for the tests of kernels: there
# the optimiser can fuse, reorder or expose a fault. The demo checks its answers at -O3.
ndfuse_add_test_profile(ndfuse_optimised ndfuse::precompiled -O2)
ndfuse_add_test_profile(ndfuse_unoptimised ndfuse::precompiled -O0 <ndfuse/ndfuse.hpp>)

# Makes a Catch2 program of SOURCES. Each test case is a CTest test, whose name starts with `prefix`.
#
#   ndfuse_add_test_program(program profile prefix SOURCES file... [PROPERTIES name value...])
function(ndfuse_add_test_program program profile prefix)
  cmake_parse_arguments(PARSE_ARGV 3 test "" "" "SOURCES;PROPERTIES")
  add_executable(${program})
  ndfuse_add_units(${program} .cpp ${test_SOURCES})
  target_link_libraries(${program} PRIVATE ${profile})
  target_precompile_headers(${program} REUSE_FROM ${profile})
  # Catch2 exits with 4 when the case that it ran was skipped.
  catch_discover_tests(${program} TEST_PREFIX "${prefix}: " DISCOVERY_MODE PRE_TEST
                       PROPERTIES SKIP_RETURN_CODE 4 ${test_PROPERTIES})
endfunction()

# Reports a test that cannot run here, so that it does not go missing in silence.
function(ndfuse_add_skipped_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
endfunction()

if(NDFUSE_TEST_EMULATOR)
  add_subdirectory(support/cuda_emulator)
endif()
if(NDFUSE_TEST_CPU)
  add_subdirectory(unit)
  add_subdirectory(fuzz)
  add_subdirectory(integration/examples)
  add_subdirectory(integration/exchange)
  add_subdirectory(integration/simulation)
  add_subdirectory(packaging/api)
endif()

add_subdirectory(unit/backend/cuda)
add_subdirectory(integration/fft)
add_subdirectory(integration/linalg)
add_subdirectory(differential)
if(NDFUSE_TEST_BUILDS)
  add_subdirectory(packaging)
  add_subdirectory(integration/python EXCLUDE_FROM_ALL)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC)
    add_subdirectory(integration/blas)
    add_subdirectory(integration/gdb)
    add_subdirectory(integration/manual)
    add_subdirectory(integration/mpi)
    add_subdirectory(integration/threads)
  endif()
endif()
if(NDFUSE_BUILD_CUDA)
  add_subdirectory(packaging/nvcc)
endif()
