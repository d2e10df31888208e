# A CUDA runtime that runs kernels on the CPU, for tests. README.md says what it checks.

find_package(Threads REQUIRED)

add_library(
  ndfuse_cuda_emulator STATIC
  src/api/allocation.cpp
  src/api/capture.cpp
  src/api/copy.cpp
  src/api/cublas.cpp
  src/api/devices.cpp
  src/api/errors.cpp
  src/api/launch.cpp
  src/api/streams_and_events.cpp
  src/control.cpp
  src/fiber.cpp
  src/intrinsics.cpp
  src/memory.cpp
  src/pages.cpp
  src/runtime.cpp
  src/scheduler.cpp
  src/streams.cpp)
set_target_properties(ndfuse_cuda_emulator PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(ndfuse_cuda_emulator PUBLIC cxx_std_20)
target_include_directories(ndfuse_cuda_emulator PUBLIC include
                                                PRIVATE src ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(ndfuse_cuda_emulator PRIVATE Threads::Threads
                                                   $<TARGET_NAME_IF_EXISTS:ndfuse_warnings>)
# Kernels read arrays of any type through uint2 and uint4, which C++ alone does not allow.
target_compile_options(ndfuse_cuda_emulator INTERFACE -fno-strict-aliasing)
# Even a debug build switches fibers millions of times.
target_compile_options(ndfuse_cuda_emulator PRIVATE $<$<CONFIG:Debug>:-O2>)

add_executable(ndfuse_cuda_emulator_tests emulator_test.cpp memory_test.cpp runtime_test.cpp
                                          streams_test.cpp)
target_link_libraries(
  ndfuse_cuda_emulator_tests PRIVATE ndfuse_cuda_emulator Catch2::Catch2WithMain Threads::Threads
                                     $<TARGET_NAME_IF_EXISTS:ndfuse_warnings>)
add_test(NAME cuda_emulator COMMAND ndfuse_cuda_emulator_tests)
