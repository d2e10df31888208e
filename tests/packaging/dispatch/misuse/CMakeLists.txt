# Makes the call that CALL holds. scripts/check/dispatch reads what CMake says to it.
cmake_minimum_required(VERSION 3.25)
project(misuse LANGUAGES CXX)
find_package(ndfuse CONFIG REQUIRED)

add_executable(app ../caller.cpp ../traps.cpp)
target_link_libraries(app PRIVATE ndfuse::ndfuse)
add_executable(alias ALIAS app)
add_library(objects OBJECT ../traps.cpp)
cmake_language(EVAL CODE "${CALL}")
