// Views between arrays and mdspans. Unless the standard library has std::mdspan, this header needs
// Kokkos's reference implementation: link ndfuse::mdspan.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <version>

#include <ndfuse/interop/mdspan/layout.hpp>
#include <ndfuse/ndfuse.hpp>

// Kokkos's header and namespace changed after its release 0.6.
#if defined(__cpp_lib_mdspan)
#include <mdspan>
#define NDFUSE_MDSPAN_NAMESPACE std
#elif __has_include(<mdspan/mdspan.hpp>)
#include <mdspan/mdspan.hpp>
#define NDFUSE_MDSPAN_NAMESPACE MDSPAN_IMPL_STANDARD_NAMESPACE
#else
#include <experimental/mdspan>
#define NDFUSE_MDSPAN_NAMESPACE std::experimental
#endif

namespace ndfuse {

/// What `to_mdspan` gives by default: a `std::mdspan` where there is one, and otherwise Kokkos's.
template <class T, int Rank>
using Mdspan = ::NDFUSE_MDSPAN_NAMESPACE::mdspan<
    T, ::NDFUSE_MDSPAN_NAMESPACE::dextents<index_t, detail::to_size(Rank)>,
    ::NDFUSE_MDSPAN_NAMESPACE::layout_stride>;

#undef NDFUSE_MDSPAN_NAMESPACE

inline namespace NDFUSE_BUILD {

/// Views an mdspan of any implementation and any strided layout, with no copy. As for `wrap`, an
/// owner and then a place may follow.
template <detail::StridedMdspan M, detail::OwnerOrPlace... Rest>
[[nodiscard]] auto from_mdspan(const M& span, Rest... rest) {
  using D = detail::mdspan_dim_t<M>;
  D shape;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    shape[axis] = detail::to_index(span.extent(detail::to_size(axis)));
  }
  return ndfuse::wrap(detail::first_element(span), shape, D(detail::strides_of(span.mapping())),
                      std::move(rest)...);
}

/// Views an array as the given type of mdspan, which does not keep the elements alive:
///
///     auto image = nd::to_mdspan<std::mdspan<float, std::dextents<int, 2>>>(a);
///
/// Throws ShapeError unless the array has that type's rank, static extents and layout, and fits its
/// index type. No mdspan holds a reversed or a broadcast view.
template <detail::StridedMdspan M, Array A>
[[nodiscard]] M to_mdspan(const A& array) {
  static_assert(std::same_as<typename M::value_type, detail::value_of<A>>,
                "ndfuse: the mdspan has another element type than the array");
  static_assert(
      std::is_const_v<typename M::element_type> || !std::is_const_v<typename A::element_type>,
      "ndfuse: the array is read-only, so the mdspan's elements must be const");
  static_assert(std::same_as<typename M::accessor_type, typename M::accessor_type::offset_policy>,
                "ndfuse: a view cannot promise what this accessor assumes, such as alignment");
  detail::require_elements("to_mdspan", array);
  return M(array.data(), detail::mapping_for<M>(array.shape(), array.strides()));
}

// The last template parameter of each gives files with different mdspans different symbols.

/// The same as an `nd::Mdspan`, for an array of run-time rank: `nd::to_mdspan<2>(a)`.
template <int Rank, Array A, class M = Mdspan<typename A::element_type, Rank>>
[[nodiscard]] M to_mdspan(const A& array) {
  return ndfuse::to_mdspan<M>(array);
}

/// The same for an array of static rank: `nd::to_mdspan(a)`.
template <class T, int Rank, class P, class M = Mdspan<T, Rank>>
[[nodiscard]] M to_mdspan(const NDArray<T, Dim<Rank>, P>& array) {
  return ndfuse::to_mdspan<M>(array);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse

#include <ndfuse/core/restore_macros.hpp>
