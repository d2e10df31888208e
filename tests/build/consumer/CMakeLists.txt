# A user's project, built against the installed package by install_and_build.cmake.
cmake_minimum_required(VERSION 3.25)
project(components LANGUAGES CXX)

find_package(ndfuse CONFIG REQUIRED COMPONENTS ${COMPONENTS})
add_executable(components main.cpp)
list(TRANSFORM COMPONENTS PREPEND ndfuse::)
target_link_libraries(components PRIVATE ${COMPONENTS})
