# Makes whatever links `target` use OpenMP, if the compiler has it. Further arguments go to
# find_package.
function(ndfuse_use_openmp target)
  find_package(OpenMP ${ARGN} COMPONENTS CXX)
  if(NOT OpenMP_CXX_FOUND)
    return()
  endif()
  target_link_libraries(${target} INTERFACE $<BUILD_INTERFACE:OpenMP::OpenMP_CXX>)

  # That target's flags apply to C++ sources only, and a CUDA source evaluates host arrays too.
  separate_arguments(flags NATIVE_COMMAND "${OpenMP_CXX_FLAGS}")
  list(TRANSFORM flags PREPEND -Xcompiler=)
  target_compile_options(
    ${target} INTERFACE "$<BUILD_INTERFACE:$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:${flags}>>")
endfunction()
