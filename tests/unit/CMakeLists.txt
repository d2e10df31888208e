# The tests on the Cpu place, in folders that mirror include/ndfuse.

# Makes the program ndfuse_<folder's last part>_tests of the *_test.cpp files in and below `folder`.
function(ndfuse_add_test_folder folder profile)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  cmake_path(GET folder FILENAME name)
  ndfuse_add_test_program(ndfuse_${name}_tests ${profile} ${name} SOURCES ${sources})
endfunction()

# Every folder is found, so that the tests of a new one cannot be forgotten.
file(GLOB_RECURSE folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
list(REMOVE_ITEM folders ops backend)

ndfuse_add_test_folder(ops ndfuse_optimised)
ndfuse_add_test_folder(backend/cpu ndfuse_optimised)
foreach(folder IN LISTS folders)
  ndfuse_add_test_folder(${folder} ndfuse_unoptimised)
endforeach()

target_sources(ndfuse_cpu_tests PRIVATE backend/cpu/heap.cpp)
target_link_libraries(ndfuse_io_tests PRIVATE ndfuse_all_formats ndfuse::fmt)
target_compile_definitions(ndfuse_io_tests
                           PRIVATE NDFUSE_SAVED_FILES="${CMAKE_CURRENT_SOURCE_DIR}/io/saved")
