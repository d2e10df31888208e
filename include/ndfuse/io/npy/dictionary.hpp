// Parses the text of a .npy header: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
#pragma once

#include <charconv>
#include <cstddef>
#include <string>
#include <string_view>
#include <system_error>

#include <ndfuse/core/config.hpp>
#include <ndfuse/core/error.hpp>
#include <ndfuse/core/integers.hpp>
#include <ndfuse/io/common/stored_type.hpp>
#include <ndfuse/io/npy/descriptor.hpp>
#include <ndfuse/shape/dim_functions.hpp>

namespace ndfuse::detail {

struct NpyHeader {
  StoredType type;
  bool fortran_order = false;
  DDim shape;
};

/// Accepts only the three keys of the format, each with a value of its own form. It is no general
/// parser of Python, so it never recurses and never evaluates anything.
class NpyDictionaryParser {
 public:
  /// Both arguments must outlive the parser. Errors begin with `label`.
  NpyDictionaryParser(std::string_view text, const std::string& label)
      : rest_(text), label_(&label) {}

  NpyHeader parse() {
    NpyHeader header;
    bool has_type = false;
    bool has_order = false;
    bool has_shape = false;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = parse_string();
      expect(":");
      if (key == "descr" && !has_type) {
        header.type = parse_type();
        has_type = true;
      } else if (key == "fortran_order" && !has_order) {
        header.fortran_order = parse_bool();
        has_order = true;
      } else if (key == "shape" && !has_shape) {
        header.shape = parse_shape();
        has_shape = true;
      } else {
        fail_header("the key " + quote_file_text(key) + " is unknown or repeated");
      }
      if (!accept(",")) {
        expect("}");
        break;
      }
    }
    skip_spaces();
    if (!rest_.empty()) {
      fail_expecting("nothing more");
    }
    require_key(has_type, "descr");
    require_key(has_order, "fortran_order");
    require_key(has_shape, "shape");
    return header;
  }

 private:
  [[noreturn]] void fail_header(const std::string& problem) const {
    fail<IoError>(*label_, " has a malformed header: ", problem);
  }

  [[noreturn]] void fail_expecting(const std::string& expected) const {
    fail_header("expected " + expected + " at " +
                (rest_.empty() ? "its end" : quote_file_text(rest_)));
  }

  void require_key(bool present, std::string_view key) const {
    if (!present) {
      fail_header("the key " + quote_file_text(key) + " is missing");
    }
  }

  void skip_spaces() {
    rest_.remove_prefix(smaller(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_spaces();
    if (!rest_.starts_with(token)) {
      return false;
    }
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) {
      fail_expecting(quote_file_text(token));
    }
  }

  std::string_view parse_string() {
    skip_spaces();
    if (rest_.starts_with("u'") || rest_.starts_with("u\"")) {
      rest_.remove_prefix(1);  // Python 2 marks Unicode strings.
    }
    const bool opens = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t close = opens ? rest_.find(rest_.front(), 1) : std::string_view::npos;
    if (close == std::string_view::npos) {
      fail_expecting("a quoted string");
    }
    const std::string_view text = rest_.substr(1, close - 1);
    rest_.remove_prefix(close + 1);
    return text;
  }

  bool parse_bool() {
    if (accept("True")) {
      return true;
    }
    if (!accept("False")) {
      fail_expecting("True or False");
    }
    return false;
  }

  StoredType parse_type() {
    if (accept("[") || accept("(")) {
      fail<IoError>(*label_,
                    " holds records of a structured dtype; save each field as its own array");
    }
    return parse_npy_descriptor(parse_string(), *label_);
  }

  index_t parse_extent() {
    skip_spaces();
    index_t extent = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), extent);
    if (error != std::errc{} || extent < 0) {
      fail_expecting("an extent from 0 to 2^63 - 1");
    }
    rest_.remove_prefix(to_size(end - rest_.data()));
    accept("L");  // Python 2 marks long integers.
    return extent;
  }

  DDim parse_shape() {
    DDim shape;
    index_t rank = 0;
    expect("(");
    while (!accept(")")) {
      const index_t extent = parse_extent();
      if (++rank <= max_rank) {
        shape.push_back(extent);
      }
      if (!accept(",")) {
        expect(")");
        break;
      }
    }
    if (rank > max_rank) {
      fail<IoError>(*label_, " has rank ", rank, ", above the limit of ", max_rank);
    }
    return shape;
  }

  std::string_view rest_;
  const std::string* label_;
};

}  // namespace ndfuse::detail
