# A user's project of the manual's programs that need large libraries. scripts/check/consumers takes
# their sources from the manual, and puts them in the folder BLOCKS.
cmake_minimum_required(VERSION 3.25)
project(recipes LANGUAGES C CXX)
enable_testing()

find_package(ndfuse CONFIG REQUIRED COMPONENTS pybind11)
find_package(OpenCV CONFIG REQUIRED COMPONENTS core)
find_package(HighFive 3 CONFIG REQUIRED)
find_package(Python REQUIRED COMPONENTS Interpreter Development)
find_package(pybind11 CONFIG REQUIRED HINTS ${Python_SITELIB}/pybind11)

function(add_recipe name)
  add_executable(${name} ${BLOCKS}/${name}.cpp)
  target_link_libraries(${name} PRIVATE ndfuse::precompiled ${ARGN})
  target_compile_options(${name} PRIVATE -Wall -Wextra -Werror)
  add_test(NAME ${name} COMMAND ${name})
endfunction()

add_recipe(opencv opencv_core)
add_recipe(highfive HighFive::HighFive)
foreach(name from_python to_python translate_errors)
  add_recipe(${name} ndfuse::pybind11 pybind11::embed)
endforeach()

# AddressSanitizer would see a view that outlives its pixels.
target_compile_options(opencv PRIVATE -fsanitize=address)
target_link_options(opencv PRIVATE -fsanitize=address)

# A library from conda-forge needs the newer C++ runtime that lies beside it.
get_target_property(library opencv_core LOCATION)
cmake_path(GET library PARENT_PATH folder)
target_link_directories(opencv PRIVATE ${folder})
