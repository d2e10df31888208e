# Finds a CBLAS for the blas component, in the build tree and for an installed package.

set(ndfuse_blas_advice
    "ndfuse's blas component needs OpenBLAS and its cblas.h: add its prefix to CMAKE_PREFIX_PATH, or name another BLAS in BLA_VENDOR"
)

# Defines the target ndfuse::blas if there is a CBLAS.
function(ndfuse_add_blas_target)
  if(TARGET ndfuse::blas)
    return()
  endif()
  # Left to choose, FindBLAS may take the reference BLAS, which is far slower than having none.
  if(NOT DEFINED BLA_VENDOR AND NOT DEFINED ENV{BLA_VENDOR})
    set(BLA_VENDOR OpenBLAS)
  endif()
  find_package(BLAS QUIET)
  if(NOT BLAS_FOUND)
    return()
  endif()

  # A system may have several cblas.h, so the one beside the library comes first.
  set(beside ${BLAS_LIBRARIES})
  list(TRANSFORM beside REPLACE "/lib(64)?/.*" "/include")
  find_path(NDFUSE_CBLAS_INCLUDE_DIR cblas.h HINTS ${beside}
            PATH_SUFFIXES openblas ${CMAKE_LIBRARY_ARCHITECTURE} DOC "The folder of cblas.h")
  if(NOT NDFUSE_CBLAS_INCLUDE_DIR)
    return()
  endif()

  add_library(ndfuse::blas INTERFACE IMPORTED GLOBAL)
  target_compile_definitions(ndfuse::blas INTERFACE NDFUSE_USE_BLAS)
  target_include_directories(ndfuse::blas INTERFACE ${NDFUSE_CBLAS_INCLUDE_DIR})
  target_link_libraries(ndfuse::blas INTERFACE ndfuse::ndfuse ${BLAS_LIBRARIES})
  target_link_options(ndfuse::blas INTERFACE ${BLAS_LINKER_FLAGS})
endfunction()

# For ndfuse's own programs, which do without where there is none.
function(ndfuse_add_optional_blas_target)
  ndfuse_add_blas_target()
  if(TARGET ndfuse::blas)
    message(STATUS "Using the CBLAS of ${NDFUSE_CBLAS_INCLUDE_DIR}/cblas.h")
    # Programs will load the OpenMP runtime that lies beside the BLAS, so they link that one.
    cmake_path(SET gomp NORMALIZE ${NDFUSE_CBLAS_INCLUDE_DIR}/../lib/libgomp.so)
    if(EXISTS ${gomp})
      set(OpenMP_gomp_LIBRARY ${gomp} CACHE FILEPATH "GCC's OpenMP runtime")
    endif()
  else()
    message(STATUS "Found no BLAS, so matmul uses its built-in kernel")
  endif()
endfunction()
