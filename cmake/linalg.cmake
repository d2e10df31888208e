# Finds a LAPACK for the linalg component, in the build tree and for an installed package.

set(ndfuse_linalg_advice
    "ndfuse's linalg component needs a LAPACK, such as OpenBLAS's: add its prefix to CMAKE_PREFIX_PATH"
)

# Defines the target ndfuse::linalg if there is a LAPACK.
function(ndfuse_add_linalg_target)
  if(TARGET ndfuse::linalg)
    return()
  endif()
  set(BLA_SIZEOF_INTEGER 4)
  # The blas component takes OpenBLAS, and a program should not load two such libraries.
  if(NOT DEFINED BLA_VENDOR AND NOT DEFINED ENV{BLA_VENDOR})
    set(BLA_VENDOR OpenBLAS)
    find_package(LAPACK QUIET)
    set(BLA_VENDOR All)
  else()
    set(LAPACK_FOUND FALSE)
  endif()
  if(NOT LAPACK_FOUND)
    find_package(LAPACK QUIET)
  endif()
  if(NOT LAPACK_FOUND)
    return()
  endif()

  add_library(ndfuse::linalg INTERFACE IMPORTED GLOBAL)
  target_link_libraries(ndfuse::linalg INTERFACE ndfuse::ndfuse ${LAPACK_LIBRARIES} ${BLAS_LIBRARIES})
  target_link_options(ndfuse::linalg INTERFACE ${LAPACK_LINKER_FLAGS})
  if(CMAKE_CUDA_COMPILER_LOADED)
    find_package(CUDAToolkit QUIET)
    if(TARGET CUDA::cusolver)
      target_link_libraries(ndfuse::linalg INTERFACE CUDA::cusolver)
    endif()
  endif()
endfunction()
