// New arrays of a given shape.
//
// A shape is braces, a Dim or one integer, for a static rank; or a DDim or a range of integers, for
// a dynamic one. The place comes last and defaults to Cpu.
#pragma once

#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <utility>

#include <ndfuse/array/ndarray.hpp>
#include <ndfuse/core/memory/zeroed.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class T, class Default>
using given_or_t = std::conditional_t<std::is_void_v<T>, Default, T>;

template <class T>
bool has_only_zero_bytes(const T& value) {
  const std::array<std::byte, sizeof(T)> zeros{};
  return std::memcmp(static_cast<const void*>(&value), zeros.data(), sizeof(T)) == 0;
}

template <class T, class D, class S, class P>
NDArray<T, D, P> filled(const char* operation, const D& shape, S value, const P& place) {
  const auto element = [&] {
    if constexpr (Scalar<S> && !UserStruct<T>) {
      return convert_scalar<component_t<T>>(operation, value);
    } else {
      return value;
    }
  }();
  if constexpr (std::same_as<P, Cpu> && !std::is_void_v<T>) {
    const index_t bytes = bytes_of_array<T>(operation, shape);
    if (bytes >= fewest_zeroed_bytes && has_only_zero_bytes(element)) {
      Buffer buffer = allocate_zeroed(bytes);
      return Access::make<NDArray<T, D, P>>(reinterpret_cast<T*>(buffer.data),
                                            std::move(buffer.owner), shape,
                                            contiguous_strides(shape), place);
    }
    // The C library clears memory that is beyond the first cache quicker than a loop of stores.
    if (bytes >= (index_t{1} << 16) && has_only_zero_bytes(element)) {
      auto array = allocate_array<T>(operation, shape, place);
      std::memset(static_cast<void*>(array.data()), 0, to_size(bytes));
      return array;
    }
  }
  auto array = allocate_array<T>(operation, shape, place);
  assign_to(operation, array, element);
  return array;
}

// The value that fills an array of T with zeros. For a struct, every byte of it is zero.
template <class T>
auto zero_for() {
  if constexpr (UserStruct<T>) {
    return std::bit_cast<T>(std::array<std::byte, sizeof(T)>{});
  } else {
    return 0;
  }
}

template <class S>
concept FillValue = Scalar<S> || Compound<S>;

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

namespace ndfuse::inline NDFUSE_BUILD {

/// Uninitialised elements: `nd::empty<float>({2, 3})`.
template <class T = void, detail::ShapeLike Shape = Dim<0>, detail::Place P = Cpu>
[[nodiscard]] auto empty(const Shape& shape, const P& place = {}) {
  return detail::allocate_array<T>("empty", detail::to_shape(shape), place);
}

template <class T = void, std::size_t N, detail::Place P = Cpu>
[[nodiscard]] NDArray<T, Dim<N>, P> empty(const detail::Extent (&shape)[N], const P& place = {}) {
  return ndfuse::empty<T>(detail::to_dim(shape), place);
}

/// One value throughout: `nd::full<float>({2, 3}, 1.5)`. Without `T`, the value's own type.
template <class T = void, detail::ShapeLike Shape = Dim<0>, detail::FillValue S,
          detail::Place P = Cpu>
[[nodiscard]] auto full(const Shape& shape, S value, const P& place = {}) {
  return detail::filled<detail::given_or_t<T, S>>("full", detail::to_shape(shape), value, place);
}

template <class T = void, std::size_t N, detail::FillValue S, detail::Place P = Cpu>
[[nodiscard]] auto full(const detail::Extent (&shape)[N], S value, const P& place = {}) {
  return ndfuse::full<T>(detail::to_dim(shape), value, place);
}

template <class T = void, detail::ShapeLike Shape = Dim<0>, detail::Place P = Cpu>
[[nodiscard]] auto zeros(const Shape& shape, const P& place = {}) {
  return detail::filled<T>("zeros", detail::to_shape(shape), detail::zero_for<T>(), place);
}

template <class T = void, std::size_t N, detail::Place P = Cpu>
[[nodiscard]] NDArray<T, Dim<N>, P> zeros(const detail::Extent (&shape)[N], const P& place = {}) {
  return ndfuse::zeros<T>(detail::to_dim(shape), place);
}

template <class T = void, detail::ShapeLike Shape = Dim<0>, detail::Place P = Cpu>
[[nodiscard]] auto ones(const Shape& shape, const P& place = {}) {
  return detail::filled<T>("ones", detail::to_shape(shape), 1, place);
}

template <class T = void, std::size_t N, detail::Place P = Cpu>
[[nodiscard]] NDArray<T, Dim<N>, P> ones(const detail::Extent (&shape)[N], const P& place = {}) {
  return ndfuse::ones<T>(detail::to_dim(shape), place);
}

/// The `*_like` forms take the shape and the place of an array or an expression, and its element
/// type unless one is given: `nd::zeros_like<double>(x)`.
template <class T = void, Expression E>
[[nodiscard]] auto empty_like(const E& model) {
  return ndfuse::empty<detail::given_or_t<T, detail::value_of<E>>>(model.shape(), model.place());
}

template <class T = void, Expression E, detail::FillValue S>
[[nodiscard]] auto full_like(const E& model, S value) {
  using Element = detail::given_or_t<T, detail::value_of<E>>;
  return detail::filled<Element>("full_like", model.shape(), value, model.place());
}

template <class T = void, Expression E>
[[nodiscard]] auto zeros_like(const E& model) {
  return ndfuse::full_like<T>(model,
                              detail::zero_for<detail::given_or_t<T, detail::value_of<E>>>());
}

template <class T = void, Expression E>
[[nodiscard]] auto ones_like(const E& model) {
  return ndfuse::full_like<T>(model, 1);
}

/// Ones on one diagonal and zeros elsewhere. A positive offset is above the main diagonal.
template <class T = void, detail::Place P = Cpu>
[[nodiscard]] NDArray<T, Dim<2>, P> eye(detail::Extent rows, detail::Extent columns,
                                        detail::Extent offset, const P& place = {}) {
  detail::require_numbers<T>();
  auto matrix = detail::filled<T>("eye", Dim<2>(rows.value, columns.value), 0, place);
  detail::view_of<Dim<1>>(matrix, detail::diagonal_of(detail::layout_of(matrix), offset.value))
      .fill(1);
  return matrix;
}

template <class T = void, detail::Place P = Cpu>
[[nodiscard]] NDArray<T, Dim<2>, P> eye(detail::Extent rows, detail::Extent columns,
                                        const P& place = {}) {
  return ndfuse::eye<T>(rows, columns, 0, place);
}

template <class T = void, detail::Place P = Cpu>
[[nodiscard]] NDArray<T, Dim<2>, P> eye(detail::Extent size, const P& place = {}) {
  return ndfuse::eye<T>(size, size, place);
}

}  // namespace ndfuse::inline NDFUSE_BUILD
