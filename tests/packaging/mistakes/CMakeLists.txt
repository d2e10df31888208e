# Each file here holds a mistake under `#if defined(MISTAKE)` and its remedy under `#else`, and says
# in a "First error:" comment, as a regular expression, what the compiler must tell the user. A deleted
# function can give advice only in the line that a note shows, which "Its note:" matches.

file(GLOB sources CONFIGURE_DEPENDS *.cpp)

# The remedies must compile, which shows that nothing but the mistake is wrong with a file. As one
# source file they parse the library once.
add_library(ndfuse_remedies OBJECT)
list(LENGTH sources NDFUSE_FILES_PER_UNIT)
ndfuse_add_units(ndfuse_remedies .cpp ${sources})
target_link_libraries(ndfuse_remedies PRIVATE ndfuse::precompiled ndfuse_warnings)
target_compile_options(ndfuse_remedies PRIVATE -O0)

# guesses.cpp holds many mistakes, whose errors stand on their own lines.
list(FILTER sources EXCLUDE REGEX "/guesses.cpp$")
add_test(
  NAME "build: compile errors for the spellings of NumPy and PyTorch"
  COMMAND
    ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER}
    -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR}/guesses.cpp -DFLAGS=$<$<STREQUAL:${CMAKE_CXX_COMPILER_ID},Clang>:-ferror-limit=0>
    "-DINCLUDES=$<TARGET_PROPERTY:ndfuse_remedies,INCLUDE_DIRECTORIES>" -P
    ${CMAKE_CURRENT_SOURCE_DIR}/expect_advice.cmake)

foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  add_test(
    NAME "build: compile error for ${name}"
    COMMAND
      ${CMAKE_COMMAND} -DCOMPILER=${CMAKE_CXX_COMPILER} -DSOURCE=${source}
      "-DINCLUDES=$<TARGET_PROPERTY:ndfuse_remedies,INCLUDE_DIRECTORIES>" -P
      ${CMAKE_CURRENT_SOURCE_DIR}/expect_error.cmake)
endforeach()

add_test(NAME "build: compile error for C++17"
         COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -fsyntax-only -Wfatal-errors -x c++
                 -I${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/include/ndfuse/ndfuse.hpp)
set_tests_properties("build: compile error for C++17"
                     PROPERTIES PASS_REGULAR_EXPRESSION "error: [^\n]*ndfuse needs C\\+\\+20")
