// Repeating and rotating an array. They run at once, and give a new array.
#pragma once

#include <ndfuse/backend/cpu/algorithms/repeat.hpp>
#include <ndfuse/backend/cpu/kernels/interleave.hpp>
#include <ndfuse/ops/index/listed_indices.hpp>
#include <ndfuse/ops/reduce/cumulative.hpp>
#include <ndfuse/ops/shape/sequences.hpp>
#include <ndfuse/ops/sort/sorting.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

// Repeats each block of the last `inner_axes` axes, which makes `axis` `count` times as long.
template <class T, class P>
NDArray<T, DDim, P> repeat_blocks(const char* operation, const ConstArray<T, P>& x, int axis,
                                  int inner_axes, index_t count) {
  if (count < 0) {
    fail<ValueError>(operation, ": the count is ", count, ", and must be 0 or more");
  }
  check_shape(operation, DDim(x.shape(axis), count));
  DDim shape = x.shape();
  shape[axis] *= count;
  const index_t inner = reduced_count(x.shape(), last_axes(inner_axes));
  const index_t outer = reduced_count(x.shape(), ~last_axes(inner_axes));
  if constexpr (std::same_as<P, Cpu>) {
    // A gather moves each block whole, even one of a few bytes. Its only index is 0.
    if (inner > 1) {
      check_shape(operation, shape);
      const ConstArray<T, P> blocks = x.reshape(DDim(outer, inner));
      const DDim strides(blocks.strides()[0], 0, blocks.strides()[1]);
      const auto zero = array_of_value<index_t>(0, x.place());
      return gather(blocks, Selection<P>{DDim(outer, count, inner), strides, zero, {0, 0}})
          .reshape(shape);
    }
  }
  auto result = allocate_array<T>(operation, shape, x.place());
  if constexpr (std::same_as<P, Cpu> && Scalar<T> && sizeof(T) <= 8) {
    // A few copies of each element are the array interleaved with itself.
    if (count >= 2 && count <= Channels::most && x.size() >= lanes_of<T> && x.is_contiguous()) {
      const auto* const elements = reinterpret_cast<const std::byte*>(x.data());
      interleave<unsigned_t<sizeof(T)>>({{elements, elements, elements, elements}, count}, x.size(),
                                        reinterpret_cast<std::byte*>(result.data()));
      return result;
    }
  }
  result.reshape(DDim(outer, count, inner)).assign(x.reshape(DDim(outer, 1, inner)));
  return result;
}

// The sum of a vector of counts, or -1 if one is negative or no array could hold that many.
template <class P>
index_t total_of_counts(const ConstArray<index_t, P>& counts) {
  if constexpr (std::same_as<P, Cpu>) {
    // A negative count is huge as an unsigned number. The sum cannot wrap around until it or a
    // count has been huge.
    const index_t* const first = counts.data();
    const index_t stride = counts.strides()[0];
    const index_t size = counts.size();
    std::size_t total = 0;
    std::size_t bits_seen = 0;
    for (index_t position = 0; position < size; ++position) {
      const auto count = static_cast<std::size_t>(first[position * stride]);
      total += count;
      bits_seen |= count | total;
    }
    const bool fits = bits_seen <= to_size(largest<index_t>) && total <= to_size(max_elements);
    return fits ? static_cast<index_t>(total) : -1;
  } else {
    const index_t least = counts.size() == 0 ? 0 : (ndfuse::min)(counts);
    if (least < 0 ||
        ndfuse::sum(ndfuse::cast<double>(counts)) > static_cast<double>(max_elements)) {
      return -1;
    }
    return ndfuse::sum(counts);
  }
}

// Repeats each position along an axis by its own count. The counts add up to `total`.
template <class T, class P>
NDArray<T, DDim, P> repeat_each(const ConstArray<T, P>& x, const ConstArray<index_t, P>& counts,
                                index_t total, int axis) {
  if constexpr (std::same_as<P, Cpu>) {
    DDim shape = x.shape();
    shape[axis] = total;
    auto result = allocate_array<T>("repeat", shape, x.place());
    if (total != 0 && result.size() != 0) {
      const index_t inner = reduced_count(shape, last_axes(x.rank() - 1 - axis));
      repeat_on_host<size_of<T>>({x.contiguous().data(), result.data(), counts.contiguous().data(),
                                  result.size() / (total * inner), x.shape(axis), total, inner});
    }
    return result;
  } else {
    const auto sources = ndfuse::searchsorted(ndfuse::cumulative_sum(counts),
                                              ndfuse::arange(total, x.place()), {.right = true});
    return gather(x, on_axis("repeat", x, sources, axis));
  }
}

template <class T, class P>
NDArray<T, DDim, P> roll_axis(const ConstArray<T, P>& x, index_t shift, int axis) {
  auto result = allocate_array<T>("roll", x.shape(), x.place());
  const index_t length = x.shape(axis);
  const index_t moved = length == 0 ? 0 : (shift % length + length) % length;
  narrow_view(result, axis, 0, moved).assign(narrow_view(x, axis, length - moved, moved));
  narrow_view(result, axis, moved, length - moved).assign(narrow_view(x, axis, 0, length - moved));
  return result;
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// Repeats the whole array along each axis. The counts and the shape line up at the end.
template <Expression X>
[[nodiscard]] auto tile(const X& x, const detail::IntegerList& counts) {
  auto source = detail::evaluate_for_reading(x);
  while (source.rank() < counts.values.rank()) {
    source = source.unsqueeze(0);
  }
  decltype(source.clone()) result;
  bool is_copied = false;
  for (int back = 0; back < counts.values.rank(); ++back) {
    if (const index_t count = detail::extent_from_end(counts.values, back); count != 1) {
      result = detail::repeat_blocks("tile", source, source.rank() - 1 - back, back + 1, count);
      source = result;
      is_copied = true;
    }
  }
  return is_copied ? result : source.clone();
}

/// Repeats each position along an axis `count` times.
template <Expression X>
[[nodiscard]] detail::array_for<X> repeat(const X& x, detail::Extent count, detail::Extent axis) {
  const int repeated = detail::checked_axis("repeat", axis, x.rank());
  return detail::repeat_blocks("repeat", detail::evaluate_for_reading(x), repeated,
                               x.rank() - 1 - repeated, count.value);
}

/// The same, with a vector that has a count for each position.
template <Expression X, detail::Indices Counts>
[[nodiscard]] detail::array_for<X> repeat(const X& x, const Counts& counts, detail::Extent axis) {
  const int repeated = detail::checked_axis("repeat", axis, x.rank());
  const DDim length(x.shape(repeated));
  const auto given = detail::to_indices("repeat", x.place(), counts);
  if (given.rank() > 1 || !detail::broadcasts_to(given.shape(), length)) {
    detail::fail<ShapeError>("repeat: counts of shape ", given.shape(), " do not match axis ",
                             axis.value, " of shape ", x.shape());
  }
  const detail::ConstArray<index_t, detail::place_of<X>> each = given.broadcast_to(length);
  const index_t total = detail::total_of_counts(each);
  if (total < 0) {
    detail::fail<ValueError>("repeat: the counts run from ", (ndfuse::min)(each), " to ",
                             (ndfuse::max)(each),
                             ", and must be 0 or more with a sum that an array can hold");
  }
  return detail::repeat_each(detail::evaluate_for_reading(x), each, total, repeated);
}

/// The same, with the counts in braces or a `std::vector`.
template <Expression X, detail::ListedIndices List = detail::IndexBraces>
  requires(!detail::Integer<List>)
[[nodiscard]] detail::array_for<X> repeat(const X& x, const List& counts, detail::Extent axis) {
  return ndfuse::repeat(x, detail::index_array(counts).to(x.place()), axis);
}

/// Any of those, on all the elements in row-major order.
template <Expression X, class Counts = detail::IndexBraces>
[[nodiscard]] auto repeat(const X& x, const Counts& counts) {
  return ndfuse::repeat(ndfuse::ravel(ndfuse::eval(x)), counts, 0);
}

/// Moves elements on along each axis, and those that fall off the end to its start. One shift may
/// serve all the axes.
template <Expression X>
[[nodiscard]] detail::array_for<X> roll(const X& x, const detail::IntegerList& shifts,
                                        const detail::IntegerList& axes) {
  const bool shared = shifts.values.rank() == 1;
  if (!shared) {
    detail::require_equal_ranks("roll", shifts.values, axes.values);
  }
  auto source = detail::evaluate_for_reading(x);
  auto result = axes.values.rank() == 0 ? source.clone() : decltype(source.clone())();
  for (int step = 0; step < axes.values.rank(); ++step, source = result) {
    result = detail::roll_axis(source, shifts.values[shared ? 0 : step],
                               detail::checked_axis("roll", axes.values[step], x.rank()));
  }
  return result;
}

/// The same, on all the elements in row-major order.
template <Expression X>
[[nodiscard]] detail::array_for<X> roll(const X& x, detail::Extent shift) {
  return ndfuse::roll(ndfuse::ravel(ndfuse::eval(x)), shift.value, 0).reshape(x.shape());
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
