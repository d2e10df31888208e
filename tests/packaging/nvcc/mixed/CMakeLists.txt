# One program made of a file built by nvcc and a file built by the host compiler, in both link
# orders. Both are built for this processor, so only the compiler tells their kernels apart, and
# without inlining, so every inline function is there for the linker to merge.

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  ndfuse_add_skipped_test("build: .cu with .cpp" "it reads ELF object files")
  return()
endif()

include(${PROJECT_SOURCE_DIR}/cmake/native.cmake)
add_library(ndfuse_mixed_settings INTERFACE)
target_link_libraries(ndfuse_mixed_settings INTERFACE ndfuse::ndfuse ndfuse_warnings)
target_compile_options(ndfuse_mixed_settings INTERFACE -O0)
ndfuse_use_native_flags(ndfuse_mixed_settings)

add_library(ndfuse_mixed_cu OBJECT)
ndfuse_add_nvcc_sources(ndfuse_mixed_cu ../../mixed_flags/unit.cpp)
target_sources(ndfuse_mixed_cu PRIVATE device.cu)
target_compile_definitions(ndfuse_mixed_cu PRIVATE UNIT=nvcc_unit)
target_link_libraries(ndfuse_mixed_cu PRIVATE ndfuse_mixed_settings)

add_library(ndfuse_mixed_cpp OBJECT ../../mixed_flags/unit.cpp main.cpp)
target_compile_definitions(ndfuse_mixed_cpp PRIVATE UNIT=host_unit)
target_link_libraries(ndfuse_mixed_cpp PRIVATE ndfuse_mixed_settings)

foreach(order "cu;cpp" "cpp;cu")
  list(GET order 0 first)
  list(GET order 1 second)
  set(program ndfuse_mixed_${first}_first)
  add_executable(${program} $<TARGET_OBJECTS:ndfuse_mixed_${first}>
                            $<TARGET_OBJECTS:ndfuse_mixed_${second}>)
  target_link_libraries(${program} PRIVATE ndfuse::cuda)
  set_target_properties(${program} PROPERTIES LINKER_LANGUAGE CUDA)
  add_test(NAME "build: .cu with .cpp, .${first} linked first" COMMAND ${program})
endforeach()

set(compare ${CMAKE_CURRENT_SOURCE_DIR}/shared_kernels $<TARGET_OBJECTS:ndfuse_mixed_cu> --)
add_test(NAME "build: .cu and .cpp share no kernel"
         COMMAND ${compare} $<TARGET_OBJECTS:ndfuse_mixed_cpp> COMMAND_EXPAND_LISTS)
add_test(NAME "build: a shared kernel is noticed"
         COMMAND ${compare} $<TARGET_OBJECTS:ndfuse_mixed_cu> COMMAND_EXPAND_LISTS)
set_tests_properties("build: a shared kernel is noticed"
                     PROPERTIES PASS_REGULAR_EXPRESSION "Both sides define")
