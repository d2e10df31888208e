# Compiles and runs the ```cpp or the ```cuda blocks of README.md and docs/*/*.md. The latter are built
# by nvcc, and run if there is a device.
#
# A block with a main function is a program of its own. Any other is a list of statements: it
# becomes a function in page.cpp.in, with its #include lines moved to the top. A page's blocks run
# in one folder, those without main in order, so one may load a file that an earlier one saved.

function(ndfuse_add_manual_program language page label text)
  string(MAKE_C_IDENTIFIER "ndfuse_${language}_${label}" program)
  string(MAKE_C_IDENTIFIER "${page}" folder)
  string(PREPEND folder ${CMAKE_CURRENT_BINARY_DIR}/)
  set(source ${CMAKE_CURRENT_BINARY_DIR}/${program}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "@text@" @ONLY)

  # An example may name a result only to show its type, or state one with assert.
  set(allow_unused -Wno-unused -Wno-unused-but-set-variable)
  if(language STREQUAL "cuda")
    set(test "on a device: ${label}")
    set_source_files_properties(${source} PROPERTIES LANGUAGE CUDA)
    add_executable(${program} ${source})
    target_link_libraries(${program} PRIVATE ndfuse::cuda ndfuse_warnings)
    list(TRANSFORM allow_unused PREPEND -Xcompiler=)
    list(APPEND allow_unused --diag-suppress=177,550)
    ndfuse_add_device_test(${test} $<TARGET_FILE:${program}>)
  else()
    set(test "manual: ${label}")
    ndfuse_add_unoptimised_program(${program} ${source})
    target_link_libraries(${program} PRIVATE Eigen3::Eigen)
    add_test(NAME ${test} COMMAND ${program})
  endif()
  target_compile_options(${program} PRIVATE ${allow_unused} -UNDEBUG)
  file(MAKE_DIRECTORY ${folder})
  set_tests_properties(${test} PROPERTIES WORKING_DIRECTORY ${folder} RESOURCE_LOCK ${folder})
endfunction()

# C++ is full of semicolons and brackets, so the text is never treated as a CMake list.
function(ndfuse_add_manual_page language page)
  set(path ${PROJECT_SOURCE_DIR}/${page})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
  file(READ ${path} rest)
  set(line 1)
  set(includes "")
  set(functions "")
  set(calls "")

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
    if(code MATCHES "int main *\\(")
      ndfuse_add_manual_program(${language} ${page} "${page}:${line}" "${code}")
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
    file(READ ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/page.cpp.in template)
    string(CONFIGURE "${template}" text @ONLY)
    ndfuse_add_manual_program(${language} ${page} ${page} "${text}")
  endif()
endfunction()

function(ndfuse_add_manual language)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS
                                         ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/page.cpp.in)
  file(GLOB pages RELATIVE ${PROJECT_SOURCE_DIR} CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/README.md
       ${PROJECT_SOURCE_DIR}/docs/*/*.md)
  foreach(page IN LISTS pages)
    ndfuse_add_manual_page(${language} ${page})
  endforeach()
endfunction()
