// An exception in a form that can be sent, so that every rank throws one of the same type and text.
#pragma once

#include <cstdint>
#include <cstring>
#include <exception>
#include <new>
#include <string>

#include <ndfuse/core/error.hpp>
#include <ndfuse/core/exceptions.hpp>

namespace ndfuse::detail {

// The other ranks cannot make an exception of a user's type. If the rank that failed kept that
// type, the ranks would end in different handlers, so it becomes an Error on all of them.
class ErrorReport {
 public:
  void describe(const std::exception_ptr& failure) {
    std::strncpy(text_, "an exception that is no std::exception", sizeof text_ - 1);
    visit_exception<std::exception>(failure, [&](const std::exception& error) {
      std::strncpy(text_, error.what(), sizeof text_ - 1);
    });
    visit_exception<CudaError>(failure, [&](const CudaError& error) { cuda_code_ = error.code(); });
    mark<std::bad_alloc>(failure, Kind::memory);
    mark<ShapeError>(failure, Kind::shape);
    mark<IndexError>(failure, Kind::index);
    mark<TypeError>(failure, Kind::type);
    mark<ValueError>(failure, Kind::value);
    mark<IoError>(failure, Kind::io);
    mark<CudaError>(failure, Kind::cuda);
  }

  [[noreturn]] void raise(int rank) const {
    if (kind_ == Kind::memory) {
      throw_exception(std::bad_alloc());
    }
    // An error that has been shared before already names the rank where it began.
    std::string text = text_;
    if (text.find(" (on rank ") == std::string::npos) {
      text += " (on rank " + std::to_string(rank) + ")";
    }
    switch (kind_) {
      case Kind::shape:
        throw_exception(ShapeError(text));
      case Kind::index:
        throw_exception(IndexError(text));
      case Kind::type:
        throw_exception(TypeError(text));
      case Kind::value:
        throw_exception(ValueError(text));
      case Kind::io:
        throw_exception(IoError(text));
      case Kind::cuda:
        throw_exception(CudaError(text, cuda_code_));
      default:
        throw_exception(Error(text));
    }
  }

 private:
  enum class Kind : std::int32_t { other, memory, shape, index, type, value, io, cuda };

  template <class Exception>
  void mark(const std::exception_ptr& failure, Kind kind) {
    kind_ = holds_exception<Exception>(failure) ? kind : kind_;
  }

  Kind kind_ = Kind::other;
  std::int32_t cuda_code_ = 0;
  char text_[1016] = {};
};

}  // namespace ndfuse::detail
