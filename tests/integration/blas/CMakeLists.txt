# It links the same precompiled library as the tests that have no BLAS, and has a file without one.
if(TARGET ndfuse::blas)
  add_library(ndfuse_without_blas OBJECT without_blas.cpp)
  target_link_libraries(ndfuse_without_blas PRIVATE ndfuse::precompiled ndfuse_test_settings)
  add_executable(ndfuse_blas_tests matmul_test.cpp)
  target_link_libraries(ndfuse_blas_tests PRIVATE ndfuse_without_blas ndfuse::blas ndfuse::precompiled
                                                  ndfuse_test_support Catch2::Catch2WithMain)
  target_compile_options(ndfuse_blas_tests PRIVATE -O0)  # The arithmetic here is the BLAS's.
  catch_discover_tests(ndfuse_blas_tests TEST_PREFIX "blas: " DISCOVERY_MODE PRE_TEST)
else()
  ndfuse_add_skipped_test("blas: matmul" "no CBLAS was found")
endif()
