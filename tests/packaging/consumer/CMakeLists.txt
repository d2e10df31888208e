# A user's project. scripts/check/consumers builds it in each way that ndfuse can be had.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

if(DEFINED SUBDIRECTORY)
  add_subdirectory(${SUBDIRECTORY} ndfuse)
elseif(DEFINED REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(ndfuse GIT_REPOSITORY ${REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(ndfuse)
else()
  find_package(ndfuse 1.0 CONFIG REQUIRED COMPONENTS ${COMPONENTS})
endif()

# MODE is ndfuse for the headers alone, or precompiled.
set(MODE ndfuse CACHE STRING "The target that the programs link")
add_executable(main main.cpp)
target_link_libraries(main PRIVATE ndfuse::${MODE})
add_test(NAME main COMMAND main)
install(TARGETS main)

if("fft" IN_LIST COMPONENTS)
  add_executable(spectrum spectrum.cpp)
  target_link_libraries(spectrum PRIVATE ndfuse::${MODE} ndfuse::fft)
  add_test(NAME spectrum COMMAND spectrum)
endif()

if("linalg" IN_LIST COMPONENTS)
  add_executable(linalg linalg.cpp)
  target_link_libraries(linalg PRIVATE ndfuse::${MODE} ndfuse::linalg ndfuse::blas)
  add_test(NAME linalg COMMAND linalg)
endif()

if("mpi" IN_LIST COMPONENTS AND MODE STREQUAL "precompiled")
  add_executable(shards shards.cpp)
  target_link_libraries(shards PRIVATE ndfuse::${MODE} ndfuse::mpi)
  add_test(NAME shards COMMAND shards)
  set_tests_properties(shards PROPERTIES TIMEOUT 120)
endif()

# The source of the extension comes from the manual.
if(DEFINED EXTENSION)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
  find_package(pybind11 CONFIG REQUIRED HINTS ${Python_SITELIB}/pybind11)
  pybind11_add_module(extension NO_EXTRAS ${EXTENSION})
  target_link_libraries(extension PRIVATE ndfuse::${MODE} ndfuse::pybind11)
  set(doubled "extension.doubled(numpy.float32([1, 2])[::-1]).tolist()")
  add_test(NAME extension COMMAND ${Python_EXECUTABLE} -c
                                  "import extension, numpy\nassert ${doubled} == [4, 2]")
endif()

if(COMPONENTS)
  add_executable(components components.cpp)
  list(TRANSFORM COMPONENTS PREPEND ndfuse::)
  target_link_libraries(components PRIVATE ndfuse::${MODE} ${COMPONENTS})
  add_test(NAME components COMMAND components)
endif()

if(OTHER_FLAGS)
  add_subdirectory(other_flags)
endif()
