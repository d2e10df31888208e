# What scripts/check/python builds beside examples/python, once it has installed the interpreter.
set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.deps/python/bin/python)
if(NOT EXISTS ${Python_EXECUTABLE} OR NOT TARGET ndfuse_cuda_emulator)
  return()
endif()

find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
if(NOT nanobind_DIR)
  set(nanobind_DIR ${Python_SITELIB}/nanobind/cmake)
endif()
find_package(nanobind CONFIG REQUIRED)
if(NOT pybind11_DIR)
  set(pybind11_DIR ${Python_SITELIB}/pybind11/share/cmake/pybind11)
endif()
find_package(pybind11 CONFIG REQUIRED)

nanobind_add_module(ndfuse_probe NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS probe.cpp)
target_link_libraries(ndfuse_probe PRIVATE ndfuse::nanobind ndfuse::pybind11 pybind11::headers
                                           ndfuse_emulated)
# Python finds the library's second module under that module's name.
add_custom_command(
  TARGET ndfuse_probe POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E create_symlink $<TARGET_FILE_NAME:ndfuse_probe>
          $<TARGET_FILE_DIR:ndfuse_probe>/ndfuse_probe_pybind11.so)
# Only a source file's flags come after those of ndfuse_emulated.
set_source_files_properties(probe.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_compile_options(nanobind-static PRIVATE -O0)

# The example under the strict warnings and for clang-tidy, the record of the API, and the
# headers for Python after the macros of other libraries.
add_library(ndfuse_python_sources OBJECT ${PROJECT_SOURCE_DIR}/examples/python/src/native.cpp
                                         ../../packaging/api/python.cpp after_macros.cpp
                                         on_device/bindings.cpp)
target_include_directories(ndfuse_python_sources PRIVATE ../..)
target_link_libraries(ndfuse_python_sources PRIVATE ndfuse::nanobind nanobind-static
                                                    pybind11::headers ndfuse_warnings)
target_compile_options(ndfuse_python_sources PRIVATE -O0 -fvisibility=hidden -fsyntax-only)

# One target, so that make builds the two side by side.
add_custom_target(ndfuse_python_checks)
add_dependencies(ndfuse_python_checks ndfuse_probe ndfuse_python_sources)
