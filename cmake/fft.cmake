# Finds FFTW, or a library with its interface, for the fft component: in the build tree and for an
# installed package. It is never downloaded, since its licence is the user's to accept.

set(ndfuse_fft_advice
    "ndfuse's fft component needs FFTW 3.3 in single and double precision: add its prefix to CMAKE_PREFIX_PATH, or set NDFUSE_FFTW_INCLUDE_DIR, NDFUSE_FFTW_LIBRARY and NDFUSE_FFTWF_LIBRARY"
)

# Defines the target ndfuse::fft if there is such a library. Only some builds of FFTW install a
# CMake package that works, so this looks for the files.
function(ndfuse_add_fft_target)
  if(TARGET ndfuse::fft)
    return()
  endif()
  find_library(NDFUSE_FFTW_LIBRARY fftw3 DOC "The library of FFTW's functions for double")
  find_library(NDFUSE_FFTWF_LIBRARY fftw3f DOC "The library of FFTW's functions for float")
  find_path(NDFUSE_FFTW_INCLUDE_DIR fftw3.h DOC "The folder of fftw3.h")
  if(NOT NDFUSE_FFTW_LIBRARY OR NOT NDFUSE_FFTWF_LIBRARY OR NOT NDFUSE_FFTW_INCLUDE_DIR)
    return()
  endif()

  add_library(ndfuse::fft INTERFACE IMPORTED GLOBAL)
  target_include_directories(ndfuse::fft INTERFACE ${NDFUSE_FFTW_INCLUDE_DIR})
  target_link_libraries(ndfuse::fft INTERFACE ndfuse::ndfuse ${NDFUSE_FFTW_LIBRARY}
                                              ${NDFUSE_FFTWF_LIBRARY})
  if(CMAKE_CUDA_COMPILER_LOADED)
    find_package(CUDAToolkit QUIET)
    if(TARGET CUDA::cufft)
      target_link_libraries(ndfuse::fft INTERFACE CUDA::cufft)
    endif()
  endif()
endfunction()
