// Writes an .npz file. libzip calls back for each member's bytes, and to write the archive's.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <exception>
#include <span>
#include <string>
#include <utility>

#include <ndfuse/io/archive.hpp>
#include <ndfuse/io/npy.hpp>
#include <ndfuse/io/npz_reader.hpp>
#include <ndfuse/io/output_file.hpp>
#include <ndfuse/io/zip.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// A libzip source. An exception must not pass through C, so it is kept for after the call.
class ZipCallback {
 public:
  explicit ZipCallback(std::exception_ptr& failure) : failure_(failure) {}
  ZipCallback(const ZipCallback&) = delete;
  ZipCallback& operator=(const ZipCallback&) = delete;
  virtual ~ZipCallback() = default;

  /// It refers to this object. Null if memory has run out.
  zip_source_t* make_source() { return zip_source_function_create(&call, this, &error_); }

 protected:
  /// Sets the error that libzip will ask for, and gives the result that reports it.
  zip_int64_t refuse(int code, int system_code = 0) {
    zip_error_set(&error_, code, system_code);
    return -1;
  }

 private:
  virtual zip_int64_t answer(zip_source_cmd_t command, void* data, std::size_t length) = 0;

  static zip_int64_t call(void* state, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    auto& self = *static_cast<ZipCallback*>(state);
    if (command == ZIP_SOURCE_ERROR) {
      return zip_error_to_data(&self.error_, data, length);
    }
    try {
      return self.answer(command, data, static_cast<std::size_t>(length));
    } catch (...) {
      self.failure_ = std::current_exception();
      return self.refuse(ZIP_ER_INTERNAL);
    }
  }

  std::exception_ptr& failure_;
  ZipError error_;
};

/// The archive, which libzip sees as one that does not exist yet.
class ZipTarget final : public ZipCallback {
 public:
  ZipTarget(OutputFile& file, std::exception_ptr& failure) : ZipCallback(failure), file_(file) {}

 private:
  zip_int64_t answer(zip_source_cmd_t command, void* data, std::size_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT:
        return refuse(ZIP_ER_READ, ENOENT);
      case ZIP_SOURCE_WRITE:
        file_.write(data, length);
        return static_cast<zip_int64_t>(length);
      case ZIP_SOURCE_SEEK_WRITE: {
        const auto& target = *static_cast<const zip_source_args_seek_t*>(data);
        file_.seek(target.offset, target.whence);
        return 0;
      }
      case ZIP_SOURCE_TELL_WRITE:
        return file_.seek(0, SEEK_CUR);
      default:
        return 0;
    }
  }

  OutputFile& file_;
};

/// An array as a .npy file. A is DArray: as a parameter, it is compiled only where it is used.
template <class A>
class NpyMember final : public ZipCallback {
 public:
  NpyMember(const NpyContents<A>& contents, std::exception_ptr& failure)
      : ZipCallback(failure),
        header_(contents.header),
        size_(header_.size() + bytes_of(contents.elements).size()),
        pieces_(contents.elements),
        rest_(std::as_bytes(std::span(header_))) {}

 private:
  zip_int64_t answer(zip_source_cmd_t command, void* data, std::size_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_STAT: {
        auto& facts = *static_cast<zip_stat_t*>(data);
        facts.size = size_;
        facts.valid |= ZIP_STAT_SIZE;
        return sizeof facts;
      }
      case ZIP_SOURCE_READ:
        return static_cast<zip_int64_t>(read(data, length));
      default:
        return 0;
    }
  }

  std::size_t read(void* destination, std::size_t count) {
    if (rest_.empty()) {
      piece_ = pieces_.next();
      rest_ = bytes_of(piece_);
    }
    count = smaller(count, rest_.size());
    std::copy_n(rest_.data(), count, static_cast<std::byte*>(destination));
    rest_ = rest_.subspan(count);
    return count;
  }

  std::string header_;
  std::uint64_t size_;
  Pieces<A> pieces_;
  DArray piece_;
  std::span<const std::byte> rest_;  // Of the header or the piece.
};

/// Adds a member, dated as NumPy dates them so that equal arrays give equal files.
inline void add_npz_member(zip_t* archive, const std::string& name, ZipCallback& contents,
                           bool compress) {
  constexpr zip_uint16_t first_day_of_1980 = 0x21;
  constexpr zip_uint32_t usual_level = 6;
  const std::string member = name + std::string(npz_member_suffix);
  if (member.size() > UINT16_MAX || name.find('\0') != std::string::npos ||
      name.starts_with("__MACOSX/")) {
    fail<ValueError>("save_npz: ", quote_name(name), " cannot name a member of a ZIP archive");
  }
  zip_source_t* const source = contents.make_source();
  const zip_int64_t added = zip_file_add(archive, member.c_str(), source, ZIP_FL_ENC_UTF_8);
  if (added < 0) {
    zip_source_free(source);
    fail<ValueError>("save_npz: ", quote_name(name),
                     " is not a name in UTF-8: ", zip_strerror(archive));
  }
  const auto index = static_cast<zip_uint64_t>(added);
  if (zip_set_file_compression(archive, index, compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                               usual_level) != 0 ||
      zip_file_set_dostime(archive, index, 0, first_day_of_1980, 0) != 0) {
    fail<IoError>("save_npz: ", quote_name(name), " cannot be added: ", zip_strerror(archive));
  }
}

template <class A>
void write_npz(OutputFile& file, const std::vector<std::pair<std::string, A>>& arrays,
               bool compress) {
  // The callbacks must outlive the archive.
  std::exception_ptr failure;
  ZipTarget target(file, failure);
  std::deque<NpyMember<A>> members;
  ZipError error;
  ZipHandle<zip_t> archive = open_zip(target.make_source(), ZIP_CREATE | ZIP_TRUNCATE, error);
  if (!archive) {
    fail<IoError>(file.label(), " cannot be written: ", zip_error_strerror(&error));
  }
  zip_set_archive_flag(archive.get(), ZIP_AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE, 1);
  for (const auto& [name, array] : arrays) {
    members.emplace_back(NpyContents<A>(array, "save_npz: " + quote_name(name)), failure);
    add_npz_member(archive.get(), name, members.back(), compress);
  }
  if (zip_close(archive.get()) == 0) {
    [[maybe_unused]] const zip_t* const freed_by_closing = archive.release();
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
  if (archive) {
    fail<IoError>(file.label(), " cannot be written: ", zip_strerror(archive.get()));
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
