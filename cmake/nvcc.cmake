# How ndfuse's own programs are built with nvcc.

set(CMAKE_CUDA_ARCHITECTURES "75-real;90" CACHE STRING "The GPUs to compile for")
enable_language(CUDA)

# The host compiler sees what nvcc generates, which has line directives and C casts of its own.
set(host_warnings -Wall -Wextra -Wconversion -Wsign-conversion -Wshadow)
list(TRANSFORM host_warnings PREPEND -Xcompiler= OUTPUT_VARIABLE nvcc_warnings)
if(NDFUSE_WERROR)
  # A call from device code to a host function is only a warning, and nvcc drops the call.
  list(APPEND nvcc_warnings --Werror=all-warnings)
endif()
target_compile_options(ndfuse_warnings INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:${nvcc_warnings}>")

# Adds C++ source files to `target` as CUDA. A file's language holds for every target of a folder,
# so they are included from .cu files instead.
function(ndfuse_add_nvcc_sources target)
  ndfuse_add_units(${target} .cu ${ARGN})
  target_link_libraries(${target} PRIVATE ndfuse::cuda ndfuse_warnings)
endfunction()
