add_executable(ndfuse_demo main.cpp)
target_link_libraries(ndfuse_demo PRIVATE ndfuse::ndfuse ndfuse_warnings)

if(NDFUSE_BUILD_CUDA)
  add_executable(ndfuse_cuda_demo)
  ndfuse_add_nvcc_sources(ndfuse_cuda_demo main.cpp)
  target_compile_definitions(ndfuse_cuda_demo PRIVATE DEMO_ON_CUDA)
  target_compile_options(ndfuse_cuda_demo PRIVATE -O2)
endif()
