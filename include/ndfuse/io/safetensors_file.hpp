// The tensors of a safetensors file that is in memory.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ndfuse/io/archive.hpp>
#include <ndfuse/io/input.hpp>
#include <ndfuse/io/mapping.hpp>
#include <ndfuse/io/read_elements.hpp>
#include <ndfuse/io/safetensors_header.hpp>

namespace ndfuse::detail {

class SafetensorsFile {
 public:
  /// Checks the whole header against the data, of which it reads nothing.
  static Archive open(const std::string& label, const Buffer& bytes, std::uint64_t size) {
    const std::string_view whole(reinterpret_cast<const char*>(bytes.data), size);
    const std::string_view text = header_text(label, whole);
    SafetensorsHeader header = SafetensorsHeaderReader::parse(text, label);
    const std::size_t start = length_bytes + text.size();

    const auto file = std::make_shared<SafetensorsFile>();
    file->label_ = label;
    file->data_ = {bytes.data + start, bytes.owner};
    file->entries_ = std::move(header.tensors);
    file->check_entries(size - start);

    std::vector<std::string> names;
    for (const TensorEntry& entry : file->entries_) {
      names.push_back(entry.name);
    }
    return Access::make<Archive>(
        label, std::move(names), [file](std::size_t index) { return file->tensor(index); },
        std::move(header.metadata));
  }

 private:
  static constexpr std::size_t length_bytes = 8;

  static std::string_view header_text(const std::string& label, std::string_view whole) {
    const std::uint64_t length = little_endian_number(whole.substr(0, length_bytes));
    const bool too_long = length > safetensors_header_limit;
    if (whole.size() <= length_bytes || whole[length_bytes] != '{' || too_long) {
      if (const char* const seems = describe_file(whole)) {
        fail<IoError>(label, " is not a safetensors file: ", seems);
      }
      if (whole.size() <= length_bytes) {
        fail<IoError>(label, " is truncated: it ends before its header");
      }
      if (whole[length_bytes] != '{') {
        fail<IoError>(label, " is not a safetensors file: it has no JSON header");
      }
      fail<IoError>(label, " has a header of ", length, " bytes, above the limit of ",
                    safetensors_header_limit);
    }
    if (length > whole.size() - length_bytes) {
      fail<IoError>(label, " is truncated: it ends inside its header");
    }
    return whole.substr(length_bytes, static_cast<std::size_t>(length));
  }

  static std::optional<DType> dtype_of_entry(const TensorEntry& entry) {
    for (const auto& [name, dtype] : safetensors_dtypes) {
      if (name == entry.dtype) {
        return dtype;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string label_of(const TensorEntry& entry) const {
    return label_ + ": the tensor " + quote_name(entry.name);
  }

  // Sorts the tensors by their offsets, which must cover the data exactly.
  void check_entries(std::uint64_t size) {
    std::stable_sort(
        entries_.begin(), entries_.end(),
        [](const TensorEntry& a, const TensorEntry& b) { return a.offsets < b.offsets; });
    std::uint64_t covered = 0;
    for (const TensorEntry& entry : entries_) {
      const std::uint64_t begin = entry.offsets[0];
      const std::uint64_t end = entry.offsets[1];
      if (begin != covered || end < begin) {
        fail<IoError>(label_of(entry), " has data_offsets ", entry.offsets,
                      ", but must run on from ", covered, " with no gap or overlap");
      }
      if (end > size) {
        fail<IoError>(label_, " is truncated: the tensor ", quote_name(entry.name),
                      " ends at byte ", end, " of the data, which has ", size);
      }
      const std::optional<DType> dtype = dtype_of_entry(entry);
      if (dtype && entry.shape.size() <= to_size(max_rank)) {
        const DDim shape = make_ddim(entry.shape);
        if (checked_bytes(shape, *dtype, label_of(entry)) != end - begin) {
          fail<IoError>(label_of(entry), " has ", end - begin, " bytes, which is not shape ", shape,
                        " of ", to_string(*dtype));
        }
      }
      covered = end;
    }
    if (covered != size) {
      fail<IoError>(label_, " has ", size - covered, " bytes after its last tensor");
    }
  }

  DArray tensor(std::size_t index) {
    const TensorEntry& entry = entries_[index];
    const std::optional<DType> dtype = dtype_of_entry(entry);
    if (!dtype) {
      fail<TypeError>(label_of(entry), " holds ", quote_file_text(entry.dtype),
                      ", a dtype that ndfuse lacks");
    }
    if (entry.shape.size() > to_size(max_rank)) {
      fail<IoError>(label_of(entry), " has rank ", entry.shape.size(), ", above the limit of ",
                    max_rank);
    }
    const StoredType stored{*dtype, std::endian::little};
    const DDim shape = make_ddim(entry.shape);
    const Buffer elements{data_.data + entry.offsets[0], data_.owner};

    // A copy is kept, so that every call gives the same elements whether they are mapped or not.
    const std::scoped_lock lock(mutex_);
    if (const auto given = given_.find(index); given != given_.end()) {
      return given->second;
    }
    if (obstacle_to_mapping(stored, elements.data, product(shape)) == nullptr) {
      return given_[index] = host_array(*dtype, elements, shape, true);
    }
    MemorySource source(label_, {elements.data, data_.data + entry.offsets[1]});
    return given_[index] = read_array(source, stored, shape);
  }

  std::string label_;
  Buffer data_;
  std::vector<TensorEntry> entries_;
  std::mutex mutex_;
  std::map<std::size_t, DArray> given_;
};

}  // namespace ndfuse::detail
