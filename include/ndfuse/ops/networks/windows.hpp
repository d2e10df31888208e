// What convolutions, pooling and resizing share: sizes for each axis, and the shapes of images.
#pragma once

#include <string_view>

#include <ndfuse/functors/nn/windows.hpp>
#include <ndfuse/ops/common/heavy.hpp>
#include <ndfuse/ops/common/options.hpp>

namespace ndfuse::detail {

// One number for all the spatial axes, or {height, width}.
template <class Number>
struct PerAxis {
  template <class S>
  static constexpr bool takes = Integer<S> || (std::floating_point<S> && !Integer<Number>);

  constexpr PerAxis() = default;

  template <class S>
    requires takes<S>
  constexpr PerAxis(S both) : values{converted(both), converted(both)}, count(1) {}

  template <class S, class U>
    requires takes<S> && takes<U>
  constexpr PerAxis(S height, U width) : values{converted(height), converted(width)}, count(2) {}

  template <class S>
  static constexpr Number converted(S number) {
    if constexpr (Integer<Number>) {
      return to_index(number);
    } else {
      return static_cast<Number>(number);
    }
  }

  Number values[2] = {};
  int count = 0;  // How many were given.
};

using AxisSizes = PerAxis<index_t>;

// Sizes, "same" or "valid".
struct ConvPadding : AxisSizes {
  using AxisSizes::AxisSizes;

  template <std::convertible_to<std::string_view> Text>
  ConvPadding(const Text& text) : AxisSizes(0), is_same(std::string_view(text) == "same") {
    if (!is_same && std::string_view(text) != "valid") {
      fail<ValueError>("padding: '", std::string_view(text),
                       "' is not known; give sizes, 'same' or 'valid'");
    }
  }

  bool is_same = false;
};

inline namespace NDFUSE_BUILD {

// An operation on arrays of shape (channels, ...) or (images, channels, ...), with one or two
// spatial axes at the end. Axis 0 is the height, which a signal lacks, and axis 1 is the width.
class Spatial {
 public:
  Spatial(const char* operation, int axes, const ArrayRef& input)
      : operation_(operation), axes_(axes), input_(input), shape_(make_ddim(input.shape)) {
    if (input.rank() != axes + 1 && input.rank() != axes + 2) {
      const char* const names = axes == 1 ? "length" : "height, width";
      fail<ShapeError>(operation, ": shape ", shape_, " must be (channels, ", names,
                       ") or (batch, channels, ", names, ")");
    }
    if (extent(0) == 0 || extent(1) == 0) {
      fail<ShapeError>(operation, ": shape ", shape_, " has an empty spatial axis");
    }
  }

  [[nodiscard]] const char* operation() const { return operation_; }
  [[nodiscard]] const DDim& shape() const { return shape_; }
  [[nodiscard]] int axes() const { return axes_; }
  [[nodiscard]] index_t channels() const { return input_.extent(axes_); }
  [[nodiscard]] bool has(int axis) const { return axis + axes_ >= 2; }
  [[nodiscard]] index_t extent(int axis) const { return has(axis) ? input_.extent(1 - axis) : 1; }

  template <class T>
  [[nodiscard]] math::Images<T> images() const {
    return {static_cast<const T*>(input_.data),
            input_.extent(axes_ + 1),
            channels(),
            input_.stride(axes_ + 1),
            input_.stride(axes_),
            has(0) ? input_.stride(1) : 0,
            input_.stride(0)};
  }

  // An option's value for one axis. Below the limit, no product of two sizes overflows.
  template <class Number>
  [[nodiscard]] Number option(const char* name, const PerAxis<Number>& sizes, int axis,
                              Number least) const {
    if (sizes.count > axes_) {
      fail<ValueError>(operation_, ": ", name, " has two numbers, for one spatial axis");
    }
    const Number value = sizes.values[axis];
    if (!(value >= least && value <= largest<int>)) {
      fail<ValueError>(operation_, ": ", name, " is ", value, ", and must be from ", least, " to ",
                       largest<int>);
    }
    return value;
  }

  // Counts the windows that fit, with this much padding at both ends together. In ceil mode the
  // last may overhang, unless it would start past the input.
  void count_windows(math::WindowAxis& axis, index_t all_padding, bool ceil_mode) const {
    const index_t span = axis.span(1);
    const index_t room = axis.inputs + all_padding - span + (ceil_mode ? axis.stride - 1 : 0);
    if (room < 0) {
      fail<ShapeError>(operation_, ": a window that spans ", span, " does not fit in ",
                       axis.inputs + all_padding, ", which is an axis of shape ", shape_,
                       " with its padding");
    }
    axis.outputs = room / axis.stride + 1;
    if (ceil_mode && axis.source(axis.outputs - 1, 0) >= axis.inputs) {
      --axis.outputs;
    }
  }

  [[nodiscard]] DDim result_shape(index_t channels, index_t height, index_t width) const {
    DDim shape = shape_;
    shape[shape.rank() - 2] = height;
    shape[shape.rank() - 1] = width;
    shape[shape.rank() - 1 - axes_] = channels;
    return shape;
  }

 private:
  const char* operation_;
  int axes_;
  ArrayRef input_;
  DDim shape_;
};

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse::detail
