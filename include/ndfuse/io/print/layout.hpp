// Which elements of an array are shown, and how their words are nested and wrapped, as in NumPy.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include <ndfuse/core/config.hpp>
#include <ndfuse/io/print/words.hpp>
#include <ndfuse/shape/dim_functions.hpp>

namespace ndfuse::detail {

inline constexpr std::size_t print_line_width = 75;
inline constexpr index_t print_size_limit = 1000;
inline constexpr index_t print_edge_items = 3;

/// The shape that is left once the middle of each long axis of a large array is dropped.
inline DDim shown_shape(DDim shape) {
  if (product(shape) > print_size_limit) {
    for (index_t& extent : shape) {
      extent = smaller(extent, 2 * print_edge_items);
    }
  }
  return shape;
}

class PrintLayout {
 public:
  /// `words` has one entry for each element of `shown_shape(shape)`, in row-major order. The
  /// shape has at least one axis and one element.
  static std::string arrange(const DDim& shape, Words words) {
    PrintLayout layout(shape, std::move(words));
    layout.append_block(0);
    return std::move(layout.text_);
  }

 private:
  PrintLayout(const DDim& shape, Words words)
      : shape_(shape), shown_(shown_shape(shape)), words_(std::move(words)) {}

  void append_block(int axis) {
    const bool innermost = axis == shape_.rank() - 1;
    text_ += '[';
    for (index_t index = 0; index < shown_[axis]; ++index) {
      if (index == print_edge_items && shown_[axis] < shape_[axis]) {
        separate(axis, 3);
        text_ += "...";
      }
      if (index > 0) {
        separate(axis, words_[next_word_].size());
      }
      if (innermost) {
        text_ += words_[next_word_++];
      } else {
        append_block(axis + 1);
      }
    }
    text_ += ']';
  }

  /// Goes to the next item along `axis`. In a row, that item is `width` columns wide.
  void separate(int axis, std::size_t width) {
    const auto rank = to_size(shape_.rank());
    const auto indent = to_size(axis) + 1;
    if (indent < rank) {
      start_line(rank - indent, indent);
    } else if (text_.size() - line_start_ + 1 + width + rank > print_line_width) {
      // Every line keeps a column free for each closing bracket.
      text_.erase(text_.find_last_not_of(' ') + 1);
      start_line(1, indent);
    } else {
      text_ += ' ';
    }
  }

  void start_line(std::size_t breaks, std::size_t indent) {
    text_.append(breaks, '\n');
    line_start_ = text_.size();
    text_.append(indent, ' ');
  }

  DDim shape_;
  DDim shown_;
  Words words_;
  std::size_t next_word_ = 0;
  std::string text_;
  std::size_t line_start_ = 0;
};

}  // namespace ndfuse::detail
