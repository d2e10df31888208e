# ndfuse's side of the GPU benchmark, which run.py loads and times beside PyTorch.
file(GLOB formulas CONFIGURE_DEPENDS formulas/*.cu)
add_library(ndfuse_cuda_benchmark MODULE interface.cpp ${formulas})
target_link_libraries(ndfuse_cuda_benchmark PRIVATE ndfuse::cuda ndfuse_warnings)
if(NDFUSE_PRECOMPILED_BENCHMARKS)
  target_link_libraries(ndfuse_cuda_benchmark PRIVATE ndfuse::precompiled_cuda)
endif()
target_compile_options(ndfuse_cuda_benchmark PRIVATE -O2)
set_target_properties(ndfuse_cuda_benchmark PROPERTIES PREFIX "")
