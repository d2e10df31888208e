// Values written in nested braces.
#pragma once

#include <initializer_list>

#include <ndfuse/core/promotion.hpp>
#include <ndfuse/layout/dim.hpp>

namespace ndfuse::detail {

// A number or a list of these. It refers to the braces, so it lasts only for the full expression.
template <class T>
class Braces {
 public:
  Braces() = default;
  Braces(std::initializer_list<Braces> items) : items_(items) {}

  template <Scalar S>
  Braces(S value) : value_(convert_scalar<T>("NDArray", value)), is_number_(true) {}

  // Throws ShapeError if the braces are ragged.
  [[nodiscard]] DDim shape() const {
    DDim extents;
    for (const Braces* first = this; first != nullptr && !first->is_number_;) {
      extents.push_back(first->items_.size());
      first = first->items_.size() == 0 ? nullptr : first->items_.begin();
    }
    check(extents, 0);
    return extents;
  }

  // Writes the numbers in order, and returns the end of them.
  T* write(T* out) const {
    if (is_number_) {
      *out++ = value_;
    }
    for (const Braces& item : items_) {
      out = item.write(out);
    }
    return out;
  }

 private:
  void check(const DDim& extents, int depth) const {
    const bool wants_number = depth == extents.rank();
    if (is_number_ != wants_number || (!is_number_ && items_.size() != to_size(extents[depth]))) {
      const std::string found =
          is_number_ ? "a number" : concatenate_text("a list of ", items_.size());
      fail<ShapeError>("NDArray: the braces are ragged: they begin as shape ", extents,
                       ", and then have ", found, " at depth ", depth);
    }
    for (const Braces& item : items_) {
      item.check(extents, depth + 1);
    }
  }

  std::initializer_list<Braces> items_;
  T value_{};
  bool is_number_ = false;
};

}  // namespace ndfuse::detail
