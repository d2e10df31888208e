# Runs PROGRAM under GDB with PRINTERS, and compares what it prints with the comments of SOURCE.
# The text has brackets, so it is never treated as a CMake list.

file(READ ${SOURCE} rest)
set(commands "")
set(count 0)
while(rest MATCHES "// gdb: ([a-z_]+) => ([^\n]+)(.*)")
  math(EXPR count "${count} + 1")
  list(APPEND commands -ex "print ${CMAKE_MATCH_1}")
  set(expected_${count} "$${count} = ${CMAKE_MATCH_2}")
  set(rest "${CMAKE_MATCH_3}")
endwhile()

execute_process(COMMAND ${GDB} -batch -nx -x ${PRINTERS} -ex "break stop" -ex run -ex up ${commands}
                        ${PROGRAM}
                OUTPUT_VARIABLE log ERROR_VARIABLE log)
if(log MATCHES "Scripting in the \"Python\" language is not supported|ptrace: ")
  message(STATUS "Skipped: this gdb has no Python, or may not trace")
  return()
endif()
foreach(index RANGE 1 ${count})
  string(FIND "${log}" "${expected_${index}}" found)
  if(found EQUAL -1)
    message(NOTICE "${log}")
    message(FATAL_ERROR "gdb did not print: ${expected_${index}}")
  endif()
endforeach()
