// A user's kernel at each index of a shape. What for_each.hpp says of kernels holds here too.
#pragma once

#include <cstddef>
#include <type_traits>
#include <utility>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/functors/user_function.hpp>
#include <ndfuse/ops/custom/for_each.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Gives a function of several integers the form of a function of one index.
template <class Function>
struct WithCoordinates {
  Function function;

  template <int N>
  NDFUSE_FN void operator()(const Dim<N>& index) const {
    call(index, std::make_index_sequence<to_size(N)>{});
  }

  template <class D, std::size_t... Axis>
  NDFUSE_FN void call([[maybe_unused]] const D& index,
                      std::index_sequence<Axis...> /*axes*/) const {
    function(index[Axis]...);
  }
};

// How many integers the function takes, or -1.
template <class Function, class... Integers>
constexpr int count_coordinates() {
  if constexpr (std::is_invocable_v<const Function&, Integers...>) {
    return sizeof...(Integers);
  } else if constexpr (sizeof...(Integers) < max_rank) {
    return count_coordinates<Function, index_t, Integers...>();
  } else {
    return -1;
  }
}

// The one index of rank 0, as that of a shape with an axis.
template <class D, class Function>
struct AtRankZero {
  Function function;

  NDFUSE_FN void operator()(const Dim<1>& /*index*/) const { function(D{}); }
};

template <class Order, class D, class Function, class P>
void run_over_indices(Order order, const D& shape, const Function& function, const P& place) {
  using Held = math::function_on_t<P, Function>;
  if constexpr (!std::is_invocable_v<const Function&, const D&>) {
    constexpr int rank = count_coordinates<Function>();
    static_assert(rank >= 0 && (D::static_rank == rank || D::static_rank == dynamic_rank),
                  "ndfuse: the kernel of for_each_index takes an nd::index_t for each axis, or one "
                  "index of the shape's type, and is not mutable if it runs in parallel");
    if (shape.rank() != rank) {
      fail<ShapeError>("for_each_index: the kernel takes ", rank, " indices, and shape ", shape,
                       " has ", shape.rank(), " axes");
    }
    run_over_indices(order, Dim<rank>(shape), WithCoordinates<Held>{function}, place);
  } else {
    if constexpr (D::static_rank <= 0) {
      if (shape.rank() == 0) {
        Backend<P>::for_each_index(order, Dim<1>(1), AtRankZero<D, Held>{function}, place);
      }
    }
    if constexpr (D::static_rank != 0) {
      if (shape.rank() != 0 && product(shape) != 0) {
        Backend<P>::for_each_index(order, shape, function, place);
      }
    }
  }
}

template <class Wanted, class D, class P, class Function>
void for_each_index_of(const D& shape, const P& place, Function function) {
  check_shape("for_each_index", shape);
  using Order = order_on_t<P, Wanted>;
  run_over_indices(Order{}, shape, kernel_t<Order, Function>{std::move(function)}, place);
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// Calls the function with each index of a shape, as an `nd::index_t` for each axis or as one
/// `Dim`. On Cpu the calls run one after another, in row-major order. On Cuda they are always
/// parallel, and the accessors that the function captures must be of the place's stream.
template <detail::ShapeLike Shape = Dim<0>, detail::Place P, class Function>
void for_each_index(const Shape& shape, const P& place, Function function) {
  detail::for_each_index_of<detail::InOrder>(detail::to_shape(shape), place, std::move(function));
}

template <std::size_t N, detail::Place P, class Function>
void for_each_index(const detail::Extent (&shape)[N], const P& place, Function function) {
  ndfuse::for_each_index(detail::to_dim(shape), place, std::move(function));
}

/// The same on threads, for calls of which none reads or writes what another writes.
///
///     nd::for_each_index(nd::parallel, a.shape(), a.place(),
///                        [=] NDFUSE_FN(nd::index_t i, nd::index_t j) {
///                          out(i, j) = in.clamped(i - 1, j) + in.clamped(i + 1, j);
///                        });
template <detail::ShapeLike Shape = Dim<0>, detail::Place P, class Function>
void for_each_index(Parallel /*parallel*/, const Shape& shape, const P& place, Function function) {
  detail::for_each_index_of<detail::AnyOrder>(detail::to_shape(shape), place, std::move(function));
}

template <std::size_t N, detail::Place P, class Function>
void for_each_index(Parallel /*parallel*/, const detail::Extent (&shape)[N], const P& place,
                    Function function) {
  ndfuse::for_each_index(parallel, detail::to_dim(shape), place, std::move(function));
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
