# A build step of ndfuse_dispatch, which makes dispatched.o from the variants' object files. It runs
# in the folder where variants.cmake has written request.cmake.
#
#   each variant's objects --ld--> VARIANT.o --objcopy--> VARIANT.private.o --+
#                                      |                                      |
#                                      +--objdump--> glue.s --as--> glue.o ---+--ld--> dispatched.o
#                                                            start_up.cpp.o --+
cmake_minimum_required(VERSION 3.21...3.25)

include(${CMAKE_CURRENT_BINARY_DIR}/request.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/instruction_sets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/glue.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/symbols.cmake)

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

# Joins the object files of a variant. It dissolves their COMDAT groups too, or the final link would
# keep one group of each name and discard those of the other variants.
function(join_objects variant)
  file(WRITE ${variant}.objects "")
  foreach(object IN LISTS objects_of_${variant})
    string(REGEX MATCH "(/[^/]+)\\.o(bj)?$" is_object "${object}")  # A precompiled header is not.
    if(is_object AND NOT CMAKE_MATCH_1 IN_LIST inherited)
      file(APPEND ${variant}.objects "\"${object}\"\n")
    endif()
  endforeach()
  run(${NDFUSE_LD_BFD} --relocatable --force-group-allocation @${variant}.objects -o ${variant}.o)
endfunction()

set(symbols "")
set(function_arrays "")
foreach(variant IN LISTS variants)
  join_objects(${variant})
  read_object(${variant})
  file(WRITE ${variant}.edits "${variant}.o ${variant}.private.o\n")
endforeach()
list(REMOVE_DUPLICATES symbols)
list(REMOVE_DUPLICATES function_arrays)

begin_glue()
foreach(name IN LISTS symbols)
  place_symbol(${name})
endforeach()
foreach(section IN LISTS function_arrays)
  place_function_array(${section})
endforeach()
end_glue()

run(${NDFUSE_AS} --64 glue.s -o glue.o)
foreach(variant IN LISTS variants)
  run(${NDFUSE_OBJCOPY} @${variant}.edits)
endforeach()

# Of several weak definitions the first is kept: the glue's, and otherwise the narrowest variant's.
list(TRANSFORM variants APPEND .private.o OUTPUT_VARIABLE objects)
run(${NDFUSE_LD_BFD} --relocatable glue.o ${objects} ${start_up} -o combined.o)
# The names that joined these parts are hidden, so that a program can link several such objects.
list(TRANSFORM variants PREPEND --localize-symbol=*. OUTPUT_VARIABLE aliases)
run(${NDFUSE_OBJCOPY} --wildcard --localize-symbol=ndfuse_start_up_* ${aliases} combined.o
    dispatched.o)
list(TRANSFORM variants APPEND .o OUTPUT_VARIABLE joined)
file(REMOVE ${joined} ${objects} glue.o combined.o)
