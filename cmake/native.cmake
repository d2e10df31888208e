include(CheckCXXCompilerFlag)

# Makes whatever links `target` compile for this machine's processor. Without such a flag, x86-64
# compilers stop at SSE2.
function(ndfuse_use_native_flags target)
  foreach(flag -march=native -mcpu=native)
    string(MAKE_C_IDENTIFIER "NDFUSE_HAS${flag}" supported)
    check_cxx_compiler_flag(${flag} ${supported})
    if(${supported})
      target_compile_options(
        ${target}
        INTERFACE $<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:${flag}>>
                  $<BUILD_INTERFACE:$<$<COMPILE_LANG_AND_ID:CUDA,NVIDIA>:-Xcompiler=${flag}>>)
      # GCC may spill AVX registers to a stack that Windows has not aligned for them.
      if(MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
        target_compile_options(
          ${target}
          INTERFACE "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:-Wa,-muse-unaligned-vector-move>>")
      endif()
      return()
    endif()
  endforeach()
  message(WARNING "NDFUSE_NATIVE: this compiler has no native flag; pass your processor's own, "
                  "such as /arch:AVX2")
endfunction()
