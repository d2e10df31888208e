# A user's project, built against the installed package by install_and_build.cmake.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES ${LANGUAGES})

set(NDFUSE_NATIVE ON)
find_package(ndfuse REQUIRED COMPONENTS ${COMPONENTS})

add_executable(consumer main.cpp)
if("cuda" IN_LIST COMPONENTS)
  target_sources(consumer PRIVATE device.cu)
  target_compile_definitions(consumer PRIVATE WITH_CUDA)
  target_link_libraries(consumer PRIVATE ndfuse::precompiled_cuda)
else()
  target_link_libraries(consumer PRIVATE ndfuse::ndfuse)
endif()
