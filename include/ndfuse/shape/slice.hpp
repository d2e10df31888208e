// The arguments of slice(), and Python's rules for applying them.
#pragma once

#include <cstdint>

#include <ndfuse/shape/views.hpp>

namespace ndfuse {

struct AxisOptions;
struct ReduceOptions;

namespace detail {

struct None {};

// `nd::all` is both a slice argument and a reduction. These calls forward to `all_true` in
// ops/reduce/reductions.hpp, which argument-dependent lookup finds through the Build tag.
struct All {
  template <class X, class... Options, class B = Build>
  [[nodiscard]] auto operator()(X&& x, const Options&... options) const {
    return all_true(B{}, std::forward<X>(x), options...);
  }

  template <class X, class... Options, class B = Build>
  [[nodiscard]] auto operator()(X&& x, const AxisPair& axes, const Options&... options) const {
    return all_true(B{}, std::forward<X>(x), axes.list(), options...);
  }

  template <class X, std::size_t N, class... Options, class B = Build>
    requires(N > 2)
  [[nodiscard]] auto operator()(X&& x, const Extent (&axes)[N], const Options&... options) const {
    return all_true(B{}, std::forward<X>(x), to_dim(axes), options...);
  }

  template <class X, class... Options, class B = Build>
  [[nodiscard]] auto operator()(X&& x, NoAxes /*axes*/, const Options&... options) const {
    return all_true(B{}, std::forward<X>(x), Dim<0>{}, options...);
  }

  template <class X, class... Options, class B = Build>
  [[nodiscard]] auto operator()(X&& x, const AxisOptions& axis, const Options&... options) const {
    return all_true(B{}, std::forward<X>(x), axis, options...);
  }

  template <class X, std::same_as<ReduceOptions> Named = ReduceOptions, class... Options,
            class B = Build>
  [[nodiscard]] auto operator()(X&& x, const Named& named, const Options&... options) const {
    return all_true(B{}, std::forward<X>(x), named, options...);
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

template <class T>
concept SliceArgument = Integer<T> || std::same_as<T, Range> || std::same_as<T, All> ||
                        std::same_as<T, NewAxis> || std::same_as<T, Ellipsis>;

template <class... Arguments>
inline constexpr int slice_rank_change =
    (0 + ... + (int{std::same_as<Arguments, NewAxis>} - int{Integer<Arguments>}));

// The same argument, in the form in which it is passed on. All integers share one type. A range is
// copied member by member, since a wider load of one that has just been made would stall.
template <SliceArgument Argument>
auto plain_argument(const Argument& argument) {
  if constexpr (Integer<Argument>) {
    return saturated_index(argument);
  } else if constexpr (std::same_as<Argument, Range>) {
    Range copy;
    copy.start.value = argument.start.value;
    copy.start.given = argument.start.given;
    copy.stop.value = argument.stop.value;
    copy.stop.given = argument.stop.given;
    copy.step = argument.step;
    return copy;
  } else {
    return argument;
  }
}

// The positions that a range selects along an axis.
struct Positions {
  index_t start;
  index_t step;
  index_t count;
};

// Where one end of a range lies on an axis, from `low` to `low + extent`.
inline index_t resolve_bound(Bound bound, index_t fallback, index_t low, index_t extent) {
  const index_t position = bound.value < 0 ? bound.value + extent : bound.value;
  return bound.given ? larger(low, smaller(position, low + extent)) : fallback;
}

NDFUSE_COMPACT inline Positions resolve_stepped_range(const Range& range, index_t extent) {
  if (range.step == 0) {
    fail<IndexError>("slice: the step of a range is 0");
  }
  // Any step beyond the extent selects at most one element. Clamp it, so that nothing overflows.
  const index_t longest = larger<index_t>(extent + 1, 1);
  const index_t step = range.step > 0 ? smaller(range.step, longest) : larger(range.step, -longest);
  const index_t low = step > 0 ? 0 : -1;
  const index_t high = low + extent;
  const index_t start = resolve_bound(range.start, step > 0 ? low : high, low, extent);
  const index_t stop = resolve_bound(range.stop, step > 0 ? high : low, low, extent);
  const index_t span = larger<index_t>(step > 0 ? stop - start : start - stop, 0);
  const index_t count = divide_up(span, magnitude(step));
  return {count > 0 ? start : 0, count > 1 ? step : 1, count};
}

inline Positions resolve_range(const Range& range, index_t extent) {
  if (range.step != 1) {
    return resolve_stepped_range(range, extent);
  }
  const index_t start = resolve_bound(range.start, 0, 0, extent);
  const index_t stop = resolve_bound(range.stop, extent, 0, extent);
  return {stop > start ? start : 0, 1, larger<index_t>(stop - start, 0)};
}

// Sets the shape and the strides of a slice, and returns its offset. The type of each argument is
// known at compile time, so each costs only a few instructions, at any rank.
template <class ViewDim, class D, class... Arguments>
index_t lay_out_slice(ViewDim& shape, ViewDim& strides, const D& source_shape,
                      const index_t* source_strides, const Arguments&... arguments) {
  constexpr int consumed =
      (0 + ... + int{!std::same_as<Arguments, NewAxis> && !std::same_as<Arguments, Ellipsis>});
  constexpr int ellipses = (0 + ... + int{std::same_as<Arguments, Ellipsis>});
  if (consumed > source_shape.rank()) {
    fail<IndexError>("slice: ", int{consumed}, " indices are too many for shape ", source_shape);
  }
  if (ellipses > 1) {
    fail<IndexError>("slice: ", int{ellipses}, " ellipses given, and one is the most");
  }
  const int rank = checked_rank("slice", source_shape.rank() + slice_rank_change<Arguments...>);
  set_rank(shape, rank);
  set_rank(strides, rank);

  index_t offset = 0;
  int from = 0;
  int to = 0;
  bool is_empty = false;
  const auto add_axis = [&](index_t extent, index_t stride) {
    is_empty = is_empty || extent == 0;
    shape[to] = extent;
    strides[to++] = stride;
  };
  const auto keep = [&](int count) {
    for (const int end = from + count; from < end; ++from) {
      add_axis(source_shape[from], source_strides[from]);
    }
  };
  [[maybe_unused]] const auto apply = [&]<class Argument>(const Argument& argument) {
    if constexpr (Integer<Argument>) {
      offset += checked_index("slice", saturated_index(argument), source_shape, from) *
                source_strides[from];
      ++from;
    } else if constexpr (std::same_as<Argument, Range>) {
      const Positions positions = resolve_range(argument, source_shape[from]);
      offset += positions.start * source_strides[from];
      add_axis(positions.count, positions.step * source_strides[from++]);
    } else if constexpr (std::same_as<Argument, NewAxis>) {
      add_axis(1, 1);
    } else {
      keep(std::same_as<Argument, All> ? 1 : source_shape.rank() - consumed);
    }
  };
  (apply(arguments), ...);
  keep(source_shape.rank() - from);
  return is_empty ? 0 : offset;  // An empty array has no memory for it to point into.
}

template <class... Arguments>
NDFUSE_COMPACT Layout sliced(const Layout& layout, const Arguments&... arguments) {
  Layout view;
  view.offset =
      lay_out_slice(view.shape, view.strides, layout.shape, layout.strides.data(), arguments...);
  return view;
}

}  // namespace detail

/// An end of a range left open, like Python's `None`.
inline constexpr detail::None none{};

/// A whole axis, like Python's `:`. It can also be called, as the reduction: `nd::all(x > 0, 1)`.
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
