// Cutting an array into views along an axis. A formula is evaluated first.
#pragma once

#include <array>
#include <cstddef>
#include <vector>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/ops/common/options.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Fills `parts` with views of which the first few are one longer, if they cannot all be equal.
template <class A, class Parts>
void cut_evenly(const A& array, int axis, Parts& parts) {
  const auto count = static_cast<index_t>(parts.size());
  const index_t shortest = array.shape()[axis] / count;
  index_t longer = array.shape()[axis] % count;
  index_t start = 0;
  for (A& part : parts) {
    const index_t length = longer-- > 0 ? shortest + 1 : shortest;
    part = narrow_view(array, axis, start, length);
    start += length;
  }
}

// Fills `parts` with array[:cuts[0]], array[cuts[0]:cuts[1]] and so on, by Python's rules.
template <class A, class Cuts, class Parts>
void cut_at(const A& array, int axis, const Cuts& cuts, Parts& parts) {
  auto part = parts.begin();
  Bound start = none;
  const auto take_until = [&](Bound stop) {
    const Positions positions = resolve_range({start, stop}, array.shape()[axis]);
    *part++ = narrow_view(array, axis, positions.start, positions.count);
    start = stop;
  };
  for (const Extent cut : cuts) {
    take_until(cut.value);
  }
  take_until(none);
}

template <AnyDim D>
void check_sections(const char* operation, const D& shape, int axis, index_t sections,
                    bool must_be_equal) {
  if (sections < 1) {
    fail<ValueError>(operation, ": the number of parts is ", sections, ", and must be 1 or more");
  }
  if (must_be_equal && shape[axis] % sections != 0) {
    fail<ShapeError>(operation, ": axis ", axis, " of shape ", shape, " does not divide into ",
                     sections, " equal parts; nd::array_split allows unequal ones");
  }
}

// `Sections` is a number of parts or a list of cuts. The result is a std::array where the compiler
// can count the parts, so that they can be bound to names.
template <class X, class Sections>
auto split_axis(const char* operation, const X& x, const Sections& sections, Extent named_axis,
                bool must_be_equal) {
  const int axis = checked_axis(operation, named_axis, x.rank());
  using Part = decltype(ndfuse::eval(x));
  if constexpr (Integer<Sections>) {
    check_sections(operation, x.shape(), axis, to_index(sections), must_be_equal);
    std::vector<Part> parts(to_size(to_index(sections)));
    cut_evenly(ndfuse::eval(x), axis, parts);
    return parts;
  } else if constexpr (requires { Sections::value; }) {
    check_sections(operation, x.shape(), axis, index_t{Sections::value}, must_be_equal);
    std::array<Part, Sections::value> parts;
    cut_evenly(ndfuse::eval(x), axis, parts);
    return parts;
  } else if constexpr (std::is_array_v<Sections>) {
    std::array<Part, std::extent_v<Sections> + 1> parts;
    cut_at(ndfuse::eval(x), axis, sections, parts);
    return parts;
  } else if constexpr (Expression<Sections>) {
    const auto cuts = sections.to(Cpu{});
    require_vector(operation, cuts.shape());
    std::vector<Part> parts(to_size(cuts.size() + 1));
    cut_at(ndfuse::eval(x), axis, cuts, parts);
    return parts;
  } else {
    std::vector<Part> parts(to_size(std::distance(std::begin(sections), std::end(sections)) + 1));
    cut_at(ndfuse::eval(x), axis, sections, parts);
    return parts;
  }
}

template <class S>
concept SectionsOrCuts =
    (Expression<S> && Integer<value_of<S>>) || (!Expression<S> && ShapeLike<S>);

}  // namespace detail::inline NDFUSE_BUILD

// The three forms of a split: `(x, 3)` or `(x, cuts)`, `(x, {2, 5})` and `<3>(x)`.
#define NDFUSE_SPLIT(name, must_be_equal)                                                         \
  template <Expression X, detail::SectionsOrCuts Sections,                                        \
            detail::AxisArgument Axis = AxisOptions>                                              \
  [[nodiscard]] auto name(const X& x, const Sections& sections, const Axis& axis = {.axis = 0}) { \
    return detail::split_axis(#name, x, sections, detail::given_axis(axis), must_be_equal);       \
  }                                                                                               \
  template <Expression X, std::size_t N, detail::AxisArgument Axis = AxisOptions>                 \
  [[nodiscard]] auto name(const X& x, const detail::Extent(&cuts)[N],                             \
                          const Axis& axis = {.axis = 0}) {                                       \
    return detail::split_axis(#name, x, cuts, detail::given_axis(axis), must_be_equal);           \
  }                                                                                               \
  template <std::size_t Count, Expression X, detail::AxisArgument Axis = AxisOptions>             \
  [[nodiscard]] auto name(const X& x, const Axis& axis = {.axis = 0}) {                           \
    return detail::split_axis(#name, x, std::integral_constant<std::size_t, Count>{},             \
                              detail::given_axis(axis), must_be_equal);                           \
  }

// The same, along an axis that may depend on the array, `x`.
#define NDFUSE_SPLIT_ON_AXIS(name, axis)                                                           \
  template <Expression X, detail::SectionsOrCuts Sections>                                         \
  [[nodiscard]] auto name(const X& x, const Sections& sections) {                                  \
    return detail::split_axis(#name, x, sections, axis, true);                                     \
  }                                                                                                \
  template <Expression X, std::size_t N>                                                           \
  [[nodiscard]] auto name(const X& x, const detail::Extent(&cuts)[N]) {                            \
    return detail::split_axis(#name, x, cuts, axis, true);                                         \
  }                                                                                                \
  template <std::size_t Count, Expression X>                                                       \
  [[nodiscard]] auto name(const X& x) {                                                            \
    return detail::split_axis(#name, x, std::integral_constant<std::size_t, Count>{}, axis, true); \
  }

inline namespace NDFUSE_BUILD {

/// Views of a number of equal parts, or of the parts between the listed positions:
/// `auto [train, test] = nd::split(x, {800})`, or `auto [q, k, v] = nd::split<3>(x, -1)`.
NDFUSE_SPLIT(split, true)

/// The same, but where the parts cannot be equal, the first few are one longer.
NDFUSE_SPLIT(array_split, false)

/// `split` along axis 0, 1 and 2. `hsplit` also splits a vector.
NDFUSE_SPLIT_ON_AXIS(vsplit, 0)
NDFUSE_SPLIT_ON_AXIS(hsplit, x.rank() == 1 ? 0 : 1)
NDFUSE_SPLIT_ON_AXIS(dsplit, 2)

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse

#undef NDFUSE_SPLIT
#undef NDFUSE_SPLIT_ON_AXIS
