# The tests of the Cuda place: those of ops/, which are written for any place, and this folder's.
# They run on the emulator and on a device, except emulated_*_test.cpp, which steer the emulator.

file(GLOB_RECURSE operator_tests CONFIGURE_DEPENDS ../../ops/*_test.cpp)
file(GLOB cuda_tests CONFIGURE_DEPENDS *_test.cpp)

if(NDFUSE_TEST_EMULATOR)
  add_subdirectory(on_emulator)
endif()
if(NDFUSE_BUILD_CUDA)
  add_subdirectory(on_device)
endif()
