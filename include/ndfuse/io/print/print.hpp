// Printing of arrays and expressions, in the text that NumPy's `str` gives.
#pragma once

#include <cstddef>
#include <cstring>
#include <ostream>
#include <sstream>
#include <string>

#include <ndfuse/array/components.hpp>
#include <ndfuse/array/eval.hpp>
#include <ndfuse/array/ndarray.hpp>
#include <ndfuse/array/wrap.hpp>
#include <ndfuse/core/config.hpp>
#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/io/print/printer.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// Writes a struct with its own `operator<<`, under the flags of the stream that it is printed to.
template <UserStruct T>
class StructFormat final : public ElementFormat {
  static_assert(
      requires(std::ostream& stream, const T& value) { stream << value; },
      "ndfuse: to print an array of structs, give the struct an operator<<");

 public:
  explicit StructFormat(const std::ostream& model) : model_(model) {}

  void append(std::string& text, const std::byte* element) const override {
    std::ostringstream word;
    word.copyfmt(model_);
    word.width(0);
    word << *reinterpret_cast<const T*>(element);
    text += word.str();
  }

 private:
  const std::ostream& model_;
};

template <UserStruct T>
void print_structs(std::ostream& stream, const PrintedArray& array) {
  print_elements(stream, ShownElements(array), StructFormat<T>(stream), 0);
}

using Printer = void (*)(std::ostream& stream, const PrintedArray& array);

template <class T>
constexpr Printer printer_for() {
  if constexpr (UserStruct<T>) {
    return &print_structs<T>;
  } else {
    return &print_numbers<dtype_of<T>>;
  }
}

/// Copies the elements of a device's array that are shown, and no others, to `next` on the host.
/// Returns the end of the copies.
template <class A>
std::byte* gather_shown(const A& array, index_t element_bytes, bool summarise, std::byte* next) {
  const DDim shape = array.shape();
  bool has_long_axis = false;
  for (const index_t extent : shape) {
    has_long_axis = has_long_axis || extent > 2 * print_edge_items;
  }
  if (!summarise || !has_long_axis) {
    const std::size_t bytes = to_size(array.size() * element_bytes);
    std::memcpy(next, array.to(Cpu{}).data(), bytes);
    return next + bytes;
  }
  if (shape[0] > 2 * print_edge_items) {
    next = gather_shown(array.slice(range(0, print_edge_items)), element_bytes, true, next);
    return gather_shown(array.slice(range(-print_edge_items, none)), element_bytes, true, next);
  }
  for (index_t row = 0; row < shape[0]; ++row) {
    next = gather_shown(array.slice(row), element_bytes, true, next);
  }
  return next;
}

/// A is a DArray or an NDArray of run-time rank, and P is its place.
template <class P, class A>
void print_array(std::ostream& stream, const A& array, index_t element_bytes, Printer print) {
  const DDim shape = array.shape();
  if constexpr (std::same_as<P, Cpu>) {
    print(stream, {array.data(), element_bytes, shape, shape, array.strides()});
  } else {
    const DDim shown = shown_shape(shape);
    Buffer copy;
    if (array.size() != 0) {
      copy = allocate_host(product(shown) * element_bytes);
      gather_shown(array, element_bytes, shown != shape, copy.data);
    }
    print(stream, {copy.data, element_bytes, shape, shown, contiguous_strides(shown)});
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

namespace ndfuse::inline NDFUSE_BUILD {

/// Prints an array, or the result of an expression, as NumPy's `print` does and in any locale.
/// Floats obey the stream's precision, `std::fixed` and `std::scientific`.
/// Past 1,000 elements, only the first and last three along each axis are read and shown.
///
///     std::cout << std::setprecision(3) << nd::arange<float>(3) / 3;  // [0.    0.333 0.667]
template <Expression E>
std::ostream& operator<<(std::ostream& stream, const E& expression) {
  using T = detail::value_of<E>;
  if constexpr (detail::VecOrMat<T>) {
    stream << ndfuse::as_scalars(expression);
  } else {
    detail::print_array<detail::place_of<E>>(stream, detail::evaluate_for_reading(expression),
                                             sizeof(T), detail::printer_for<T>());
  }
  return stream;
}

/// A Vec or a Mat prints as an array of its components.
template <detail::VecOrMat X>
std::ostream& operator<<(std::ostream& stream, const X& value) {
  return stream << ndfuse::wrap(&value, Dim<0>{});
}

template <std::same_as<DArray> Dynamic>
std::ostream& operator<<(std::ostream& stream, const Dynamic& array) {
  const detail::Printer print =
      detail::with_element_type(array.dtype(), [&]<class T>() { return detail::printer_for<T>(); });
  detail::with_place("print", array.place(), [&]<class P>(const P& /*place*/) {
    detail::print_array<P>(stream, array, itemsize(array.dtype()), print);
  });
  return stream;
}

}  // namespace ndfuse::inline NDFUSE_BUILD
