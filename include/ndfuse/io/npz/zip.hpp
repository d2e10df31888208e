// Smart pointers to libzip's objects, and a base class through which libzip calls C++ code.
#pragma once

#include <cstddef>
#include <exception>
#include <memory>

#include <zip.h>

#include <ndfuse/core/exceptions.hpp>

namespace ndfuse::detail {

struct ZipReleaser {
  void operator()(zip_t* archive) const { zip_discard(archive); }
  void operator()(zip_file_t* member) const { zip_fclose(member); }
};

template <class T>
using ZipHandle = std::unique_ptr<T, ZipReleaser>;

struct ZipError : zip_error_t {
  ZipError() : zip_error_t{} { zip_error_init(this); }
  ZipError(const ZipError&) = delete;
  ZipError& operator=(const ZipError&) = delete;
  ~ZipError() { zip_error_fini(this); }
};

/// The base of our libzip sources. An exception must not pass through libzip's C code, so one that
/// a callback throws is stored in `failure`, for the caller to rethrow once libzip returns.
class ZipCallback {
 public:
  explicit ZipCallback(std::exception_ptr& failure) : failure_(failure) {}
  ZipCallback(const ZipCallback&) = delete;
  ZipCallback& operator=(const ZipCallback&) = delete;
  virtual ~ZipCallback() = default;

  /// Returns a source that refers to this object, or null if memory has run out.
  zip_source_t* make_source() { return zip_source_function_create(&call, this, &error_); }

 protected:
  /// Records an error for libzip to ask about, and returns the value that signals a failure.
  zip_int64_t report_error(int code, int system_code = 0) {
    zip_error_set(&error_, code, system_code);
    return -1;
  }

  /// Answers ZIP_SOURCE_STAT.
  static zip_int64_t report_size(void* data, zip_uint64_t size) {
    auto& stat_result = *static_cast<zip_stat_t*>(data);
    stat_result.size = size;
    stat_result.valid |= ZIP_STAT_SIZE;
    return sizeof stat_result;
  }

 private:
  virtual zip_int64_t handle_command(zip_source_cmd_t command, void* data, std::size_t length) = 0;

  static zip_int64_t call(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& self = *static_cast<ZipCallback*>(state);
    if (command == ZIP_SOURCE_ERROR) {
      return zip_error_to_data(&self.error_, data, length);
    }
    zip_int64_t result = 0;
    const std::exception_ptr failure = capture_exception(
        [&] { result = self.handle_command(command, data, static_cast<std::size_t>(length)); });
    if (failure) {
      self.failure_ = failure;
      return self.report_error(ZIP_ER_INTERNAL);
    }
    return result;
  }

  std::exception_ptr& failure_;
  ZipError error_;
};

/// Opens an archive, which takes ownership of the source. On failure it frees the source, stores
/// the cause in `error`, and returns null.
inline ZipHandle<zip_t> open_zip(zip_source_t* source, int flags, ZipError& error) {
  ZipHandle<zip_t> archive(source == nullptr ? nullptr
                                             : zip_open_from_source(source, flags, &error));
  if (!archive) {
    zip_source_free(source);
  }
  return archive;
}

}  // namespace ndfuse::detail
