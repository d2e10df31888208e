# Gives the CUDA sources of whatever links `target` the flags that ndfuse needs from nvcc, and
# cuBLAS. CMake links the runtime to any program with a CUDA source.
function(ndfuse_use_nvcc_flags target)
  # Kernels call the standard library's constexpr functions, and users' NDFUSE_FN lambdas.
  set(flags --expt-relaxed-constexpr --extended-lambda)
  # nvcc deletes device code that calls a host function. The headers make that warning an error for
  # the code that follows them, and this does so for the code that comes before.
  list(APPEND flags --diag-error=20011)

  # CMake learnt nvcc's flag for C++20 in 3.25.2.
  if(CMAKE_VERSION VERSION_LESS 3.25.2)
    list(APPEND flags -std=c++20)
  else()
    target_compile_features(${target} INTERFACE cuda_std_20)
  endif()
  target_compile_options(${target} INTERFACE "$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:${flags}>")

  # A project may enable CUDA after it adds ndfuse. The linker then finds cuBLAS beside the runtime.
  if(CMAKE_CUDA_COMPILER_LOADED)
    find_package(CUDAToolkit QUIET)
  endif()
  if(TARGET CUDA::cublas)
    target_link_libraries(${target} INTERFACE CUDA::cublas)
  else()
    target_link_libraries(${target} INTERFACE cublas)
  endif()
endfunction()
