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

#include <ndfuse/io/common/archive.hpp>
#include <ndfuse/io/npy/npy_impl.hpp>
#include <ndfuse/io/npz/zip_reader.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

inline constexpr std::string_view npz_member_suffix = ".npy";

/// Whether the member is an array. macOS's archiver stores each file's attributes in an extra
/// member, under __MACOSX/ and with the file's own name.
inline bool is_array_member(std::string_view name) {
  return name.ends_with(npz_member_suffix) && !name.starts_with("__MACOSX/");
}

class NpzReader {
 public:
  /// Reads the archive's directory, and no member.
  static Archive open(SeekableSource& source, std::uint64_t max_unpacked_bytes) {
    const std::string start = read_text(source, 32);
    if (!start.starts_with("PK")) {
      const char* const description = describe_file(start);
      fail<IoError>(source.label(), " is not an .npz file: ",
                    description != nullptr ? description : "it is not a ZIP archive");
    }
    source.available(UINT64_MAX);  // The directory is at the end, so all of a stream is needed.
    const auto reader = std::make_shared<NpzReader>(source, max_unpacked_bytes);
    std::vector<std::string> names;
    for (const zip_stat_t& member : reader->arrays_) {
      names.push_back(array_name(member));
    }
    const auto read_member = [reader](std::size_t index) {
      const zip_stat_t& member = reader->arrays_[index];
      return NamedArray(array_name(member), reader->read(member));
    };
    return Access::make<Archive>(reader->file_->label(), std::move(names), read_member, Metadata{},
                                 [reader] { return list_contents(reader); });
  }

  NpzReader(const SeekableSource& source, std::uint64_t max_unpacked_bytes)
      : file_(source.share()), max_unpacked_bytes_(max_unpacked_bytes) {
    slots_[0].reader = std::make_unique<ZipReader>(*file_);
    read_directory(*slots_[0].reader);
    if (arrays_.empty() && !others_.empty()) {
      fail<IoError>(file_->label(), " is a ZIP archive with no .npy file in it");
    }
  }

 private:
  struct Slot {
    std::mutex in_use;
    std::unique_ptr<ZipReader> reader;
  };

  static std::string array_name(const zip_stat_t& member) {
    const std::string_view name = member.name;
    return std::string(name.substr(0, name.size() - npz_member_suffix.size()));
  }

  /// Lists the members. Their names point into `reader`, which must outlive them.
  void read_directory(ZipReader& reader) {
    zip_t* const archive = reader.archive();
    const zip_int64_t count = zip_get_num_entries(archive, 0);
    for (zip_int64_t index = 0; index < count; ++index) {
      zip_stat_t member{};
      if (zip_stat_index(archive, static_cast<zip_uint64_t>(index), 0, &member) != 0) {
        reader.fail_to_read(file_->label(), " is damaged: ", zip_strerror(archive));
      }
      (is_array_member(member.name) ? arrays_ : others_).push_back(member);
    }
    int length = 0;
    if (const char* const comment = zip_get_archive_comment(archive, &length, 0)) {
      comment_.assign(comment, to_size(length));
    }
  }

  // Checks that the size in the ZIP directory is plausible. The .npy header is checked only against
  // that size, so a false one could make us allocate far more memory than the file holds.
  void check_size(const std::string& label, const zip_stat_t& member) const {
    constexpr std::uint64_t best_deflate_ratio = 1032;
    const bool deflated = member.comp_method == ZIP_CM_DEFLATE;
    if (!deflated && member.comp_method != ZIP_CM_STORE) {
      fail<IoError>(label, " is packed by method ", member.comp_method,
                    "; only stored and deflated members can be loaded");
    }
    if (member.comp_size > file_->size() ||
        member.size / (deflated ? best_deflate_ratio : 1) > member.comp_size) {
      fail<IoError>(label, " is damaged: it claims ", member.size, " bytes, packed into ",
                    member.comp_size, ", in a file of ", file_->size());
    }
    if (deflated && member.size > max_unpacked_bytes_) {
      fail<IoError>(label, " unpacks to ", member.size, " bytes, above the limit of ",
                    max_unpacked_bytes_, "; .max_decompressed_bytes raises it");
    }
  }

  [[nodiscard]] std::string label_of(const zip_stat_t& member) const {
    return file_->label() + ": the member " + quote_name(member.name);
  }

  /// Loads an array, through any ZipReader that no other thread is using. It never waits for a
  /// lock, because after a fork the thread that holds it no longer exists.
  DArray read(const zip_stat_t& member) {
    const std::string label = label_of(member);
    check_size(label, member);
    const auto read_with = [&](Slot& slot) {
      file_->verify();
      if (!slot.reader) {
        slot.reader = std::make_unique<ZipReader>(*file_);
      }
      ZipMemberSource source(label, *slot.reader, member);
      return read_npy(source, nullptr);
    };
    for (Slot& slot : slots_) {
      if (const std::unique_lock lock(slot.in_use, std::try_to_lock); lock.owns_lock()) {
        return read_with(slot);
      }
    }
    Slot extra_slot;
    return read_with(extra_slot);
  }

  /// The arrays come first. The members share one ZipReader, which nobody else uses.
  static ZipContents list_contents(const std::shared_ptr<NpzReader>& self) {
    self->file_->verify();
    const auto zip = std::make_shared<ZipReader>(*self->file_);
    ZipContents contents{{}, self->comment_};
    for (const auto* const members : {&self->arrays_, &self->others_}) {
      for (const zip_stat_t& member : *members) {
        self->check_size(self->label_of(member), member);
        const auto open_member = [self, zip, member] {
          return std::make_unique<ZipMemberSource>(self->label_of(member), *zip, member);
        };
        contents.members.push_back({member.name, member.size, open_member});
      }
    }
    return contents;
  }

  std::unique_ptr<SeekableSource> file_;
  std::uint64_t max_unpacked_bytes_;
  std::array<Slot, 64> slots_;
  std::vector<zip_stat_t> arrays_;
  std::vector<zip_stat_t> others_;
  std::string comment_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
