# The programs that run the CUDA back end on the emulator.

add_library(ndfuse_emulated INTERFACE)
target_link_libraries(ndfuse_emulated INTERFACE ndfuse::ndfuse ndfuse_cuda_emulator ndfuse_warnings)
target_compile_definitions(ndfuse_emulated INTERFACE NDFUSE_EMULATE_CUDA NDFUSE_TEST_CUDA)
# More optimisation takes longer to compile than it saves.
target_compile_options(ndfuse_emulated INTERFACE $<$<NOT:$<CONFIG:Debug>>:-O1>)

add_library(ndfuse_emulated_listener OBJECT listener.cpp)
target_link_libraries(ndfuse_emulated_listener PUBLIC ndfuse_test_settings ndfuse_emulated)
target_precompile_headers(
  ndfuse_emulated_listener PRIVATE <catch2/catch_template_test_macros.hpp>
  <catch2/catch_test_macros.hpp> <catch2/matchers/catch_matchers_string.hpp> <ndfuse/cuda.hpp>)
# g++ 12 drops a precompiled header's pragmas, which silence these in its own AVX-512 intrinsics.
target_compile_options(ndfuse_emulated_listener
                       PUBLIC "$<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized;-Wno-uninitialized>")

function(ndfuse_add_emulated_tests program)
  add_executable(${program})
  ndfuse_add_units(${program} .cpp ${ARGN})
  target_link_libraries(${program} PRIVATE ndfuse_emulated_listener ndfuse_test_support
                                           Catch2::Catch2WithMain)
  target_precompile_headers(${program} REUSE_FROM ndfuse_emulated_listener)
endfunction()

function(ndfuse_discover_emulated_tests program folder)
  catch_discover_tests(${program} TEST_PREFIX "${folder} on the emulator: " DISCOVERY_MODE PRE_TEST
                       PROPERTIES SKIP_RETURN_CODE 4)
endfunction()

ndfuse_add_emulated_tests(ndfuse_emulated_ops_tests ${operator_tests})
ndfuse_discover_emulated_tests(ndfuse_emulated_ops_tests ops)
# clang-tidy would check each of these files a second time.
set_target_properties(ndfuse_emulated_ops_tests PROPERTIES EXPORT_COMPILE_COMMANDS OFF)

ndfuse_add_emulated_tests(ndfuse_emulated_cuda_tests ${cuda_tests} listener_test.cpp)
ndfuse_discover_emulated_tests(ndfuse_emulated_cuda_tests cuda)
add_test(NAME "cuda on the emulator: a leak fails the run"
         COMMAND sh -c "\"$0\" '[leaks]'; echo status $?" $<TARGET_FILE:ndfuse_emulated_cuda_tests>)
set_tests_properties("cuda on the emulator: a leak fails the run"
                     PROPERTIES PASS_REGULAR_EXPRESSION "outlive it: 1\n.*status 1")

# The built-in data would take minutes here.
if(TARGET ndfuse_examples_tests)
  add_executable(ndfuse_emulated_demo ${PROJECT_SOURCE_DIR}/examples/demo/main.cpp)
  target_link_libraries(ndfuse_emulated_demo PRIVATE ndfuse_emulated)
  target_compile_definitions(ndfuse_emulated_demo PRIVATE DEMO_ON_CUDA)
  add_test(NAME "examples on the emulator" COMMAND ndfuse_examples_tests "~*built-in data")
  set_tests_properties("examples on the emulator"
                       PROPERTIES ENVIRONMENT NDFUSE_DEMO=$<TARGET_FILE:ndfuse_emulated_demo>)
endif()
