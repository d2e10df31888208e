# Settings for ndfuse's own programs. None of them reaches a project that uses the library.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20 CACHE STRING "The C++ standard of the tests, examples and benchmarks")
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

option(NDFUSE_WERROR "Treat warnings in ndfuse's own programs as errors" ON)

# Users compile our headers with their own warnings on, so ours are the strictest in common use.
set(warnings
    -Wall
    -Wextra
    -Wpedantic
    -Wconversion
    -Wsign-conversion
    -Wshadow
    -Wold-style-cast
    -Wcast-qual
    -Wnon-virtual-dtor
    -Woverloaded-virtual
    -Wimplicit-fallthrough
    -Wundef)
if(NDFUSE_WERROR)
  list(APPEND warnings -Werror)
  # These come and go with what GCC inlines for each processor, so they must not stop a build.
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    list(APPEND warnings -Wno-error=array-bounds -Wno-error=maybe-uninitialized -Wno-error=restrict
         -Wno-error=free-nonheap-object -Wno-error=stringop-overflow -Wno-error=stringop-overread)
  endif()
endif()
add_library(ndfuse_warnings INTERFACE)
target_compile_options(ndfuse_warnings
                       INTERFACE "$<$<COMPILE_LANG_AND_ID:CXX,GNU,Clang,AppleClang>:${warnings}>")
