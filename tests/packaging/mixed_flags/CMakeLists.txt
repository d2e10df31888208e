# One program made of a file built for SSE2 and a file built for AVX2, in both link orders, with and
# without inlining. The linker keeps the first copy of each inline function that it meets.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux" OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
  ndfuse_add_skipped_test("build: mixed -m flags" "it traces x86-64 instructions on Linux")
  return()
endif()

# A source file's flags come last, so only they can override the native flag of ndfuse::ndfuse.
set_source_files_properties(avx_tracer.cpp main.cpp unit.cpp
                            PROPERTIES COMPILE_OPTIONS "$<TARGET_PROPERTY:UNIT_FLAGS>")

function(ndfuse_add_unit name sources)
  add_library(${name} OBJECT ${sources})
  target_link_libraries(${name} PRIVATE ndfuse::ndfuse ndfuse_warnings)
  set_target_properties(${name} PROPERTIES UNIT_FLAGS "${ARGN}")
endfunction()

ndfuse_add_unit(ndfuse_mixed_main "avx_tracer.cpp;main.cpp" -O0 -march=x86-64)

foreach(level O0 O2)
  ndfuse_add_unit(ndfuse_sse2_${level} unit.cpp -${level} -march=x86-64)
  ndfuse_add_unit(ndfuse_avx2_${level} unit.cpp -${level} -march=x86-64-v3)
  foreach(order "sse2;avx2" "avx2;sse2")
    list(GET order 0 first)
    list(GET order 1 second)
    set(program ndfuse_mixed_${first}_first_${level})
    add_executable(
      ${program} $<TARGET_OBJECTS:ndfuse_${first}_${level}>
                 $<TARGET_OBJECTS:ndfuse_${second}_${level}> $<TARGET_OBJECTS:ndfuse_mixed_main>)
    target_link_libraries(${program} PRIVATE ndfuse::ndfuse)
    set(test "build: mixed -m flags at -${level}, ${first} linked first")
    add_test(NAME ${test} COMMAND ${program})
    set_tests_properties(${test} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT OMP_NUM_THREADS=1
                                            COST 100)  # They are slow, so they start first.
  endforeach()
endforeach()
