// Parses and writes the JSON header of a safetensors file.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include <ndfuse/io/common/archive.hpp>
#include <ndfuse/io/common/stored_type.hpp>

namespace ndfuse::detail {

/// The format itself sets this limit on the header's size in bytes.
inline constexpr std::uint64_t safetensors_header_limit = 100'000'000;

/// The format nests 3 levels deep. More are allowed for extra fields from other writers, which we
/// skip.
inline constexpr int safetensors_nesting_limit = 32;

inline constexpr std::string_view safetensors_metadata_key = "__metadata__";

inline constexpr auto safetensors_dtypes = std::to_array<std::pair<std::string_view, DType>>({
    {"BOOL", DType::bool_},
    {"I8", DType::int8},
    {"I16", DType::int16},
    {"I32", DType::int32},
    {"I64", DType::int64},
    {"U8", DType::uint8},
    {"U16", DType::uint16},
    {"U32", DType::uint32},
    {"U64", DType::uint64},
    {"F16", DType::float16},
    {"BF16", DType::bfloat16},
    {"F32", DType::float32},
    {"F64", DType::float64},
    {"C64", DType::complex64},
});

/// A tensor as the header gives it. Its dtype and rank may be ones that ndfuse lacks.
struct TensorEntry {
  std::string name;
  std::string dtype;
  std::vector<std::uint64_t> shape;
  std::vector<std::uint64_t> offsets;
};

struct SafetensorsHeader {
  std::vector<TensorEntry> tensors;
  Metadata metadata;
};

/// Builds the header from the JSON parser's SAX events, and throws an IoError at the first one that
/// is out of place. Parsing to a JSON document instead would hide a repeated key, and would take
/// many times the header's size in memory.
class SafetensorsHeaderReader final : public nlohmann::json_sax<nlohmann::json> {
 public:
  /// Errors begin with `label`. Each tensor of the result has all its fields, and two offsets.
  static SafetensorsHeader parse(std::string_view text, const std::string& label) {
    SafetensorsHeaderReader reader(label);
    // The parser would take a NUL for the end of the text, and accept whatever follows it.
    if (const std::size_t nul = text.find('\0'); nul != std::string_view::npos) {
      reader.fail_header(concatenate_text("it has a NUL at byte ", nul + 1));
    }
    nlohmann::json::sax_parse(text, &reader);
    return std::move(reader.header_);
  }

  bool null() override { return (depth_ == 1 && in_metadata_) || unknown_value(); }
  bool boolean(bool /*value*/) override { return unknown_value(); }
  bool number_integer(number_integer_t /*value*/) override { return unknown_value(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override {
    return unknown_value();
  }
  bool binary(binary_t& /*value*/) override { return unknown_value(); }

  bool number_unsigned(number_unsigned_t value) override {
    if (numbers_ == nullptr) {
      return unknown_value();
    }
    numbers_->push_back(value);
    return true;
  }

  bool string(string_t& value) override {
    if (depth_ == 2 && in_metadata_) {
      header_.metadata.emplace(field_, std::move(value));
    } else if (depth_ == 2 && field_ == "dtype") {
      tensor().dtype = std::move(value);
    } else {
      unknown_value();
    }
    return true;
  }

  bool key(string_t& name) override {
    if (depth_ == 1) {
      fields_.clear();
      in_metadata_ = name == safetensors_metadata_key;
      if (in_metadata_) {
        require_new(!std::exchange(has_metadata_, true), name);
      } else {
        header_.tensors.emplace_back().name = std::move(name);
      }
    } else if (depth_ == 2) {
      field_ = std::move(name);
      require_new(fields_.insert(field_).second, field_);
    }
    return true;
  }

  bool start_object(std::size_t /*size*/) override {
    return (depth_ < 2 || unknown_value()) && enter();
  }

  bool end_object() override {
    if (--depth_ == 1 && !in_metadata_) {
      TensorEntry& entry = tensor();
      // An extent beyond index_t is refused later, as any other that is too large.
      for (std::uint64_t& extent : entry.shape) {
        extent = static_cast<std::uint64_t>(saturated_index(extent));
      }
      if (!fields_.contains("dtype") || !fields_.contains("shape") || entry.offsets.size() != 2) {
        fail_header("the tensor " + quote_name(entry.name) +
                    " needs a dtype, a shape and two data_offsets");
      }
    }
    return true;
  }

  bool start_array(std::size_t /*size*/) override {
    if (depth_ == 2 && !in_metadata_ && is_list_field()) {
      numbers_ = field_ == "shape" ? &tensor().shape : &tensor().offsets;
    } else {
      unknown_value();
    }
    return enter();
  }

  bool end_array() override {
    numbers_ = nullptr;
    --depth_;
    return true;
  }

  bool parse_error(std::size_t position, const std::string& token,
                   const nlohmann::json::exception& /*error*/) override {
    fail_header(concatenate_text("it is not JSON in UTF-8 at byte ", position, ", near ",
                                 quote_file_text(token)));
  }

 private:
  explicit SafetensorsHeaderReader(std::string label) : label_(std::move(label)) {}

  [[noreturn]] void fail_header(const std::string& problem) const {
    fail<IoError>(label_, " has a malformed header: ", problem);
  }

  TensorEntry& tensor() { return header_.tensors.back(); }
  [[nodiscard]] bool is_list_field() const { return field_ == "shape" || field_ == "data_offsets"; }

  void require_new(bool is_new, const std::string& name) const {
    if (!is_new) {
      fail_header("the key " + quote_name(name) + " is repeated");
    }
  }

  bool enter() {
    if (++depth_ > safetensors_nesting_limit) {
      fail<IoError>(label_, " has a header nested beyond the limit of ", safetensors_nesting_limit);
    }
    return true;
  }

  // Handles a value that the format has no use for. It is ignored within an unknown field of a
  // tensor, and is an error anywhere else.
  bool unknown_value() {
    if (depth_ == 0) {
      fail_header("it is not a JSON object");
    }
    if (in_metadata_) {
      fail_header("__metadata__ must map strings to strings");
    }
    const auto where = [&] { return "the tensor " + quote_name(tensor().name); };
    if (depth_ == 1) {
      fail_header(where() + " is not a JSON object");
    }
    if (field_ == "dtype") {
      fail_header("the dtype of " + where() + " is not a string");
    }
    if (is_list_field()) {
      fail_header("the " + field_ + " of " + where() + " is not a list of integers from 0 up");
    }
    return true;
  }

  std::string label_;
  SafetensorsHeader header_;
  std::set<std::string> fields_;  // The keys seen in the current tensor or the metadata.
  std::string field_;
  std::vector<std::uint64_t>* numbers_ = nullptr;  // The list that is being read.
  int depth_ = 0;
  bool in_metadata_ = false;
  bool has_metadata_ = false;
};

/// The JSON library reports bad UTF-8 only by an exception. But it can also drop or replace the bad
/// bytes, and those two results agree only if there are none.
inline void require_utf8(const std::string& text) {
  using Handler = nlohmann::json::error_handler_t;
  const nlohmann::json value = text;
  if (value.dump(-1, ' ', false, Handler::ignore) != value.dump(-1, ' ', false, Handler::replace)) {
    fail<ValueError>("save_safetensors: names and metadata must be UTF-8, and ", quote_name(text),
                     " is not");
  }
}

/// Returns the header for arrays that will be written in this order. It is padded with spaces so
/// that the data after it is aligned.
inline std::string format_safetensors_header(const std::vector<NamedArray>& arrays,
                                             const Metadata& metadata) {
  nlohmann::json header = nlohmann::json::object();
  for (const auto& [key, value] : metadata) {
    require_utf8(key);
    require_utf8(value);
    header[std::string(safetensors_metadata_key)][key] = value;
  }
  index_t offset = 0;
  for (const auto& [name, array] : arrays) {
    const DType dtype = array.dtype();
    const auto known = std::find_if(safetensors_dtypes.begin(), safetensors_dtypes.end(),
                                    [&](const auto& entry) { return entry.second == dtype; });
    if (known == safetensors_dtypes.end()) {
      fail<TypeError>("save_safetensors: ", quote_name(name), " holds ", to_string(dtype),
                      ", which the format lacks; convert it to complex64");
    }
    if (name == safetensors_metadata_key) {
      fail<ValueError>("save_safetensors: the format reserves the name ", quote_name(name));
    }
    require_utf8(name);
    const index_t begin = std::exchange(offset, offset + array.size() * itemsize(dtype));
    header[name] = {{"dtype", known->first},
                    {"shape", vectorize(array.shape())},
                    {"data_offsets", {begin, offset}}};
  }
  std::string text = header.dump();
  text.resize(to_size(round_up(std::ssize(text), 8)), ' ');
  if (text.size() > safetensors_header_limit) {
    fail<ValueError>("save_safetensors: the header would take ", text.size(),
                     " bytes, above the limit of ", safetensors_header_limit);
  }
  return little_endian_bytes(text.size(), 8) + text;
}

}  // namespace ndfuse::detail
