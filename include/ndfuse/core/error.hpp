// The exceptions that ndfuse throws, in release builds too.
#pragma once

#include <initializer_list>
#include <stdexcept>
#include <string>

#include <ndfuse/core/config.hpp>
#include <ndfuse/core/exceptions.hpp>
#include <ndfuse/core/text.hpp>

namespace ndfuse {

/// The base of every ndfuse error. Its text names the operation and the values at fault.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Shapes that do not fit together, or that the operation cannot take.
class ShapeError : public Error {
 public:
  using Error::Error;
};

/// An index, slice or axis that is out of range or repeated.
class IndexError : public Error {
 public:
  using Error::Error;
};

/// A value or a file that does not convert to the element type.
class TypeError : public Error {
 public:
  using Error::Error;
};

/// An option outside its domain, such as a negative `eps`.
class ValueError : public Error {
 public:
  using Error::Error;
};

/// A file that cannot be read or written.
class IoError : public Error {
 public:
  using Error::Error;
};

/// A failed CUDA call or launch, or a missing driver or device.
class CudaError : public Error {
 public:
  explicit CudaError(const std::string& text, int code = 0) : Error(text), code_(code) {}

  /// The `cudaError_t`, or 0 where no call failed, as for operands on two devices.
  [[nodiscard]] int code() const noexcept { return code_; }

  /// Whether the code is `cudaErrorMemoryAllocation`. The device then still works.
  [[nodiscard]] bool is_out_of_memory() const noexcept { return code_ == 2; }

 private:
  int code_;
};

namespace detail {

template <class Exception>
[[noreturn]] NDFUSE_COLD void throw_error(std::initializer_list<TextPart> parts) {
  throw_exception(Exception(join_text(parts)));
}

// Throws an error whose text is the parts, joined as by `concatenate_text`.
template <class Exception, class... Parts>
[[noreturn]] NDFUSE_COLD void fail(const Parts&... parts) {
  throw_error<Exception>({TextPart(parts)...});
}

// Like `fail`, for checks in code that also runs on a device. A device cannot throw, so it traps.
template <class Exception, class... Parts>
[[noreturn]] NDFUSE_FN void fail_anywhere([[maybe_unused]] Parts... parts) {
#if defined(__CUDA_ARCH__)
  __trap();
  __builtin_unreachable();
#else
  fail<Exception>(parts...);
#endif
}

}  // namespace detail
}  // namespace ndfuse
