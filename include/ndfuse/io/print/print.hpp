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

/// The printer of `operator<<`, which obeys the stream's flags.
struct StreamPrinter {
  template <class T>
  void print(const PrintedArray& array) const {
    if constexpr (UserStruct<T>) {
      print_elements(stream, ShownElements(array), StructFormat<T>(stream), 0);
    } else {
      print_numbers<dtype_of<T>>(stream, array);
    }
  }

  std::ostream& stream;
};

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
template <class P, class A, class Printer>
void print_array(const A& array, index_t element_bytes, const Printer& printer,
                 void (Printer::*print)(const PrintedArray&) const) {
  const DDim shape = array.shape();
  if constexpr (std::same_as<P, Cpu>) {
    (printer.*print)({array.data(), element_bytes, shape, shape, array.strides()});
  } else {
    const DDim shown = shown_shape(shape);
    Buffer copy;
    if (array.size() != 0) {
      copy = allocate_host(product(shown) * element_bytes);
      gather_shown(array, element_bytes, shown != shape, copy.data);
    }
    (printer.*print)({copy.data, element_bytes, shape, shown, contiguous_strides(shown)});
  }
}

/// Brings the shown elements of an array, a formula, a Vec or a Mat to the host, and gives them to
/// `printer.print<T>`, where T is their type. The components of a Vec or a Mat are the last axes.
template <class Printer, class X>
void print_with(const Printer& printer, const X& value) {
  if constexpr (VecOrMat<X>) {
    detail::print_with(printer, ndfuse::wrap(&value, Dim<0>{}));
  } else if constexpr (std::same_as<X, DArray>) {
    const auto print = with_element_type(value.dtype(), [&]<class T>() {
      void (Printer::* const function)(const PrintedArray&) const = &Printer::template print<T>;
      return function;
    });
    with_place("print", value.place(), [&]<class P>(const P& /*place*/) {
      print_array<P>(value, itemsize(value.dtype()), printer, print);
    });
  } else if constexpr (VecOrMat<value_of<X>>) {
    detail::print_with(printer, ndfuse::as_scalars(value));
  } else {
    print_array<place_of<X>>(evaluate_for_reading(value), sizeof(value_of<X>), printer,
                             &Printer::template print<value_of<X>>);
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
  detail::print_with(detail::StreamPrinter{stream}, expression);
  return stream;
}

/// A Vec or a Mat prints as an array of its components.
template <detail::VecOrMat X>
std::ostream& operator<<(std::ostream& stream, const X& value) {
  detail::print_with(detail::StreamPrinter{stream}, value);
  return stream;
}

template <std::same_as<DArray> Dynamic>
std::ostream& operator<<(std::ostream& stream, const Dynamic& array) {
  detail::print_with(detail::StreamPrinter{stream}, array);
  return stream;
}

}  // namespace ndfuse::inline NDFUSE_BUILD
