// Which Python arrays a parameter of a bound function accepts, and how its signature shows that.
#pragma once

#include <array>
#include <cstddef>
#include <string_view>
#include <type_traits>
#include <utility>

#include <ndfuse/dynamic/darray.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The text of a type in a signature, which is built at compile time.
struct SignatureText {
  constexpr void append(std::string_view text) {
    for (const char character : text) {
      characters[size++] = character;
    }
  }

  constexpr void append_number(index_t number) {
    if (number >= 10) {
      append_number(number / 10);
    }
    characters[size++] = static_cast<char>('0' + number % 10);
  }

  std::array<char, 160> characters{};
  std::size_t size = 0;
};

template <class A>
struct PythonParameter;

template <>
struct PythonParameter<DArray> {
  static constexpr bool is_written = false;

  static constexpr SignatureText text(bool /*is_result*/) {
    SignatureText name;
    name.append("ndarray");
    return name;
  }

  static bool accepts(const DArray& /*array*/) { return true; }
  static DArray convert(DArray array) { return array; }
};

// The components of Vec and Mat elements are the last axes.
template <class T, class D, class P>
struct PythonParameter<NDArray<T, D, P>> {
  static constexpr bool is_written = !std::is_const_v<T>;

  // It follows that of nanobind's own arrays, so that its stub generator understands it:
  // "ndarray[dtype=float32, shape=(*, 3), device='cpu', writable=True]".
  static constexpr SignatureText text(bool is_result) {
    SignatureText name;
    name.append("ndarray[dtype=");
    name.append(facts_of(dtype).name);
    if (D::static_rank != dynamic_rank || element_shape.rank() != 0) {
      append_shape(name);
    }
    name.append(std::same_as<P, Cpu> ? ", device='cpu'" : ", device='cuda'");
    if (is_written != is_result) {
      name.append(is_written ? ", writable=True" : ", writable=False");
    }
    name.append("]");
    return name;
  }

  static bool accepts(const DArray& array) {
    return array.dtype() == dtype && array.place().is_cuda() == std::same_as<P, Cuda> &&
           has_shape(array.shape()) && (!is_written || array.is_writable());
  }

  static NDArray<T, D, P> convert(const DArray& array) { return array.as<T, D, P>(); }

 private:
  using Element = std::remove_const_t<T>;
  static_assert(!UserStruct<Element>,
                "ndfuse: a struct element has no dtype; take its fields out with nd::map");

  static constexpr DType dtype = dtype_of<component_t<Element>>;
  static constexpr DDim element_shape = component_shape<Element>();

  static constexpr void append_shape(SignatureText& name) {
    constexpr bool has_any_rank = D::static_rank == dynamic_rank;
    constexpr int free_axes = has_any_rank ? 1 : D::static_rank;
    name.append(", shape=(");
    for (int axis = 0; axis < free_axes + element_shape.rank(); ++axis) {
      name.append(axis == 0 ? "" : ", ");
      if (axis < free_axes) {
        name.append(has_any_rank ? "..." : "*");
      } else {
        name.append_number(element_shape[axis - free_axes]);
      }
    }
    name.append(")");
  }

  static bool has_shape(const DDim& shape) {
    const int rank = shape.rank() - element_shape.rank();
    return rank >= 0 && (D::static_rank == dynamic_rank || rank == D::static_rank) &&
           slice_ddim(shape, rank, shape.rank()) == element_shape;
  }
};

// The text of A as a `Description`, which is the binding library's string for signatures.
template <template <std::size_t, class...> class Description, class A, bool IsResult = false>
constexpr auto describe_in_signature() {
  constexpr SignatureText text = PythonParameter<A>::text(IsResult);
  return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
    return Description<text.size>(text.characters[Index]...);
  }(std::make_index_sequence<text.size>{});
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
