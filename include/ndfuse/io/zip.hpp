// Owning handles to libzip's objects.
#pragma once

#include <memory>

#include <zip.h>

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

/// Null on failure, with the cause in `error`. The archive takes over the source.
inline ZipHandle<zip_t> open_zip(zip_source_t* source, int flags, ZipError& error) {
  ZipHandle<zip_t> archive(source == nullptr ? nullptr
                                             : zip_open_from_source(source, flags, &error));
  if (!archive) {
    zip_source_free(source);
  }
  return archive;
}

}  // namespace ndfuse::detail
