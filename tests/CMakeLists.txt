# The settings and helpers that all tests share. docs/internals/contributing.md says what each folder
# holds.

option(NDFUSE_TEST_CPU "Test the library on the Cpu place" ON)
option(NDFUSE_TEST_EMULATOR "Test the CUDA back end on the emulator, which needs no CUDA" ${UNIX})
option(NDFUSE_TEST_BUILDS "Test compiler errors, unusual flags and the manual's code" ON)

include(Catch)

# clang-tidy looks for its settings beside the unit, not beside the files that it includes.
configure_file(.clang-tidy ${ndfuse_unit_folder}/.clang-tidy COPYONLY)

add_library(ndfuse_all_formats INTERFACE)
target_link_libraries(ndfuse_all_formats INTERFACE ndfuse::npz ndfuse::safetensors ndfuse::csv)

add_library(ndfuse_test_settings INTERFACE)
target_include_directories(ndfuse_test_settings INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(ndfuse_test_settings INTERFACE ndfuse::dlpack ndfuse::mdspan ndfuse_warnings
                                                     Catch2::Catch2)
# The demo and the benchmarks check their answers at -O3. Here it would only add compile time.
target_compile_options(ndfuse_test_settings
                       INTERFACE $<$<AND:$<CONFIG:Release>,$<COMPILE_LANG_AND_ID:CXX,GNU,Clang>>:-O2>)
target_compile_options(
  ndfuse_test_settings
  INTERFACE $<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:--pre-include=support/nvcc_prelude.hpp>)

# The shared helpers, and the precompiled header, which needs a source file to belong to.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(ndfuse_test_support OBJECT ${support_sources} precompiled.cpp)
target_link_libraries(ndfuse_test_support PUBLIC ndfuse_test_settings)
# ndfuse itself stays out: g++ 12 drops the diagnostic pragmas of a precompiled header.
target_precompile_headers(
  ndfuse_test_support PRIVATE <catch2/catch_template_test_macros.hpp>
  <catch2/catch_test_macros.hpp> <catch2/matchers/catch_matchers_string.hpp>)

# Makes the Catch2 program ndfuse_<name>_tests from the *_test.cpp files in and below `folder`, whose
# last part is the name. Each test case is a CTest test, and further arguments are their properties.
function(ndfuse_add_test_folder folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/${folder}/*_test.cpp)
  cmake_path(GET folder FILENAME name)
  set(program ndfuse_${name}_tests)
  add_executable(${program})
  ndfuse_add_units(${program} .cpp ${sources})
  target_link_libraries(${program} PRIVATE ndfuse_test_support Catch2::Catch2WithMain)
  target_precompile_headers(${program} REUSE_FROM ndfuse_test_support)
  # Catch2 exits with 4 when the case that it ran was skipped.
  catch_discover_tests(${program} TEST_PREFIX "${name}: " DISCOVERY_MODE PRE_TEST
                       PROPERTIES SKIP_RETURN_CODE 4 ${ARGN})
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
add_subdirectory(differential)
if(NDFUSE_TEST_BUILDS)
  add_subdirectory(packaging)
  add_subdirectory(integration/python EXCLUDE_FROM_ALL)
  if(CMAKE_CXX_COMPILER_ID MATCHES "GNU|Clang" AND NOT MSVC)
    add_subdirectory(integration/blas)
    add_subdirectory(integration/gdb)
    add_subdirectory(integration/manual)
    add_subdirectory(integration/threads)
  endif()
endif()
if(NDFUSE_BUILD_CUDA)
  add_subdirectory(packaging/nvcc)
endif()
