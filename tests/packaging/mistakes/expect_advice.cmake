# Compiles SOURCE once with its mistakes, and fails unless the first error on each GUESS line matches
# the comment of that line.

set(ENV{LC_ALL} C)
list(TRANSFORM INCLUDES PREPEND -I)
execute_process(COMMAND ${COMPILER} -std=c++20 -fsyntax-only -DNDFUSE_PRECOMPILED -DMISTAKE ${FLAGS}
                        ${INCLUDES} ${SOURCE} ERROR_VARIABLE diagnostics)

# Without its semicolons, the file is a list of lines.
file(READ ${SOURCE} text)
string(REPLACE ";" "" text "${text}")
string(REPLACE "\n" ";" lines "${text}")
set(number 0)
set(count 0)
foreach(line IN LISTS lines)
  math(EXPR number "${number} + 1")
  if(line MATCHES "^  GUESS.*// (.+)")
    set(advice "${CMAKE_MATCH_1}")
    math(EXPR count "${count} + 1")
    string(REGEX MATCH "\\.cpp:${number}:[0-9]+: error: [^\n]*" first_error "${diagnostics}")
    if(NOT first_error MATCHES "ndfuse: .*${advice}")
      message(SEND_ERROR "Line ${number} does not give \"${advice}\": ${first_error}")
    endif()
  endif()
endforeach()
if(count EQUAL 0)
  message(FATAL_ERROR "${SOURCE} has no GUESS line")
endif()
message(STATUS "${count} guesses were tried")
