// Writes an .npz file. libzip calls back for each member's bytes, and to write the archive's.
#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <exception>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <ndfuse/io/common/archive.hpp>
#include <ndfuse/io/file/byte_stream.hpp>
#include <ndfuse/io/npy/npy_impl.hpp>
#include <ndfuse/io/npz/reader.hpp>
#include <ndfuse/io/npz/zip.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// Receives the archive's bytes. It tells libzip that no archive exists yet, so libzip never reads.
class ZipTarget final : public ZipCallback {
 public:
  ZipTarget(SeekableSink& file, std::exception_ptr& failure) : ZipCallback(failure), file_(file) {}

 private:
  zip_int64_t handle_command(zip_source_cmd_t command, void* data, std::size_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT:
        return report_error(ZIP_ER_READ, ENOENT);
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

  SeekableSink& file_;
};

/// A member whose size is known beforehand, and whose bytes are produced in chunks.
class ZipMember : public ZipCallback {
 public:
  ZipMember(std::uint64_t size, std::exception_ptr& failure) : ZipCallback(failure), size_(size) {}

 private:
  /// Returns the next bytes, which stay valid until the next call. It is empty at the end.
  virtual std::span<const std::byte> next_chunk() = 0;

  zip_int64_t handle_command(zip_source_cmd_t command, void* data, std::size_t length) override {
    switch (command) {
      case ZIP_SOURCE_SUPPORTS:
        return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_STAT:
        return report_size(data, size_);
      case ZIP_SOURCE_READ:
        return static_cast<zip_int64_t>(read(data, length));
      default:
        return 0;
    }
  }

  std::size_t read(void* destination, std::size_t count) {
    if (rest_.empty()) {
      rest_ = next_chunk();
    }
    count = smaller(count, rest_.size());
    std::copy_n(rest_.data(), count, static_cast<std::byte*>(destination));
    rest_ = rest_.subspan(count);
    return count;
  }

  std::uint64_t size_;
  std::span<const std::byte> rest_;  // What is left of the current chunk.
};

/// A member that holds an array as a .npy file. A is always DArray. It is a parameter only so that
/// files which save nothing do not compile this.
template <class A>
class NpyMember final : public ZipMember {
 public:
  NpyMember(const NpyContents<A>& contents, std::exception_ptr& failure)
      : ZipMember(contents.size(), failure), header_(contents.header), chunks_(contents.elements) {}

 private:
  std::span<const std::byte> next_chunk() override {
    if (!std::exchange(gave_header_, true)) {
      return std::as_bytes(std::span(header_));
    }
    chunk_ = chunks_.next();
    return {static_cast<const std::byte*>(chunk_.data()), byte_count(chunk_)};
  }

  std::string header_;
  bool gave_header_ = false;
  ArrayChunks<A> chunks_;
  DArray chunk_;
};

/// A member that is copied from another archive. It is open only while libzip is writing it.
class CopiedMember final : public ZipMember {
 public:
  CopiedMember(const ZipContents::Member& original, std::exception_ptr& failure)
      : ZipMember(original.size, failure), original_(original) {}

 private:
  std::span<const std::byte> next_chunk() override {
    constexpr std::uint64_t chunk_bytes = 1U << 18U;
    if (!std::exchange(was_opened_, true)) {
      source_ = original_.open();
    }
    chunk_.resize(source_ ? static_cast<std::size_t>(source_->available(chunk_bytes)) : 0);
    if (!chunk_.empty()) {
      source_->read(chunk_.data(), chunk_.size());
    } else if (source_) {
      std::exchange(source_, nullptr)->verify();
      chunk_.shrink_to_fit();
    }
    return chunk_;
  }

  const ZipContents::Member& original_;
  bool was_opened_ = false;
  std::unique_ptr<ByteSource> source_;
  std::vector<std::byte> chunk_;
};

inline std::string npz_member_name(const std::string& name) {
  std::string member = name + std::string(npz_member_suffix);
  if (member.size() > UINT16_MAX || name.find('\0') != std::string::npos ||
      !is_array_member(member)) {
    fail<ValueError>("save_npz: ", quote_name(name), " cannot name a member of a ZIP archive");
  }
  return member;
}

/// Adds a member. Like NumPy, it dates every member 1 January 1980, so equal arrays give equal
/// files.
inline void add_npz_member(zip_t* archive, const std::string& name, ZipCallback& contents,
                           bool compress) {
  constexpr zip_uint16_t first_day_of_1980 = 0x21;
  constexpr zip_uint32_t default_level = 6;
  zip_source_t* const source = contents.make_source();
  const zip_int64_t added = zip_file_add(archive, name.c_str(), source, ZIP_FL_ENC_UTF_8);
  if (added < 0) {
    zip_source_free(source);
    fail<ValueError>("save_npz: ", quote_name(name),
                     " is repeated, or is not a name in UTF-8: ", zip_strerror(archive));
  }
  const auto index = static_cast<zip_uint64_t>(added);
  if (zip_set_file_compression(archive, index, compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE,
                               default_level) != 0 ||
      zip_file_set_dostime(archive, index, 0, first_day_of_1980, 0) != 0) {
    fail<IoError>("save_npz: ", quote_name(name), " cannot be added: ", zip_strerror(archive));
  }
}

template <class A>
void write_npz(SeekableSink& file, const std::string& label,
               const std::vector<std::pair<std::string, A>>& arrays, const ZipContents& copied,
               bool compress) {
  // The callbacks must outlive the archive.
  std::exception_ptr failure;
  ZipTarget target(file, failure);
  std::deque<NpyMember<A>> members;
  std::deque<CopiedMember> copies;
  ZipError error;
  ZipHandle<zip_t> archive = open_zip(target.make_source(), ZIP_CREATE | ZIP_TRUNCATE, error);
  if (!archive) {
    fail<IoError>(label, " cannot be written: ", zip_error_strerror(&error));
  }
  zip_set_archive_flag(archive.get(), ZIP_AFL_CREATE_OR_KEEP_FILE_FOR_EMPTY_ARCHIVE, 1);
  for (const auto& [name, array] : arrays) {
    members.emplace_back(NpyContents<A>(array, "save_npz: " + quote_name(name)), failure);
    add_npz_member(archive.get(), npz_member_name(name), members.back(), compress);
  }
  for (const ZipContents::Member& member : copied.members) {
    add_npz_member(archive.get(), member.name, copies.emplace_back(member, failure), compress);
  }
  if (copied.comment.size() > UINT16_MAX ||
      zip_set_archive_comment(archive.get(), copied.comment.c_str(),
                              static_cast<zip_uint16_t>(copied.comment.size())) != 0) {
    fail<IoError>(label, " cannot be given the archive's comment");
  }
  if (zip_close(archive.get()) == 0) {
    [[maybe_unused]] const zip_t* const freed_by_closing = archive.release();
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
  if (archive) {
    fail<IoError>(label, " cannot be written: ", zip_strerror(archive.get()));
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
