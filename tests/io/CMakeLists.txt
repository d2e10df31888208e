ndfuse_add_test_folder(io)
target_link_libraries(ndfuse_io_tests PRIVATE ndfuse_all_formats)
target_compile_definitions(ndfuse_io_tests
                           PRIVATE NDFUSE_SAVED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/saved")
