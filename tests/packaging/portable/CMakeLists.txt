# The tests that need only xsimd, as one program, for any compiler and target. scripts/check/portable
# builds it.
cmake_minimum_required(VERSION 3.25)
project(ndfuse_portable LANGUAGES CXX)

option(ALL_TESTS "Every such test, and not only the core ones" OFF)

cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../..)
set(NDFUSE_FETCH_DEPENDENCIES OFF)
add_subdirectory(${root} ndfuse)
include(${root}/cmake/development.cmake)
include(${root}/cmake/unity.cmake)

find_path(CATCH2_INCLUDE_DIR catch2/catch.hpp REQUIRED)
foreach(header catch_template_test_macros catch_test_macros catch_tostring generators/catch_generators
               matchers/catch_matchers matchers/catch_matchers_string)
  file(CONFIGURE OUTPUT catch2/${header}.hpp CONTENT "#include <packaging/portable/catch2_v2.hpp>\n")
endforeach()
file(CONFIGURE OUTPUT main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")

add_library(catch2_main OBJECT main.cpp)
target_compile_options(catch2_main INTERFACE $<$<CXX_COMPILER_ID:Clang>:-Wno-c2y-extensions>)
target_include_directories(catch2_main SYSTEM PUBLIC ${CATCH2_INCLUDE_DIR} ${PROJECT_BINARY_DIR})
target_compile_options(catch2_main PRIVATE -O0)
set_target_properties(catch2_main PROPERTIES CXX_STANDARD 17)  # It compiles sooner.

add_executable(tests ${root}/tests/unit/backend/cpu/heap.cpp)
target_include_directories(tests PRIVATE ${root}/tests)
target_link_libraries(tests PRIVATE ndfuse::ndfuse ndfuse_warnings catch2_main)

function(add_tests)
  list(TRANSFORM ARGN PREPEND ${root}/tests/)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  ndfuse_add_units(tests .cpp ${sources})
endfunction()

if(WIN32)
  add_executable(after_windows_h after_windows_h.cpp)
  target_link_libraries(after_windows_h PRIVATE ndfuse::ndfuse ndfuse_warnings)
  target_compile_options(after_windows_h PRIVATE -O0)
endif()

file(GLOB support CONFIGURE_DEPENDS ${root}/tests/support/*.cpp)
ndfuse_add_units(tests .cpp ${support})
# tests/differential covers x86's instruction sets.
if(ALL_TESTS OR CMAKE_SYSTEM_PROCESSOR STREQUAL "aarch64")
  add_tests(packaging/portable/lanes_test.cpp)
endif()
if(ALL_TESTS)
  foreach(folder core shape expr array ops dynamic backend/cpu)
    add_tests(unit/${folder}/*_test.cpp)
  endforeach()
  add_tests(unit/io/npy/*_test.cpp unit/io/print/*_test.cpp)
else()
  add_tests(unit/ops/shape/assignment_test.cpp unit/ops/elementwise/elementwise_test.cpp
            unit/ops/nn/normalization_test.cpp unit/ops/reduce/reductions_test.cpp)
endif()
