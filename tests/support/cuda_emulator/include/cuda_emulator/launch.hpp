// The typed launch function, which binds a kernel to copies of its arguments.
#pragma once

#include <cstddef>
#include <functional>
#include <type_traits>
#include <utility>

#include <cuda_emulator/runtime_types.hpp>

// NOLINTBEGIN(readability-identifier-naming): the names are CUDA's.

namespace cuda_emulator::detail {

cudaError_t launch(const cudaLaunchConfig_t* config, std::size_t parameter_bytes,
                   std::function<void()> kernel);

cudaError_t describe_kernel(cudaFuncAttributes* attributes);

/// The size of the parameters when laid out in order, each at its own alignment.
template <class... Parameters>
constexpr std::size_t parameter_bytes() {
  std::size_t end = 0;
  ((end += (-end % alignof(Parameters)) + sizeof(Parameters)), ...);
  return end;
}

}  // namespace cuda_emulator::detail

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config, void (*kernel)(Parameters...),
                               Arguments&&... arguments) {
  static_assert((std::is_trivially_destructible_v<Parameters> && ...),
                "a GPU gets only the bytes of a kernel parameter, so it cannot own anything");
  static_assert((!std::is_reference_v<Parameters> && ...),
                "a kernel parameter cannot be a reference");

  const auto bind = [kernel](Parameters... copies) { return [=] { kernel(copies...); }; };
  return cuda_emulator::detail::launch(config,
                                       cuda_emulator::detail::parameter_bytes<Parameters...>(),
                                       bind(std::forward<Arguments>(arguments)...));
}

template <class... Parameters>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes,
                                  void (* /*kernel*/)(Parameters...)) {
  return cuda_emulator::detail::describe_kernel(attributes);
}

// NOLINTEND(readability-identifier-naming)
