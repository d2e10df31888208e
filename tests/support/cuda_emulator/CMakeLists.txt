# A CUDA runtime that runs kernels on the CPU, for tests. README.md says what it checks.

find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp)
add_library(ndfuse_cuda_emulator STATIC)
ndfuse_add_units(ndfuse_cuda_emulator .cpp ${sources})
set_target_properties(ndfuse_cuda_emulator PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(ndfuse_cuda_emulator PUBLIC cxx_std_20)
target_include_directories(ndfuse_cuda_emulator PUBLIC include
                                                PRIVATE src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ndfuse_cuda_emulator PRIVATE Threads::Threads
                                                   $<TARGET_NAME_IF_EXISTS:ndfuse_warnings>)
# Kernels read arrays of any type through uint2 and uint4, which C++ alone does not allow.
target_compile_options(ndfuse_cuda_emulator INTERFACE -fno-strict-aliasing)
# Even a debug build switches fibers millions of times.
target_compile_options(ndfuse_cuda_emulator PRIVATE -O2)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(ndfuse_cuda_emulator_tests)
ndfuse_add_units(ndfuse_cuda_emulator_tests .cpp ${sources})
target_compile_options(ndfuse_cuda_emulator_tests PRIVATE -Og)
target_link_libraries(
  ndfuse_cuda_emulator_tests PRIVATE ndfuse_cuda_emulator Catch2::Catch2WithMain Threads::Threads
                                     $<TARGET_NAME_IF_EXISTS:ndfuse_warnings>)
add_test(NAME cuda_emulator COMMAND ndfuse_cuda_emulator_tests)
