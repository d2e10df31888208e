// Reads the members of an .npz file, which is a ZIP archive of .npy files.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ndfuse/io/archive.hpp>
#include <ndfuse/io/npy.hpp>
#include <ndfuse/io/zip.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

inline constexpr std::string_view npz_member_suffix = ".npy";

/// One member, unpacked as it is read.
class ZipMemberSource final : public ByteSource {
 public:
  ZipMemberSource(const std::string& member_label, zip_t* archive, const zip_stat_t& member)
      : ByteSource(member_label),
        member_(zip_fopen_index(archive, member.index, 0)),
        remaining_(member.size) {
    if (!member_) {
      fail<IoError>(label(), " cannot be read: ", zip_strerror(archive));
    }
  }

  std::uint64_t available(std::uint64_t wanted) override { return smaller(wanted, remaining_); }

  std::size_t read_some(void* destination, std::size_t count) override {
    const std::size_t done = unpack(destination, available(count));
    remaining_ -= done;
    return done;
  }

  /// libzip compares the checksum when a read reaches the end.
  void verify() {
    std::array<char, 4096> rest{};
    while (remaining_ != 0) {
      read(rest.data(), static_cast<std::size_t>(available(rest.size())));
    }
    if (unpack(rest.data(), 1) != 0) {
      fail<IoError>(label(), " is damaged: it is longer than the archive says");
    }
  }

 private:
  std::size_t unpack(void* destination, std::uint64_t count) {
    const zip_int64_t done = zip_fread(member_.get(), destination, count);
    if (done < 0) {
      fail<IoError>(label(), " is damaged: ", zip_file_strerror(member_.get()));
    }
    return to_size(done);
  }

  ZipHandle<zip_file_t> member_;
  std::uint64_t remaining_;
};

class NpzReader {
 public:
  /// Reads the archive's directory, and no member.
  static Archive open(const std::filesystem::path& path, std::uint64_t most_unpacked) {
    const auto reader = std::make_shared<NpzReader>(path, most_unpacked);
    std::vector<std::string> names;
    const zip_int64_t count = zip_get_num_entries(reader->zip_.get(), 0);
    for (zip_int64_t index = 0; index < count; ++index) {
      zip_stat_t member{};
      if (zip_stat_index(reader->zip_.get(), static_cast<zip_uint64_t>(index), 0, &member) != 0) {
        fail<IoError>(reader->label_, " is damaged: ", zip_strerror(reader->zip_.get()));
      }
      // macOS's archiver adds a member of attributes for each file, under the file's name.
      std::string_view name = member.name;
      if (name.ends_with(npz_member_suffix) && !name.starts_with("__MACOSX/")) {
        name.remove_suffix(npz_member_suffix.size());
        names.emplace_back(name);
        reader->members_.push_back(member);
      }
    }
    if (names.empty() && count != 0) {
      fail<IoError>(reader->label_, " is a ZIP archive with no .npy file in it");
    }
    return Access::make<Archive>(reader->label_, std::move(names),
                                 [reader](std::size_t index) { return reader->read(index); });
  }

  NpzReader(const std::filesystem::path& path, std::uint64_t most_unpacked)
      : most_unpacked_(most_unpacked) {
    InputFile file("load_npz", path);
    label_ = file.label();
    file_size_ = file.size();
    std::string start(static_cast<std::size_t>(file.available(32)), '\0');
    file.read(start.data(), start.size());
    if (!start.starts_with("PK")) {
      const char* const seems = describe_file(start);
      fail<IoError>(label_,
                    " is not an .npz file: ", seems != nullptr ? seems : "it is not a ZIP archive");
    }
    ZipError error;
    zip_source_t* const source = zip_source_filep_create(file.handle().get(), 0, -1, &error);
    if (source != nullptr) {
      [[maybe_unused]] const auto* const closed_by_libzip = file.handle().release();
    }
    zip_ = open_zip(source, ZIP_RDONLY, error);
    if (!zip_) {
      fail<IoError>(label_, " is truncated or damaged: ", zip_error_strerror(&error));
    }
  }

 private:
  // The size that the directory claims is what a header is checked against, so it is checked first.
  void check_size(const std::string& label, const zip_stat_t& member) const {
    constexpr std::uint64_t best_deflate_ratio = 1032;
    const bool deflated = member.comp_method == ZIP_CM_DEFLATE;
    if (!deflated && member.comp_method != ZIP_CM_STORE) {
      fail<IoError>(label, " is packed by method ", member.comp_method,
                    "; only stored and deflated members can be loaded");
    }
    if (member.comp_size > file_size_ ||
        member.size / (deflated ? best_deflate_ratio : 1) > member.comp_size) {
      fail<IoError>(label, " is damaged: it claims ", member.size, " bytes, packed into ",
                    member.comp_size, ", in a file of ", file_size_);
    }
    if (deflated && member.size > most_unpacked_) {
      fail<IoError>(label, " unpacks to ", member.size, " bytes, above the limit of ",
                    most_unpacked_, "; .max_decompressed_bytes raises it");
    }
  }

  DArray read(std::size_t index) {
    const zip_stat_t& member = members_[index];
    const std::string label = label_ + ": the member " + quote_name(member.name);
    check_size(label, member);
    const std::scoped_lock lock(mutex_);
    ZipMemberSource source(label, zip_.get(), member);
    DArray array = read_npy(source);
    source.verify();
    return array;
  }

  std::string label_;
  std::uint64_t file_size_ = 0;
  std::uint64_t most_unpacked_;
  std::mutex mutex_;  // libzip's archives are not safe to share.
  ZipHandle<zip_t> zip_;
  std::vector<zip_stat_t> members_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
