set(name "build: gdb's printers")
ndfuse_add_unoptimised_program(ndfuse_gdb_values values.cpp)
target_compile_options(ndfuse_gdb_values PRIVATE -g)
set_source_files_properties(values.cpp PROPERTIES COMPILE_OPTIONS -Wno-unused-variable)

find_program(NDFUSE_GDB gdb)
if(NOT NDFUSE_GDB)
  ndfuse_add_skipped_test(${name} "gdb is not installed")
  return()
endif()
add_test(NAME ${name}
         COMMAND ${CMAKE_COMMAND} -DGDB=${NDFUSE_GDB} -DPROGRAM=$<TARGET_FILE:ndfuse_gdb_values>
                 -DPRINTERS=${PROJECT_SOURCE_DIR}/scripts/gdb/ndfuse_printers.py
                 -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/values.cpp
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/check.cmake)
set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped")
