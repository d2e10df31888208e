// einsum, for operands that are arguments or a list. It runs at once, and gives a new array.
#pragma once

#include <iterator>
#include <span>
#include <string_view>
#include <vector>

#include <ndfuse/ops/einsum/contractor.hpp>
#include <ndfuse/ops/einsum/subscripts.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD::einstein {

// The operands have elements of type compute_t<T>, so 16-bit floats are rounded only at the end.
template <class T, class HostBlas, class P>
NDArray<T, DDim, P> evaluate(std::string_view text, std::span<const ArrayRef> operands,
                             const P& place) {
  using Wide = compute_t<T>;
  if constexpr (!std::same_as<T, Wide>) {
    return ndfuse::cast<T>(einstein::evaluate<Wide, HostBlas>(text, operands, place));
  } else {
    using Kernel = product_kernel_t<T>;
    Subscripts subscripts(text, operands);
    auto result = allocate_array<T>("einsum", subscripts.extents.shape(subscripts.result), place);
    if (result.size() != 0) {
      const Tensor target(borrow(result), subscripts.result);
      const Contractor contractor(KernelsOf<Kernel, P>::table,
                                  HostBlas::template routines<Kernel, P>(), subscripts.extents,
                                  target);
      contractor.run(subscripts.tensors);
    }
    return result;
  }
}

template <class T, class X, class P>
decltype(auto) operand_as(const X& x, [[maybe_unused]] const P& place) {
  if constexpr (Scalar<X>) {
    return array_of_value(convert_scalar<compute_t<T>>("einsum", x), place);
  } else {
    if constexpr (Array<X>) {
      require_elements("einsum", x);
    }
    return stored_as<compute_t<T>>(x);
  }
}

template <class T, class HostBlas, class P, class... Arrays>
NDArray<T, DDim, P> evaluate_arrays(std::string_view text, const P& place,
                                    const Arrays&... arrays) {
  const ArrayRef operands[] = {borrow(arrays)...};
  return einstein::evaluate<T, HostBlas>(text, operands, place);
}

template <class List>
using item_of = std::remove_cvref_t<decltype(*std::begin(std::declval<const List&>()))>;

template <class X>
concept NumbersOrNumber = OfNumbers<X> || Scalar<X>;

}  // namespace detail::inline NDFUSE_BUILD::einstein

inline namespace NDFUSE_BUILD {

/// Sums of products, in NumPy's notation: `nd::einsum("bij,bjk->bik", a, b)`. Each letter names an
/// axis, and those that the result lacks are summed. An operand is an array, a formula or a number.
/// The result has their promoted type, and a run-time rank.
template <detail::einstein::NumbersOrNumber... Xs, class HostBlas = detail::BlasOfThisFile>
  requires(Expression<Xs> || ...)
[[nodiscard]] auto einsum(std::string_view subscripts, const Xs&... operands) {
  using T = detail::common_t<Xs...>;
  const auto place = detail::place_among("einsum", operands...);
  return detail::einstein::evaluate_arrays<T, HostBlas>(
      subscripts, place, detail::einstein::operand_as<T>(operands, place)...);
}

/// The same for a range of operands of one type, such as a `std::vector` of arrays.
template <class List, class HostBlas = detail::BlasOfThisFile>
  requires detail::OfNumbers<detail::einstein::item_of<List>>
[[nodiscard]] auto einsum(std::string_view subscripts, const List& operands) {
  using X = detail::einstein::item_of<List>;
  using T = detail::value_of<X>;
  std::vector<detail::ConstArray<detail::compute_t<T>, detail::place_of<X>>> arrays;
  for (const X& operand : operands) {
    arrays.emplace_back(detail::einstein::operand_as<T>(operand, operand.place()));
    detail::common_place("einsum", arrays.front().place(), operand.place());
  }
  if (arrays.empty()) {
    detail::fail<ValueError>("einsum: the list of operands is empty");
  }
  std::vector<detail::ArrayRef> borrowed;
  borrowed.reserve(arrays.size());
  for (const auto& array : arrays) {
    borrowed.push_back(detail::borrow(array));
  }
  return detail::einstein::evaluate<T, HostBlas>(subscripts, borrowed, arrays.front().place());
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
