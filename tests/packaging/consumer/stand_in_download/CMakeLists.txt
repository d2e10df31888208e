# Stands in for the project of a downloaded dependency, so that FetchContent needs no network. It has
# the bad manners of the real ones.
cmake_minimum_required(VERSION 3.25)
project(stand_in VERSION 9.9 LANGUAGES CXX)

include(GNUInstallDirs)
option(BUILD_SHARED_LIBS "" ON)
option(BUILD_TESTING "" ON)
set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
install(DIRECTORY include TYPE DATA)

if(EXISTS ${PROJECT_SOURCE_DIR}/include/zip.h)
  add_library(libzip::zip INTERFACE IMPORTED GLOBAL)
  target_include_directories(libzip::zip INTERFACE include)
  file(GLOB library lib/libzip.so)
  target_link_libraries(libzip::zip INTERFACE ${library})
endif()
