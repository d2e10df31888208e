// Collections of named arrays: what the .npz and safetensors loaders return, and their savers take.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <iterator>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/io/common/archive_iterator.hpp>
#include <ndfuse/io/file/byte_stream.hpp>
#include <ndfuse/io/file/file_text.hpp>

namespace ndfuse {

/// The text that a safetensors file keeps beside its tensors.
using Metadata = std::map<std::string, std::string>;

namespace detail {

struct NamedArrays;

/// All the members of an .npz file, as bytes that are still to be read, and the file's comment.
struct ZipContents {
  struct Member {
    std::string name;
    std::uint64_t size;
    std::function<std::unique_ptr<ByteSource>()> open;  ///< For one member at a time.
  };

  std::vector<Member> members;
  std::string comment;
};

}  // namespace detail

/// An open file of named arrays, each of which is read only when it is asked for.
///
/// A copy shares the file, and threads and forked processes may share an archive. Arrays outlive
/// it. A loop visits the arrays in the file's order, and reads each when it reaches it:
///
///     for (const auto& [name, array] : nd::load_npz("data.npz")) { ... }
class Archive {
 public:
  using value_type = detail::NamedArray;
  using iterator = detail::sealed::ArchiveIterator;
  using const_iterator = iterator;

  /// An archive with no arrays.
  Archive() = default;

  /// Throws IndexError for a name that is not there, and IoError or TypeError for an array that
  /// cannot be loaded. The other arrays can still be had. Throws IoError too if another program has
  /// written to the file since it was loaded.
  [[nodiscard]] DArray at(std::string_view name) const {
    const auto found = positions_.find(name);
    if (found == positions_.end()) {
      fail_to_find(name);
    }
    return read_(found->second).second;
  }

  /// The same as `at`.
  [[nodiscard]] DArray operator[](std::string_view name) const { return at(name); }

  [[nodiscard]] iterator begin() const { return {read_, 0}; }
  [[nodiscard]] iterator end() const { return {{}, size()}; }

  /// Gives `end()` for a name that is not there. It reads nothing.
  [[nodiscard]] iterator find(std::string_view name) const {
    const auto found = positions_.find(name);
    return found == positions_.end() ? end() : iterator(read_, found->second);
  }

  [[nodiscard]] bool contains(std::string_view name) const { return positions_.contains(name); }
  [[nodiscard]] std::size_t count(std::string_view name) const { return positions_.count(name); }
  [[nodiscard]] std::size_t size() const { return names_.size(); }
  [[nodiscard]] bool empty() const { return names_.empty(); }

  /// In the file's order. A temporary gives a copy, so that a loop over it does not dangle.
  [[nodiscard]] const std::vector<std::string>& names() const& { return names_; }
  [[nodiscard]] std::vector<std::string> names() const&& { return names_; }

  /// It is empty for an .npz file.
  [[nodiscard]] const Metadata& metadata() const& { return metadata_; }
  [[nodiscard]] Metadata metadata() const&& { return metadata_; }

 private:
  friend struct detail::Access;
  friend struct detail::NamedArrays;

  // `read(i)` loads the array that is called `names[i]`.
  Archive(detail::Access /*key*/, std::string label, std::vector<std::string> names,
          detail::ReadNamedArray read, Metadata metadata,
          std::function<detail::ZipContents()> list_zip = {})
      : label_(std::move(label)),
        names_(std::move(names)),
        read_(std::move(read)),
        metadata_(std::move(metadata)),
        list_zip_(std::move(list_zip)) {
    for (const std::string& name : names_) {
      if (!positions_.emplace(name, positions_.size()).second) {
        detail::fail<IoError>(label_, " has two arrays named ", detail::quote_name(name));
      }
    }
  }

  [[noreturn]] void fail_to_find(std::string_view name) const {
    constexpr std::size_t max_shown = 8;
    std::string shown = empty() ? "none" : "";
    for (std::size_t index = 0; index < detail::smaller(size(), max_shown); ++index) {
      shown += (index == 0 ? "" : ", ") + detail::quote_name(names_[index]);
    }
    if (size() > max_shown) {
      shown += detail::concatenate_text(" and ", size() - max_shown, " more");
    }
    detail::fail<IndexError>(label_, " has no array named ", detail::quote_name(name), "; it has ",
                             shown);
  }

  std::string label_ = "at: the archive";
  std::vector<std::string> names_;
  std::map<std::string, std::size_t, std::less<>> positions_;
  detail::ReadNamedArray read_;
  Metadata metadata_;
  std::function<detail::ZipContents()> list_zip_;
};

namespace detail {

/// The argument of a saver. It converts from braces, a map or another range of pairs, or an
/// Archive.
struct NamedArrays {
  NamedArrays(std::initializer_list<NamedArray> list) : items(list) {}

  template <class Range, class B = Build>
    requires(!std::derived_from<std::remove_cvref_t<Range>, Archive>) &&
            requires(Range& range) { NamedArray(*std::begin(range)); }
  NamedArrays(Range&& range) {
    for (auto&& item : range) {
      items.emplace_back(item);
    }
  }

  NamedArrays(const Archive& archive)
      : metadata(archive.metadata()), list_zip(archive.list_zip_), unread_(archive) {}

  /// Adds the arrays of an Archive to `items`. A saver that can copy their bytes has no need to.
  void read_archive() {
    const Archive archive = std::exchange(unread_, {});
    items.insert(items.end(), archive.begin(), archive.end());
  }

  void require_distinct_names(const char* operation) const {
    std::set<std::string_view> seen;
    for (const auto& [name, array] : items) {
      if (!seen.insert(name).second) {
        fail<ValueError>(operation, ": two arrays are named ", quote_name(name));
      }
    }
  }

  std::vector<NamedArray> items;
  Metadata metadata;
  std::function<ZipContents()> list_zip;  ///< It is set only for an Archive from `load_npz`.

 private:
  Archive unread_;
};

}  // namespace detail
}  // namespace ndfuse
