# The programs that run the CUDA back end on the emulator.

ndfuse_add_precompiled(ndfuse_emulated)
target_link_libraries(ndfuse_emulated PUBLIC ndfuse_cuda_emulator ndfuse_warnings)
target_compile_definitions(ndfuse_emulated PUBLIC NDFUSE_EMULATE_CUDA NDFUSE_TEST_CUDA)
# More optimisation takes longer to compile than it saves.
target_compile_options(ndfuse_emulated PUBLIC -Og)

ndfuse_add_test_profile(ndfuse_on_emulator ndfuse_emulated -Og <ndfuse/cuda.hpp>)
target_sources(ndfuse_on_emulator PRIVATE listener.cpp)

ndfuse_add_test_program(ndfuse_emulated_ops_tests ndfuse_on_emulator "ops on the emulator"
                        SOURCES ${operator_tests})
ndfuse_add_test_program(ndfuse_emulated_cuda_tests ndfuse_on_emulator "cuda on the emulator"
                        SOURCES ${cuda_tests} listener_test.cpp)
target_link_libraries(ndfuse_emulated_cuda_tests PRIVATE ndfuse::fmt)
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
