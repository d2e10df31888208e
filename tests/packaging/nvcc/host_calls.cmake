# Compiles SOURCE with only the flags that ndfuse cannot do without. Fails unless nvcc's errors are
# about exactly the functions whose names start with `refused_`.

set(ENV{LC_ALL} C)
execute_process(COMMAND ${COMPILER} -std=c++20 --expt-relaxed-constexpr --extended-lambda --ptx
                        -I${INCLUDES} ${SOURCE} -o host_calls.ptx ERROR_VARIABLE diagnostics)

file(READ ${SOURCE} text)
string(REGEX MATCHALL "refused_[a-z_]+" expected "${text}")
string(REGEX MATCHALL "error: [^\n,;]*" errors "${diagnostics}")
list(TRANSFORM errors REPLACE "^error: calling a __host__ function\\(\"(refused_[a-z_]+).*" "\\1")
foreach(names expected errors)
  list(REMOVE_DUPLICATES ${names})
  list(SORT ${names})
endforeach()
if(NOT errors STREQUAL expected)
  message(NOTICE "${diagnostics}")
  message(FATAL_ERROR "Expected errors about ${expected}, and got: ${errors}")
endif()
