# The Fourier transforms on each place. They are not among the unit tests, which need no FFTW.
if(NOT TARGET ndfuse::fft)
  ndfuse_add_skipped_test("fft: all" "FFTW was not found")
  return()
endif()

if(NDFUSE_TEST_CPU)
  ndfuse_add_test_program(ndfuse_fft_tests ndfuse_unoptimised fft
                          SOURCES transforms_test.cpp plans_test.cpp)
  target_link_libraries(ndfuse_fft_tests PRIVATE ndfuse::fft)
endif()

if(NDFUSE_TEST_EMULATOR)
  ndfuse_add_test_program(ndfuse_emulated_fft_tests ndfuse_on_emulator "fft on the emulator"
                          SOURCES transforms_test.cpp)
  target_link_libraries(ndfuse_emulated_fft_tests PRIVATE ndfuse::fft)
endif()

if(NDFUSE_BUILD_CUDA)
  ndfuse_add_nvcc_sources(ndfuse_device_tests transforms_test.cpp)
  target_link_libraries(ndfuse_device_tests PRIVATE ndfuse::fft)
endif()
