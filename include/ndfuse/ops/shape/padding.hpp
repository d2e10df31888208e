// pad(), which runs at once and gives a new array.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include <ndfuse/ops/common/views.hpp>

namespace ndfuse {

/// What [1, 2, 3] becomes with two more elements at its start.
enum class PadMode : std::uint8_t {
  constant,   ///< [value, value, 1, 2, 3]
  edge,       ///< [1, 1, 1, 2, 3]
  reflect,    ///< [3, 2, 1, 2, 3]
  symmetric,  ///< [2, 1, 1, 2, 3]
  wrap,       ///< [2, 3, 1, 2, 3]
};

template <class T>
struct PadOptions {
  detail::NamedFieldsOnly guard = {};
  PadMode mode = PadMode::constant;
  detail::ElementOption<T> value = 0;
};

namespace detail {

// One width for every side; a pair, before and after, for every axis; or a pair for each axis.
class PadWidths {
 public:
  struct Pair {
    Pair(Extent first, Extent second) : before(first.value), after(second.value) {}

    index_t before;
    index_t after;
  };

  template <Integer I>
  PadWidths(I width) : PadWidths(width, width) {}
  PadWidths(Extent before, Extent after) : pairs_{Pair(before, after)} {}
  PadWidths(std::initializer_list<Pair> pairs) : pairs_(pairs) {}

  template <Integer I>
  PadWidths(const std::vector<std::array<I, 2>>& pairs) {
    for (const auto& [before, after] : pairs) {
      pairs_.emplace_back(before, after);
    }
  }

  [[nodiscard]] Pair along(int axis) const {
    return pairs_[pairs_.size() == 1 ? 0 : to_size(axis)];
  }

  [[nodiscard]] DDim padded(const DDim& shape, PadMode mode) const {
    if (pairs_.size() != 1 && pairs_.size() != shape.size()) {
      fail<ShapeError>("pad: ", pairs_.size(), " pairs of widths do not match shape ", shape);
    }
    DDim result = shape;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const auto [before, after] = along(axis);
      if (smaller(before, after) < 0 || larger(before, after) > max_elements) {
        fail<ValueError>("pad: no axis can have widths ", before, " and ", after);
      }
      result[axis] += before + after;
      if (mode != PadMode::constant && shape[axis] == 0 && result[axis] != 0) {
        fail<ShapeError>("pad: axis ", axis, " of shape ", shape, " has no elements to repeat");
      }
    }
    return result;
  }

 private:
  std::vector<Pair> pairs_;
};

inline namespace NDFUSE_BUILD {

// Fills what follows the first `done` positions of an axis, of which `original` are the input's.
template <class T, class P>
void pad_end(const NDArray<T, DDim, P>& array, int axis, index_t done, index_t original,
             const PadOptions<T>& options) {
  while (done < array.shape(axis)) {
    index_t count = array.shape(axis) - done;
    if (options.mode == PadMode::constant) {
      narrow_view(array, axis, done, count).fill(options.value.value);
    } else if (options.mode == PadMode::edge || original == 1) {
      narrow_view(array, axis, done, count).assign(narrow_view(array, axis, done - 1, 1));
    } else if (options.mode == PadMode::wrap) {
      // Each step doubles what is done, which stays a whole number of copies of the input.
      count = smaller(count, done);
      narrow_view(array, axis, done, count).assign(narrow_view(array, axis, 0, count));
    } else {
      // The mirror stands on the last element to reflect, and behind it to be symmetric.
      const index_t mirror = options.mode == PadMode::reflect ? done - 1 : done;
      count = smaller(count, mirror);
      narrow_view(array, axis, done, count)
          .assign(ndfuse::flip(narrow_view(array, axis, mirror - count, count), axis));
    }
    done += count;
  }
}

}  // namespace NDFUSE_BUILD
}  // namespace detail

inline namespace NDFUSE_BUILD {

/// Adds elements before and after each axis: `nd::pad(x, 1)`, `nd::pad(x, {1, 2})` or
/// `nd::pad(x, {{0, 0}, {1, 2}}, {.mode = nd::PadMode::edge})`.
template <Expression X>
[[nodiscard]] detail::array_for<X> pad(const X& x, const detail::PadWidths& widths,
                                       const PadOptions<detail::value_of<X>>& options = {}) {
  using detail::narrow_view;
  const auto result = detail::allocate_array<detail::value_of<X>>(
      "pad", widths.padded(x.shape(), options.mode), x.place());
  // The input's extent along the first `axes` axes, and the result's along the others.
  const auto core = [&](int axes) {
    auto view = result;
    for (int axis = 0; axis < axes; ++axis) {
      view = narrow_view(view, axis, widths.along(axis).before, x.shape(axis));
    }
    return view;
  };
  core(x.rank()).assign(x);
  for (int axis = x.rank() - 1; axis >= 0; --axis) {
    const auto slab = core(axis);
    const index_t length = x.shape(axis);
    const auto [before, after] = widths.along(axis);
    detail::pad_end(narrow_view(slab, axis, before, length + after), axis, length, length, options);
    detail::pad_end(ndfuse::flip(narrow_view(slab, axis, 0, before + length), axis), axis, length,
                    length, options);
  }
  return result;
}

template <Expression X, class Mode>
  requires std::same_as<Mode, PadMode> || std::same_as<Mode, const char*>
void pad(const X&, const detail::PadWidths&, Mode)
    NDFUSE_REFUSED("name the option: {.mode = nd::PadMode::reflect}");

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
