# A user's project that calls ndfuse_dispatch. scripts/check/dispatch builds it outside the checkout,
# and runs each program on processors old and new.
cmake_minimum_required(VERSION 3.25)
project(dispatched LANGUAGES CXX)

set(ARRAYS "" CACHE STRING "ndfuse::ndfuse or ndfuse::precompiled, to build the program that uses it")
if(SUBDIRECTORY)
  add_subdirectory(${SUBDIRECTORY} ndfuse)
else()
  find_package(ndfuse CONFIG REQUIRED)
endif()
set(CMAKE_CXX_STANDARD 17)  # Its headers are quicker to compile. Linking ndfuse raises it.
add_compile_options(-Wall -Wextra -Wconversion -Wsign-conversion -Wshadow -Werror)

# The caller is compiled once, and is linked before and after the variants.
add_library(caller STATIC caller.cpp)
add_library(in_archive STATIC traps.cpp)
ndfuse_dispatch(in_archive INSTRUCTION_SETS sse42 avx2 avx512 avx512bf16)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_executable(caller_first empty.cpp)
target_link_libraries(caller_first PRIVATE caller in_archive)
add_executable(variants_first empty.cpp)
target_link_libraries(variants_first PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,in_archive> caller)

add_library(in_library SHARED $<$<BOOL:ON>:traps.cpp;traps.hpp>)
ndfuse_dispatch(in_library)
add_executable(shared_library empty.cpp)
target_link_libraries(shared_library PRIVATE caller in_library)

# Here main is dispatched too. What follows the call must reach the variants.
add_executable(whole_program caller.cpp)
ndfuse_dispatch(whole_program)
target_sources(whole_program PRIVATE traps.cpp)
add_custom_command(OUTPUT generated.hpp COMMAND ${CMAKE_COMMAND} -E touch generated.hpp)
target_sources(whole_program PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated.hpp)
target_compile_options(whole_program PRIVATE -include${CMAKE_CURRENT_BINARY_DIR}/generated.hpp)

if(RARE_FEATURES)
  # If the variants kept their copies of this inherited source, its function would be defined twice.
  file(CONFIGURE OUTPUT inherited.cpp CONTENT "int inherited() { return 1; }\n")
  add_library(gives_a_source INTERFACE)
  target_sources(gives_a_source INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/inherited.cpp)
  target_link_libraries(whole_program PRIVATE gives_a_source)
  target_precompile_headers(in_library PRIVATE <string>)
  target_link_options(whole_program PRIVATE -static)

  # The build of each of these must stop, and say why.
  file(CONFIGURE OUTPUT clones.cpp CONTENT [=[[[gnu::target_clones("avx", "default")]] void f() {}]=])
  file(CONFIGURE OUTPUT section.cpp CONTENT [=[[[gnu::section("registry")]] int entry = 1;]=])
  foreach(name clones section)
    add_library(${name} STATIC EXCLUDE_FROM_ALL ${name}.cpp)
    ndfuse_dispatch(${name} INSTRUCTION_SETS avx2)
  endforeach()
endif()

# The control, which must crash: an AVX2 file that nothing calls is linked in the ordinary way.
add_executable(leaking leak.cpp)
set_source_files_properties(leak.cpp PROPERTIES COMPILE_OPTIONS "-mavx2;-fno-lto")
target_link_libraries(leaking PRIVATE caller in_archive)

if(ARRAYS)
  file(CONFIGURE OUTPUT arrays_caller.cpp CONTENT "#include \"${PROJECT_SOURCE_DIR}/arrays.cpp\"\n")
  add_executable(arrays arrays.cpp arrays_caller.cpp)
  ndfuse_dispatch(arrays SOURCES arrays.cpp)
  target_link_libraries(arrays PRIVATE ${ARRAYS})
endif()
