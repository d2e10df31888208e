# scripts/gpu-check runs this beside PyTorch.
add_executable(ndfuse_cuda_benchmark)
ndfuse_add_nvcc_sources(ndfuse_cuda_benchmark main.cpp)
target_compile_options(ndfuse_cuda_benchmark PRIVATE -O2)
