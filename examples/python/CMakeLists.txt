# pip runs this: pip install ./examples/python
cmake_minimum_required(VERSION 3.25)
project(ndfuse_example LANGUAGES CXX)

find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(nanobind CONFIG REQUIRED)

# With ndfuse installed, this part is find_package(ndfuse CONFIG REQUIRED COMPONENTS nanobind).
set(repository ${CMAKE_CURRENT_SOURCE_DIR}/../..)
list(APPEND CMAKE_PREFIX_PATH ${repository}/.deps/libraries)
set(NDFUSE_COMPONENTS nanobind)
add_subdirectory(${repository} ndfuse EXCLUDE_FROM_ALL)

# Without NOMINSIZE, nanobind would compile the kernels for size.
nanobind_add_module(_native NOMINSIZE src/native.cpp)
target_link_libraries(_native PRIVATE ndfuse::nanobind)
# The wheel runs on any x86-64 processor, and uses AVX2 or AVX-512 where it finds them.
ndfuse_dispatch(_native)
install(TARGETS _native LIBRARY DESTINATION ndfuse_example)
