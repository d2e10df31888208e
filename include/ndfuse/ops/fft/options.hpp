// The options of the Fourier transforms, and the checked list of axes and lengths that they come
// to.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>

#include <ndfuse/ops/common/options.hpp>
#include <ndfuse/shape/axes.hpp>

namespace ndfuse {
namespace fft {

/// Which direction is divided by n, the number of points in a transform.
enum class Norm : std::uint8_t {
  backward,  ///< The inverse transforms are.
  ortho,     ///< Both directions are divided by the square root of n.
  forward,   ///< The forward transforms are.
};

/// For a transform along one axis.
struct Options {
  detail::NamedFieldsOnly guard = {};
  detail::AxisOption axis = {};  ///< By default -1.
  detail::AxisOption n = {};     ///< The number of points. The input is cut or padded to fit.
  Norm norm = Norm::backward;
};

/// For a transform along several axes.
struct AxesOptions {
  detail::NamedFieldsOnly guard = {};
  /// By default all of them, or the last ones if `s` is given.
  detail::AxesOption axes = none;
  /// The number of points along each of those axes, or -1 for its default.
  detail::AxesOption s = none;
  Norm norm = Norm::backward;
};

}  // namespace fft

namespace detail::inline NDFUSE_BUILD {

// What tells the transform functions apart.
struct TransformFunction {
  const char* name;
  bool is_inverse;
  // Which side is a half spectrum along the last of the axes, if either is.
  enum class Half : std::uint8_t { neither, result, input } half = Half::neither;
  int default_axes = max_rank;  // The last this many, or all of them.
};

// The axes of one call, in the user's order.
class TransformAxes {
 public:
  struct Axis {
    int index;
    index_t length;
  };

  TransformAxes(const TransformFunction& function, std::span<const index_t> shape,
                const fft::Options& options)
      : function_(function), shape_(shape) {
    add(options.axis.value_or(-1), options.n.given ? &options.n.value : nullptr, true);
    set_scale(options.norm);
  }

  NDFUSE_COMPACT TransformAxes(const TransformFunction& function, std::span<const index_t> shape,
                               const fft::AxesOptions& options)
      : function_(function), shape_(shape) {
    const int rank = static_cast<int>(shape.size());
    const DDim& lengths = options.s.values;
    DDim axes = options.axes.values;
    if (!options.axes.given) {
      int count = function.default_axes;
      if (count == max_rank) {
        count = options.s.given ? lengths.rank() : rank;
      }
      for (int axis = -count; axis < 0; ++axis) {
        axes.push_back(axis);
      }
    }
    if (options.s.given && lengths.rank() != axes.rank()) {
      fail<ValueError>(function.name, ": s ", lengths, " and axes ", axes, " differ in length");
    }
    if (axes.rank() == 0 && function.half != TransformFunction::Half::neither) {
      fail<IndexError>(function.name, ": it needs an axis of shape ", shape, " to transform");
    }
    listed_axes(function.name, axes, rank);
    for (int which = 0; which < axes.rank(); ++which) {
      const bool has_length = options.s.given && lengths[which] != -1;
      add(axes[which], has_length ? &lengths[which] : nullptr, which + 1 == axes.rank());
    }
    set_scale(options.norm);
  }

  [[nodiscard]] int count() const { return count_; }
  [[nodiscard]] const Axis& operator[](int which) const { return axes_[which]; }
  [[nodiscard]] const Axis& last() const { return axes_[count_ - 1]; }
  [[nodiscard]] double scale() const { return scale_; }

  // Turns the shape of the input into that of the result.
  void resize(index_t* extents) const {
    for (int which = 0; which < count_; ++which) {
      extents[axes_[which].index] = axes_[which].length;
    }
    if (function_.half == TransformFunction::Half::result) {
      extents[last().index] = last().length / 2 + 1;
    }
  }

 private:
  void add(index_t axis, const index_t* given_length, bool is_last) {
    const int index = checked_axis(function_.name, axis, static_cast<int>(shape_.size()));
    index_t length = shape_[to_size(index)];
    if (given_length != nullptr) {
      length = *given_length;
    } else if (is_last && function_.half == TransformFunction::Half::input) {
      length = 2 * (length - 1);
    }
    if (length < 1 && given_length != nullptr) {
      fail<ValueError>(function_.name, ": the number of points is ", length,
                       ", and must be 1 or more");
    }
    if (length < 1) {
      fail<ShapeError>(function_.name, ": axis ", axis, " of shape ", shape_,
                       " is too short to give any points; say how many there are");
    }
    axes_[count_++] = {index, length};
  }

  void set_scale(fft::Norm norm) {
    if (norm == (function_.is_inverse ? fft::Norm::forward : fft::Norm::backward)) {
      return;
    }
    double points = 1;
    for (int which = 0; which < count_; ++which) {
      points *= static_cast<double>(axes_[which].length);
    }
    scale_ = 1 / (norm == fft::Norm::ortho ? std::sqrt(points) : points);
  }

  const TransformFunction& function_;
  std::span<const index_t> shape_;
  int count_ = 0;
  double scale_ = 1;
  Axis axes_[max_rank];  // Those past the count are not initialised.
};

}  // namespace detail::inline NDFUSE_BUILD
}  // namespace ndfuse
