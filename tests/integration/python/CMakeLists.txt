# What scripts/check/python builds beside examples/python, once it has installed the interpreter.
set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.deps/python/bin/python)
if(NOT EXISTS ${Python_EXECUTABLE} OR NOT TARGET ndfuse_cuda_emulator)
  return()
endif()

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
set(nanobind_DIR ${Python_SITELIB}/nanobind/cmake)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(ndfuse_probe NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS probe.cpp)
target_link_libraries(ndfuse_probe PRIVATE ndfuse::nanobind ndfuse_cuda_emulator ndfuse_warnings)
target_compile_definitions(ndfuse_probe PRIVATE NDFUSE_EMULATE_CUDA)
target_compile_options(ndfuse_probe PRIVATE -O0)
target_compile_options(nanobind-static PRIVATE -O0)

# The example under the strict warnings and for clang-tidy, the record of the API, and each header
# that needs Python alone.
add_library(ndfuse_python_sources OBJECT ${PROJECT_SOURCE_DIR}/examples/python/src/native.cpp
                                         ../../packaging/api/python.cpp on_device/bindings.cpp)
target_include_directories(ndfuse_python_sources PRIVATE ../..)
target_link_libraries(ndfuse_python_sources PRIVATE ndfuse::nanobind nanobind-static ndfuse_warnings)
target_compile_options(ndfuse_python_sources PRIVATE -O0 -fvisibility=hidden -fsyntax-only)
file(GLOB headers RELATIVE ${PROJECT_SOURCE_DIR}/include CONFIGURE_DEPENDS
     ${PROJECT_SOURCE_DIR}/include/ndfuse/interop/python/*.hpp)
foreach(header IN LISTS headers ITEMS ndfuse/nanobind.hpp)
  file(CONFIGURE OUTPUT headers/${header}.cpp CONTENT "#include <${header}>\n")
  target_sources(ndfuse_python_sources PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/headers/${header}.cpp)
endforeach()

# One target, so that make builds the two side by side.
add_custom_target(ndfuse_python_checks)
add_dependencies(ndfuse_python_checks ndfuse_probe ndfuse_python_sources)
