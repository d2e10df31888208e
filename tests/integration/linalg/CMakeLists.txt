# The tests of <ndfuse/linalg.hpp>, which are written for any place.

if(NOT TARGET ndfuse::linalg)
  ndfuse_add_skipped_test("linalg: all" "no LAPACK was found")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)

if(NDFUSE_TEST_CPU)
  ndfuse_add_test_program(ndfuse_linalg_tests ndfuse_unoptimised linalg SOURCES ${sources})
  target_link_libraries(ndfuse_linalg_tests PRIVATE ndfuse::linalg)
  if(TARGET ndfuse_align)
    add_test(NAME "examples: align" COMMAND ndfuse_align)
  endif()
endif()

if(NDFUSE_TEST_EMULATOR)
  ndfuse_add_test_program(ndfuse_emulated_linalg_tests ndfuse_on_emulator "linalg on the emulator"
                          SOURCES ${sources})
  target_link_libraries(ndfuse_emulated_linalg_tests PRIVATE ndfuse::linalg)
endif()

if(NDFUSE_BUILD_CUDA)
  ndfuse_add_nvcc_sources(ndfuse_device_tests ${sources})
  target_link_libraries(ndfuse_device_tests PRIVATE ndfuse::linalg)
endif()
