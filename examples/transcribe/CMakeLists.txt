# The demo's preset has neither of these.
if(NOT TARGET ndfuse::safetensors OR NOT TARGET ndfuse::fft)
  return()
endif()

# Few systems' packages of these libraries have a CMake configuration, so this looks for the files.
list(APPEND CMAKE_PREFIX_PATH ${PROJECT_SOURCE_DIR}/.deps/audio)
add_library(ndfuse_audio_libraries INTERFACE)
foreach(name sndfile soxr)
  find_path(NDFUSE_${name}_INCLUDE_DIR ${name}.h)
  find_library(NDFUSE_${name}_LIBRARY ${name})
  if(NOT NDFUSE_${name}_INCLUDE_DIR OR NOT NDFUSE_${name}_LIBRARY)
    message(STATUS "ndfuse_transcribe is left out, since lib${name} was not found")
    return()
  endif()
  target_include_directories(ndfuse_audio_libraries SYSTEM INTERFACE ${NDFUSE_${name}_INCLUDE_DIR})
  target_link_libraries(ndfuse_audio_libraries INTERFACE ${NDFUSE_${name}_LIBRARY})
endforeach()

# Only network.cpp knows the place, so the programs of both places share all else.
add_library(ndfuse_transcribe_model OBJECT EXCLUDE_FROM_ALL)
ndfuse_add_units(ndfuse_transcribe_model .cpp audio.cpp decoding.cpp model.cpp transcript.cpp)
target_link_libraries(ndfuse_transcribe_model PUBLIC ndfuse::precompiled ndfuse::safetensors
                                                     ndfuse_audio_libraries ndfuse_warnings)

add_library(ndfuse_transcribe_network OBJECT EXCLUDE_FROM_ALL network.cpp)
target_link_libraries(ndfuse_transcribe_network PRIVATE ndfuse::precompiled ndfuse::fft
                                                        ndfuse_warnings)

add_executable(ndfuse_transcribe main.cpp)
add_executable(ndfuse_transcribe_probe probe.cpp)
# The unit tests do not run these, so their build makes them only when they are asked for by name.
foreach(program ndfuse_transcribe ndfuse_transcribe_probe)
  target_link_libraries(${program} PRIVATE ndfuse_transcribe_model ndfuse_transcribe_network)
  set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ${BUILD_TESTING})
endforeach()

if(NDFUSE_BUILD_CUDA)
  add_library(ndfuse_cuda_transcribe_network OBJECT EXCLUDE_FROM_ALL)
  ndfuse_add_nvcc_sources(ndfuse_cuda_transcribe_network network.cpp)
  target_compile_definitions(ndfuse_cuda_transcribe_network PRIVATE TRANSCRIBE_ON_CUDA)
  target_link_libraries(ndfuse_cuda_transcribe_network PRIVATE ndfuse::precompiled_cuda ndfuse::fft)

  add_executable(ndfuse_cuda_transcribe EXCLUDE_FROM_ALL main.cpp)
  target_link_libraries(ndfuse_cuda_transcribe PRIVATE ndfuse_transcribe_model
                                                       ndfuse_cuda_transcribe_network)
endif()
