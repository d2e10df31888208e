if(TARGET ndfuse::blas)
  add_executable(ndfuse_blas_tests matmul_test.cpp)
  target_link_libraries(ndfuse_blas_tests PRIVATE ndfuse::blas ndfuse_test_support
                                                  Catch2::Catch2WithMain)
  # After the -O2 of other tests. The arithmetic here is the BLAS's.
  set_source_files_properties(matmul_test.cpp PROPERTIES COMPILE_OPTIONS -O0)
  catch_discover_tests(ndfuse_blas_tests TEST_PREFIX "blas: " DISCOVERY_MODE PRE_TEST)
else()
  ndfuse_add_skipped_test("blas: matmul" "no CBLAS was found")
endif()
