// The arguments of slice(), and Python's rules for applying them.
#pragma once

#include <cstdint>
#include <initializer_list>

#include <ndfuse/shape/views.hpp>

namespace ndfuse {
namespace detail {

struct None {};

// nd::all is the reduction too. The call finds that in ops/reduce/reductions.hpp, through its tag.
struct All {
  template <class X, class... Options, class B = Build>
  [[nodiscard]] auto operator()(X&& x, const Options&... options) const {
    return all_true(B{}, std::forward<X>(x), options...);
  }

  template <class X, std::size_t N, class... Options, class B = Build>
  [[nodiscard]] auto operator()(X&& x, const Extent (&axes)[N], const Options&... options) const {
    return all_true(B{}, std::forward<X>(x), to_dim(axes), options...);
  }

  template <class X, class... Options, class B = Build>
  [[nodiscard]] auto operator()(X&& x, NoAxes /*axes*/, const Options&... options) const {
    return all_true(B{}, std::forward<X>(x), Dim<0>{}, options...);
  }
};

struct NewAxis {};
struct Ellipsis {};

// One end of a range: an integer, or nd::none.
struct Bound {
  constexpr Bound(None /*none*/) {}
  template <Integer I>
  constexpr Bound(I integer) : value(to_index(integer)), given(true) {}

  index_t value = 0;
  bool given = false;
};

struct Range {
  Bound start = None{};
  Bound stop = None{};
  index_t step = 1;
};

// Any argument of slice(), with its type erased.
struct Slice {
  enum class Type : std::uint8_t { index, range, new_axis, ellipsis };

  template <Integer I>
  constexpr Slice(I integer) : type(Type::index), range{.start = saturated_index(integer)} {}
  constexpr Slice(Range given) : type(Type::range), range(given) {}
  constexpr Slice(All /*all*/) : type(Type::range) {}
  constexpr Slice(NewAxis /*newaxis*/) : type(Type::new_axis) {}
  constexpr Slice(Ellipsis /*ellipsis*/) : type(Type::ellipsis) {}

  Type type;
  Range range;
};

template <class... Arguments>
inline constexpr int slice_rank_change =
    (0 + ... + (int{std::same_as<Arguments, NewAxis>} - int{Integer<Arguments>}));

inline void append_range(Layout& view, const Range& range, index_t extent, index_t stride) {
  if (range.step == 0) {
    fail<IndexError>("slice: the step of a range is 0");
  }
  // A step beyond the extent selects one element whatever its size, and must not overflow.
  const index_t longest = larger<index_t>(extent + 1, 1);
  const index_t step = range.step > 0 ? smaller(range.step, longest) : larger(range.step, -longest);
  const index_t low = step > 0 ? 0 : -1;
  const index_t high = low + extent;
  const auto resolve = [&](Bound bound, index_t fallback) {
    const index_t position = bound.value < 0 ? bound.value + extent : bound.value;
    return bound.given ? larger(low, smaller(position, high)) : fallback;
  };
  const index_t start = resolve(range.start, step > 0 ? low : high);
  const index_t stop = resolve(range.stop, step > 0 ? high : low);
  const index_t span = larger<index_t>(step > 0 ? stop - start : start - stop, 0);
  const index_t count = divide_up(span, magnitude(step));
  view.offset += count > 0 ? start * stride : 0;
  view.push_back(count, count > 1 ? stride * step : stride);
}

inline Layout sliced(const Layout& source, std::initializer_list<Slice> slices) {
  int consumed = 0;
  int ellipses = 0;
  int rank = source.shape.rank();
  for (const Slice& slice : slices) {
    consumed += int{slice.type == Slice::Type::index || slice.type == Slice::Type::range};
    ellipses += int{slice.type == Slice::Type::ellipsis};
    rank += int{slice.type == Slice::Type::new_axis} - int{slice.type == Slice::Type::index};
  }
  if (consumed > source.shape.rank()) {
    fail<IndexError>("slice: ", consumed, " indices are too many for shape ", source.shape);
  }
  if (ellipses > 1) {
    fail<IndexError>("slice: ", ellipses, " ellipses given, and one is the most");
  }
  checked_rank("slice", rank);

  Layout view;
  int axis = 0;
  const auto keep = [&](int count) {
    for (const int end = axis + count; axis < end; ++axis) {
      view.push_back(source.shape[axis], source.strides[axis]);
    }
  };
  for (const Slice& slice : slices) {
    switch (slice.type) {
      case Slice::Type::index:
        view.offset += checked_index("slice", slice.range.start.value, source.shape, axis) *
                       source.strides[axis];
        ++axis;
        break;
      case Slice::Type::range:
        append_range(view, slice.range, source.shape[axis], source.strides[axis]);
        ++axis;
        break;
      case Slice::Type::new_axis:
        view.push_back(1, 1);
        break;
      case Slice::Type::ellipsis:
        keep(source.shape.rank() - consumed);
        break;
    }
  }
  keep(source.shape.rank() - axis);
  // An empty array has no memory for an offset to point into.
  view.offset = product(view.shape) == 0 ? 0 : view.offset;
  return view;
}

}  // namespace detail

/// An end of a range left open, like Python's `None`.
inline constexpr detail::None none{};

/// A whole axis, like Python's `:`. Called, it is the reduction: `nd::all(x > 0, 1)`.
inline constexpr detail::All all{};

/// A new axis of extent 1.
inline constexpr detail::NewAxis newaxis{};

/// As many whole axes as the other arguments leave, like Python's `...`.
inline constexpr detail::Ellipsis ellipsis{};

/// Python's `start:stop:step`.
constexpr detail::Range range(detail::Bound start, detail::Bound stop, detail::Extent step = 1) {
  return {start, stop, step.value};
}

/// Python's `:stop`.
constexpr detail::Range range(detail::Bound stop) { return {.stop = stop}; }

}  // namespace ndfuse
