# Sharded arrays under mpiexec. Each test is a whole program on some number of ranks.
if(NOT TARGET ndfuse::mpi)
  ndfuse_add_skipped_test("mpi: all" "MPI was not found")
  return()
endif()

# There may be more ranks than cores, so a rank that waits must yield. The first setting is MPICH's,
# and the others are Open MPI's, which must also be let into containers that run as root.
set(environment
    MPIR_CVAR_ENABLE_HEAVY_YIELD=1
    OMPI_MCA_mpi_yield_when_idle=1
    OMPI_MCA_rmaps_base_oversubscribe=1
    PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
    OMPI_ALLOW_RUN_AS_ROOT=1
    OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1)

# Further arguments are the program's, and then any of add_test's.
function(ndfuse_add_mpi_test name ranks program)
  add_test(NAME ${name} COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks}
                                ${MPIEXEC_PREFLAGS} $<TARGET_FILE:${program}> ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120 ENVIRONMENT "${environment}")
endfunction()

add_library(ndfuse_mpi_test_main OBJECT EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(ndfuse_mpi_test_main PUBLIC ndfuse::mpi Catch2::Catch2 ndfuse_warnings)
target_compile_options(ndfuse_mpi_test_main PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang>:-O0>)

function(ndfuse_add_mpi_program program profile)
  add_executable(${program})
  ndfuse_add_units(${program} .cpp ${ARGN})
  target_link_libraries(${program} PRIVATE ${profile} ndfuse_mpi_test_main)
endfunction()

if(NDFUSE_TEST_CPU)
  ndfuse_add_mpi_program(ndfuse_mpi_tests ndfuse_unoptimised places_test.cpp functions_test.cpp
                         errors_test.cpp arguments_test.cpp files_test.cpp refused.cpp)
  foreach(ranks 1 2 3 5)
    ndfuse_add_mpi_test("mpi: on ${ranks} ranks" ${ranks} ndfuse_mpi_tests)
  endforeach()
  ndfuse_add_mpi_test("mpi: a rank that ends early" 3 ndfuse_mpi_tests [early])

  # scripts/check/mpi builds and runs these.
  ndfuse_add_mpi_program(ndfuse_mpi_breadth_tests ndfuse_unoptimised breadth_test.cpp)
  set_target_properties(ndfuse_mpi_breadth_tests PROPERTIES EXCLUDE_FROM_ALL ON)
  foreach(ranks 1 2 3 5)
    ndfuse_add_mpi_test("mpi, slow: every function on ${ranks} ranks" ${ranks}
                        ndfuse_mpi_breadth_tests CONFIGURATIONS Slow)
  endforeach()
  ndfuse_add_mpi_test("mpi, slow: long messages" 2 ndfuse_mpi_tests [large] CONFIGURATIONS Slow)

  add_test(
    NAME "mpi: compile errors for the functions that do not take shards"
    COMMAND
      ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/refused.cpp
      "-DINCLUDES=$<TARGET_PROPERTY:ndfuse_mpi_tests,INCLUDE_DIRECTORIES>" -P
      ${PROJECT_SOURCE_DIR}/tests/packaging/mistakes/expect_advice.cmake)
endif()

if(NDFUSE_TEST_EMULATOR)
  ndfuse_add_mpi_program(ndfuse_emulated_mpi_tests ndfuse_on_emulator places_test.cpp)
  ndfuse_add_mpi_test("mpi on the emulator: on 3 ranks" 3 ndfuse_emulated_mpi_tests)
endif()

if(TARGET ndfuse_mpi_heat AND NDFUSE_TEST_CPU)
  # The figures are those of the plate on one array, from NumPy.
  ndfuse_add_mpi_test("examples: heat on 5 ranks" 5 ndfuse_mpi_heat 24 30)
  set_tests_properties(
    "examples: heat on 5 ranks"
    PROPERTIES PASS_REGULAR_EXPRESSION "step 30 of 30: mean temperature 25.0000, deviation 33.598")

  # Row i is at an angle of i / 10, and the queries are at 1.32 and 3.97.
  ndfuse_add_mpi_test("examples: points for nearest" 1 ndfuse_mpi_tests [spiral])
  ndfuse_add_mpi_test("examples: nearest on 3 ranks" 3 ndfuse_mpi_nearest spiral.npy queries.npy)
  set_tests_properties("examples: points for nearest" PROPERTIES FIXTURES_SETUP spiral)
  set_tests_properties(
    "examples: nearest on 3 ranks"
    PROPERTIES FIXTURES_REQUIRED spiral PASS_REGULAR_EXPRESSION
               "query 0: row 13 .1. row 14 .0.997. row 12 .0.993.\nquery 1: row 39 .0.998. row 38 ")
endif()
