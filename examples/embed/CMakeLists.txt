# The demo's preset has no safetensors.
if(NOT TARGET ndfuse::safetensors)
  return()
endif()

set(ndfuse_utf8proc utf8proc::utf8proc 2.10 https://github.com/JuliaStrings/utf8proc.git v2.11.3)
ndfuse_provide_dependencies(utf8proc)
if(NOT TARGET utf8proc::utf8proc)
  add_library(utf8proc::utf8proc ALIAS utf8proc)
endif()

# Only encoder.cpp knows the place, so the programs of both places share all else.
add_library(ndfuse_embed_model OBJECT EXCLUDE_FROM_ALL)
ndfuse_add_units(ndfuse_embed_model .cpp model.cpp search.cpp)
target_link_libraries(ndfuse_embed_model PUBLIC ndfuse::precompiled ndfuse::safetensors
                                                utf8proc::utf8proc ndfuse_warnings)

add_library(ndfuse_embed_encoder OBJECT EXCLUDE_FROM_ALL encoder.cpp)
target_link_libraries(ndfuse_embed_encoder PRIVATE ndfuse::precompiled ndfuse_warnings)

add_executable(ndfuse_embed main.cpp)
add_executable(ndfuse_embed_probe probe.cpp)
# The unit tests do not run these, so their build makes them only when they are asked for by name.
foreach(program ndfuse_embed ndfuse_embed_probe)
  target_link_libraries(${program} PRIVATE ndfuse_embed_model ndfuse_embed_encoder)
  set_target_properties(${program} PROPERTIES EXCLUDE_FROM_ALL ${BUILD_TESTING})
endforeach()

if(NDFUSE_BUILD_CUDA)
  add_library(ndfuse_cuda_embed_encoder OBJECT)
  ndfuse_add_nvcc_sources(ndfuse_cuda_embed_encoder encoder.cpp)
  target_compile_definitions(ndfuse_cuda_embed_encoder PRIVATE EMBED_ON_CUDA)

  add_executable(ndfuse_cuda_embed EXCLUDE_FROM_ALL main.cpp)
  target_link_libraries(ndfuse_cuda_embed PRIVATE ndfuse_embed_model ndfuse_cuda_embed_encoder)

  set_target_properties(ndfuse_cuda_embed_encoder PROPERTIES POSITION_INDEPENDENT_CODE ON)
  add_library(ndfuse_cuda_embed_interface MODULE EXCLUDE_FROM_ALL interface.cpp)
  set_target_properties(ndfuse_cuda_embed_interface
                        PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  target_link_libraries(ndfuse_cuda_embed_interface PRIVATE ndfuse::ndfuse ndfuse_cuda_embed_encoder
                                                            ndfuse_warnings)
endif()
