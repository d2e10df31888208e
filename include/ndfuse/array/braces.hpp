// Values written in nested braces.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>

#include <ndfuse/core/promotion.hpp>
#include <ndfuse/shape/components.hpp>

namespace ndfuse::detail {

// A number, a compound element, or a list of these. It refers to the braces, so it lasts only for
// the full expression. The innermost lists of numbers are the components of a Vec or a Mat.
template <class T>
class Braces {
 public:
  Braces() = default;
  Braces(std::initializer_list<Braces> items) : items_(items) {}

  template <Scalar S>
    requires(!UserStruct<T>)
  Braces(S value) : form_(Form::number) {
    const auto number = convert_scalar<component_t<T>>("NDArray", value);
    std::memcpy(bytes_, &number, sizeof number);
  }

  template <Compound Value>
    requires(Compound<T> && std::convertible_to<Value, T>)
  Braces(const Value& value) : form_(Form::element) {
    const T element = value;
    std::memcpy(bytes_, &element, sizeof element);
  }

  // The shape of the array, without the axes of components. Throws ShapeError for ragged braces.
  [[nodiscard]] DDim shape() const {
    DDim extents;
    const Braces* first = this;
    while (first != nullptr && first->form_ == Form::list) {
      extents.push_back(first->items_.size());
      first = first->items_.size() == 0 ? nullptr : first->items_.begin();
    }
    if (first == nullptr || first->form_ == Form::element) {
      extents = shape_of_components<T>(extents);
    }
    check(extents, 0);
    return shape_of_elements("NDArray", extents, component_shape<T>());
  }

  // Writes the values in order, and returns the end of them.
  std::byte* write(std::byte* out) const {
    if (form_ != Form::list) {
      const std::size_t size = form_ == Form::number ? sizeof(component_t<T>) : sizeof(T);
      std::memcpy(out, bytes_, size);
      out += size;
    }
    for (const Braces& item : items_) {
      out = item.write(out);
    }
    return out;
  }

 private:
  enum class Form : std::uint8_t { list, number, element };

  void check(const DDim& extents, int depth) const {
    const DDim wanted = slice_ddim(extents, depth, extents.rank());
    const bool fits = form_ == Form::list
                          ? wanted.rank() > 0 && items_.size() == to_size(wanted[0])
                          : wanted == (form_ == Form::number ? DDim{} : component_shape<T>());
    if (!fits) {
      const char* const leaf = form_ == Form::number ? "a number" : "an element";
      const std::string found =
          form_ == Form::list ? concatenate_text("a list of ", items_.size()) : leaf;
      fail<ShapeError>("NDArray: the braces are ragged: they begin as shape ", extents,
                       ", and then have ", found, " at depth ", depth);
    }
    for (const Braces& item : items_) {
      item.check(extents, depth + 1);
    }
  }

  std::initializer_list<Braces> items_;
  std::byte bytes_[sizeof(T)] = {};
  Form form_ = Form::list;
};

}  // namespace ndfuse::detail
