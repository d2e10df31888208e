# Compiles SOURCE with its mistake, and fails unless the first error is the one that it names.

file(READ ${SOURCE} text)
if(NOT text MATCHES "// First error: ([^\n]+)")
  message(FATAL_ERROR "${SOURCE} has no \"// First error:\" comment")
endif()
set(expected "${CMAKE_MATCH_1}")

set(ENV{LC_ALL} C)
list(TRANSFORM INCLUDES PREPEND -I)
if(NOT DEFINED FLAGS)
  set(FLAGS -fsyntax-only -Wfatal-errors)
endif()
execute_process(COMMAND ${COMPILER} -std=c++20 ${FLAGS} -DMISTAKE ${INCLUDES} ${SOURCE}
                ERROR_VARIABLE diagnostics)

if(NOT diagnostics MATCHES "error: ([^\n]+)")
  message(FATAL_ERROR "The mistake compiled")
endif()
set(first_error "${CMAKE_MATCH_1}")
if(NOT first_error MATCHES "${expected}")
  message(NOTICE "${diagnostics}")
  message(FATAL_ERROR "The first error does not match \"${expected}\"")
endif()
message(STATUS "${first_error}")
