// An open safetensors file, whose tensors are either read one at a time or mapped into memory.
#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <ndfuse/io/common/archive.hpp>
#include <ndfuse/io/common/mapping.hpp>
#include <ndfuse/io/common/read_elements.hpp>
#include <ndfuse/io/file/input.hpp>
#include <ndfuse/io/safetensors/header.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

class SafetensorsFile {
 public:
  /// Parses the header and checks every tensor's size and offsets. It reads none of the tensors.
  /// `to_map` is null, or else is the input, as a file.
  static Archive open(SeekableSource& input, const InputFile* to_map) {
    const std::string& label = input.label();
    SafetensorsHeader header = SafetensorsHeaderReader::parse(read_header_text(input), label);
    const auto file = std::make_shared<SafetensorsFile>();
    file->label_ = label;
    file->data_start_ = input.position();
    file->entries_ = std::move(header.tensors);
    file->check_entries(input);
    if (to_map != nullptr) {
      file->mapping_ = map_file(*to_map);
    } else {
      file->input_ = input.share();
    }

    std::vector<std::string> names;
    for (const TensorEntry& entry : file->entries_) {
      names.push_back(entry.name);
    }
    const auto read_tensor = [file](std::size_t index) {
      return NamedArray(file->entries_[index].name, file->tensor(index));
    };
    return Access::make<Archive>(label, std::move(names), read_tensor, std::move(header.metadata));
  }

 private:
  static constexpr std::size_t length_bytes = 8;

  /// Reads the JSON text of the header, and leaves `input` at the first tensor.
  static std::string read_header_text(SeekableSource& input) {
    const std::string start = read_text(input, length_bytes + 1);
    const std::uint64_t length = little_endian_number(start.substr(0, length_bytes));
    // JSON allows white space before the object.
    const bool opens = start.find_first_of("{ \t\r\n", length_bytes) == length_bytes;
    if (!opens || length > safetensors_header_limit) {
      fail_to_recognise(input, opens, length);
    }
    input.seek(length_bytes);
    return read_header_bytes(input, length);
  }

  [[noreturn]] static void fail_to_recognise(SeekableSource& input, bool opens,
                                             std::uint64_t length) {
    const std::string& label = input.label();
    input.seek(0);
    const std::string start = read_text(input, 32);
    if (const char* const description = describe_file(start)) {
      fail<IoError>(label, " is not a safetensors file: ", description);
    }
    if (start.size() <= length_bytes) {
      fail<IoError>(label, " is truncated: it ends before its header");
    }
    if (start[length_bytes] != '{' && (!opens || looks_like_text(start))) {
      fail<IoError>(label, " is not a safetensors file: it has no JSON header");
    }
    fail<IoError>(label, " has a header of ", length, " bytes, above the limit of ",
                  safetensors_header_limit);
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

  // Sorts the tensors by their offsets, and checks that they cover the data with no gap or overlap.
  // `input` is at the data. A stream is read on to the end of the last tensor.
  void check_entries(SeekableSource& input) {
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
      const std::optional<DType> dtype = dtype_of_entry(entry);
      if (dtype && entry.shape.size() <= to_size(max_rank)) {
        const DDim shape = make_ddim(entry.shape);
        if (checked_bytes(shape, *dtype, label_of(entry)) != end - begin) {
          fail<IoError>(label_of(entry), " has ", end - begin, " bytes, which is not shape ", shape,
                        " of ", to_string(*dtype));
        }
      }
      if (const std::uint64_t found = input.available(end); found < end) {
        fail<IoError>(label_, " is truncated: the tensor ", quote_name(entry.name),
                      " ends at byte ", end, " of the data, which has ", found);
      }
      covered = end;
    }
    if (const std::uint64_t size = input.size() - data_start_; size != covered) {
      fail<IoError>(label_, " has ", size - covered, " bytes after its last tensor");
    }
  }

  [[nodiscard]] DArray tensor(std::size_t index) const {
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
    const std::uint64_t begin = data_start_ + entry.offsets[0];
    if (input_) {
      const std::unique_ptr<SeekableSource> source = input_->share();
      source->seek(begin);
      return read_array(*source, stored, shape);
    }
    const Buffer elements{mapping_.data + begin, mapping_.owner};
    if (why_not_mappable(stored, elements.data, product(shape)) == nullptr) {
      return host_array(*dtype, elements, shape, false);
    }
    MemorySource source(label_, {elements.data, mapping_.data + data_start_ + entry.offsets[1]});
    return read_array(source, stored, shape, false);
  }

  std::string label_;
  std::uint64_t data_start_ = 0;
  std::vector<TensorEntry> entries_;
  std::unique_ptr<const SeekableSource> input_;  // It is null if the file is mapped.
  Buffer mapping_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
