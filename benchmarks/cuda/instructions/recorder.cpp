// Stands in for the CUDA runtime, so that the benchmark's host code plans its launches with no GPU.
// Nothing runs. Each launch is reported to a function that count_instructions.py sets.
#include <cstdint>
#include <map>

#include <cuda_runtime.h>

namespace {

std::map<const void*, const char*>& kernel_names() {
  static std::map<const void*, const char*> names;
  return names;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): the names are the runtime's.
extern "C" {

void (*ndfuse_on_launch)(const char* kernel, unsigned blocks, unsigned threads,
                         const void* arguments) = nullptr;

// The code that nvcc generates calls this for each kernel when the library is loaded.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
void __cudaRegisterFunction(void** /*binary*/, const char* stub, char* /*function*/,
                            const char* name, int /*thread_limit*/, uint3* /*thread*/,
                            uint3* /*block*/, dim3* /*block_size*/, dim3* /*grid_size*/,
                            int* /*warp_size*/) {
  kernel_names()[stub] = name;
}

// Every kernel of ndfuse takes one argument, on a grid of one dimension.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* stub,
                                void** arguments) {
  ndfuse_on_launch(kernel_names()[stub], config->gridDim.x, config->blockDim.x, arguments[0]);
  return cudaSuccess;
}

cudaError_t cudaGetDevice(int* device) {
  *device = 0;
  return cudaSuccess;
}

// The device has no memory pools, so ndfuse allocates with cudaMalloc.
cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  *value = attribute == cudaDevAttrMaxGridDimX ? INT32_MAX : 0;
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*stub*/) {
  attributes->ptxVersion = 90;
  return cudaSuccess;
}

// Gives out addresses that no operand has. The host never reads device memory.
cudaError_t cudaMalloc(void** pointer, std::size_t bytes) {
  constexpr std::uintptr_t alignment = 256;
  static std::uintptr_t next = std::uintptr_t{1} << 48U;
  *pointer = reinterpret_cast<void*>(next);  // NOLINT(performance-no-int-to-ptr)
  next += (bytes + alignment - 1) / alignment * alignment;
  return cudaSuccess;
}

cudaError_t cudaFree(void* /*data*/) { return cudaSuccess; }

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
