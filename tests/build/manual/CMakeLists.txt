# Compiles and runs every ```cpp block of README.md and docs/*.md.
#
# A block with a main function is a program of its own. Any other is a list of statements: it
# becomes a function in page.cpp.in, with its #include lines moved to the top. A page's blocks run
# in one folder, those without main in order, so one may load a file that an earlier one saved.

function(ndfuse_add_manual_program page label text)
  string(MAKE_C_IDENTIFIER "ndfuse_${label}" program)
  string(MAKE_C_IDENTIFIER "${page}" folder)
  string(PREPEND folder ${CMAKE_CURRENT_BINARY_DIR}/)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${program}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "@text@" @ONLY)
  ndfuse_add_unoptimised_program(${program} ${source})
  # An example may name a result only to show its type, or state one with assert.
  target_compile_options(${program} PRIVATE -Wno-unused -Wno-unused-but-set-variable -UNDEBUG)
  file(MAKE_DIRECTORY ${folder})
  add_test(NAME "manual: ${label}" COMMAND ${program} WORKING_DIRECTORY ${folder})
  set_tests_properties("manual: ${label}" PROPERTIES RESOURCE_LOCK ${folder})
endfunction()

# C++ is full of semicolons and brackets, so the text is never treated as a CMake list.
function(ndfuse_add_manual_page page)
  set(path ${PROJECT_SOURCE_DIR}/${page})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} rest)
  set(line 1)
  set(includes "")
  set(functions "")
  set(calls "")

  while(rest MATCHES "```cpp *\n(.*)")
    set(after_fence "${CMAKE_MATCH_1}")
    string(REGEX REPLACE "```cpp *\n.*" "\n" before "${rest}")
    string(REGEX REPLACE "[^\n]" "" newlines "${before}")
    string(LENGTH "${newlines}" count)
    math(EXPR line "${line} + ${count}")
    set(rest "${after_fence}")

    # #line makes the compiler report a fault where it stands in the page.
    string(REGEX REPLACE "```.*" "" code "${rest}")
    string(PREPEND code "#line ${line} \"${path}\"\n")
    if(code MATCHES "int main *\\(")
      ndfuse_add_manual_program(${page} "${page}:${line}" "${code}")
    else()
      set(include_line "#include *[<\"][^>\"]+[>\"]")
      string(REGEX MATCHALL "${include_line}" found "${code}")
      list(APPEND includes ${found})
      string(REGEX REPLACE "${include_line}" "" code "${code}")
      string(APPEND functions "void block_at_line_${line}() {\n${code}}\n\n")
      string(APPEND calls "  block_at_line_${line}();\n")
    endif()
  endwhile()

  if(NOT calls STREQUAL "")
    list(JOIN includes "\n" includes)
    file(READ page.cpp.in template)
    string(CONFIGURE "${template}" text @ONLY)
    ndfuse_add_manual_program(${page} ${page} "${text}")
  endif()
endfunction()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.cpp.in)
file(GLOB pages RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md
     ${PROJECT_SOURCE_DIR}/docs/*.md)
foreach(page IN LISTS pages)
  ndfuse_add_manual_page(${page})
endforeach()
