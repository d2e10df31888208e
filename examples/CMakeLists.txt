# Each folder with a CMakeLists.txt is an example, and its programs are built into this one's folder.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB examples RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */CMakeLists.txt)
list(TRANSFORM examples REPLACE "/CMakeLists.txt$" "")
# The Python extension is a project of its own.
list(REMOVE_ITEM examples python)
foreach(example IN LISTS examples)
  add_subdirectory(${example})
endforeach()
