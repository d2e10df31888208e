# Compiles and runs the ```cpp or the ```cuda blocks of README.md and docs/*/*.md. The latter are built
# by nvcc, and run if there is a device.
#
# A block with a main function is a program of its own. Any other is a list of statements: it
# becomes a function in page.cpp.in, with its #include lines moved to the top. In such a block, a
# comment at the end of a line that starts with `std::cout <<` must be what that line prints. The
# pages share one program. A page's blocks run in one folder, those without main in order, so one may
# load a file that an earlier one saved.
#
# A block that includes <format> or a header of pybind11, OpenCV or HighFive needs more than the tests
# install. scripts/check/consumers builds those.

function(ndfuse_add_manual_program language program)
  # An example may name a result only to show its type, or state one with assert.
  set(allow_unused -Wno-unused -Wno-unused-but-set-variable)
  if(language STREQUAL "cuda")
    add_executable(${program})
    ndfuse_add_nvcc_sources(${program} ${ARGN})
    target_link_libraries(${program} PRIVATE ndfuse::precompiled_cuda)
    list(TRANSFORM allow_unused PREPEND -Xcompiler=)
    list(APPEND allow_unused --diag-suppress=177,550)
  else()
    ndfuse_add_unoptimised_program(${program})
    ndfuse_add_units(${program} .cpp ${ARGN})
    target_link_libraries(${program} PRIVATE Eigen3::Eigen)
  endif()
  foreach(component IN LISTS ndfuse_system_components)
    if(TARGET ndfuse::${component} AND NOT component STREQUAL "blas")
      target_link_libraries(${program} PRIVATE ndfuse::${component})
    endif()
  endforeach()
  target_compile_options(${program} PRIVATE ${allow_unused} -UNDEBUG)
  target_include_directories(${program} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
endfunction()

# Runs `program` with the further arguments, in the folder of `page`.
function(ndfuse_add_manual_test language page label program)
  if(language STREQUAL "cuda")
    set(test "on a device: ${label}")
    ndfuse_add_device_test(${test} $<TARGET_FILE:${program}> ${ARGN})
  else()
    set(test "manual: ${label}")
    add_test(NAME ${test} COMMAND ${program} ${ARGN})
  endif()
  string(MAKE_C_IDENTIFIER "${page}" folder)
  string(PREPEND folder ${CMAKE_CURRENT_BINARY_DIR}/)
  file(MAKE_DIRECTORY ${folder})
  set_tests_properties(${test} PROPERTIES WORKING_DIRECTORY ${folder} RESOURCE_LOCK ${folder})
endfunction()

# Appends the page's source file, if it has one, to `page_sources`. C++ is full of semicolons and
# brackets, so the text is never treated as a CMake list.
function(ndfuse_add_manual_page language page)
  set(path ${PROJECT_SOURCE_DIR}/${page})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  string(MAKE_C_IDENTIFIER "${language}_${page}" identifier)
  file(READ ${path} rest)
  foreach(component IN LISTS ndfuse_system_components)
    if(rest MATCHES "#include <ndfuse/${component}.hpp>" AND NOT TARGET ndfuse::${component})
      ndfuse_add_skipped_test("manual: ${page}, in ${language}" "${ndfuse_${component}_advice}")
      return()
    endif()
  endforeach()
  set(line 1)
  set(includes "")
  set(functions "")
  set(blocks "")

  while(rest MATCHES "```${language} *\n(.*)")
    set(after_fence "${CMAKE_MATCH_1}")
    string(REGEX REPLACE "```${language} *\n.*" "\n" before "${rest}")
    string(REGEX REPLACE "[^\n]" "" newlines "${before}")
    string(LENGTH "${newlines}" count)
    math(EXPR line "${line} + ${count}")
    set(rest "${after_fence}")

    # #line makes the compiler report a fault where it stands in the page.
    string(REGEX REPLACE "```.*" "" code "${rest}")
    string(PREPEND code "#line ${line} \"${path}\"\n")
    if(code MATCHES "#include <(format>|opencv2/|highfive/|(ndfuse/)?pybind11)")
      continue()
    elseif(code MATCHES "int main *\\(")
      set(program ndfuse_${identifier}_${line})
      file(CONFIGURE OUTPUT ${program}.cpp CONTENT "@code@" @ONLY)
      ndfuse_add_manual_program(${language} ${program} ${CMAKE_CURRENT_BINARY_DIR}/${program}.cpp)
      ndfuse_add_manual_test(${language} ${page} "${page}:${line}" ${program})
    else()
      set(include_line "#include *[<\"][^>\"]+[>\"]")
      string(REGEX MATCHALL "${include_line}" found "${code}")
      list(APPEND includes ${found})
      string(REGEX REPLACE "${include_line}" "" code "${code}")
      string(REGEX REPLACE "\n *std::cout( << [^\n]*;) *// ([^\n]*)"
                           "\nmanual::Printed(__FILE__, __LINE__, R\"text(\\2)text\").stream()\\1" code
                           "${code}")
      string(APPEND functions "void block_at_line_${line}() {\n${code}}\n\n")
      string(APPEND blocks "block_at_line_${line}, ")
    endif()
  endwhile()

  if(NOT blocks STREQUAL "")
    list(JOIN includes "\n" includes)
    string(REGEX MATCHALL "manual::Printed" results "${functions}")
    list(LENGTH results results)
    set(source ${CMAKE_CURRENT_BINARY_DIR}/${identifier}.cpp)
    configure_file(${CMAKE_CURRENT_FUNCTION_LIST_DIR}/page.cpp.in ${source} @ONLY)
    ndfuse_add_manual_test(${language} ${page} ${page} ndfuse_${language}_manual ${page})
    set(page_sources ${page_sources} ${source} PARENT_SCOPE)
  endif()
endfunction()

# Further arguments are further pages.
function(ndfuse_add_manual language)
  file(GLOB pages RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md
       ${PROJECT_SOURCE_DIR}/docs/*/*.md)
  if(NOT TARGET ndfuse::fft)
    list(REMOVE_ITEM pages docs/reference/fft.md)
  endif()
  set(page_sources "")
  foreach(page IN LISTS pages ARGN)
    ndfuse_add_manual_page(${language} ${page})
  endforeach()
  if(page_sources)
    set(program ndfuse_${language}_manual)
    ndfuse_add_manual_program(${language} ${program} ${page_sources})
    add_library(${program}_runner OBJECT ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/runner.cpp)
    target_link_libraries(${program}_runner PRIVATE ndfuse_warnings)
    target_link_libraries(${program} PRIVATE ${program}_runner)
  endif()
endfunction()
