# The tests on the Cpu place, in folders that mirror include/ndfuse. Each folder is one program.

foreach(folder core shape array ops dynamic io interop backend/cpu)
  ndfuse_add_test_folder(unit/${folder})
endforeach()

target_sources(ndfuse_cpu_tests PRIVATE backend/cpu/heap.cpp)
target_link_libraries(ndfuse_io_tests PRIVATE ndfuse_all_formats)
target_compile_definitions(ndfuse_io_tests
                           PRIVATE NDFUSE_SAVED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/io/saved")
