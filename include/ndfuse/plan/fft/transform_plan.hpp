// Fourier transforms of all the lines along one axis, with types and ranks erased. A transform over
// several axes is one such plan for each.
#pragma once

#include <cstdint>

#include <ndfuse/plan/heavy.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// The spectrum of n real numbers is symmetric: bin n - k is the conjugate of bin k. So libraries
// store only bins 0 to n / 2, which are called the half spectrum.
enum class TransformKind : std::uint8_t { complex_to_complex, real_to_complex, complex_to_real };

// One call of a vendor's library, which transforms `count` evenly spaced lines and scales nothing.
// From real numbers it always goes forward, and to real numbers always backward.
struct LineBatch {
  // In elements: from one element of a line to the next, and from one line to the next.
  struct Spacing {
    index_t stride;
    index_t distance;

    friend bool operator==(const Spacing&, const Spacing&) = default;
  };

  index_t length;
  index_t count;
  Spacing from;
  Spacing to;
  TransformKind kind;
  bool is_backward;

  friend bool operator==(const LineBatch&, const LineBatch&) = default;
};

// A Library for this plan takes `float` or `double` as its type. The result may be the very same
// elements as the input. Otherwise the input is left unchanged.
//
// Around the vendor's transform, each line takes these steps where they apply:
//
//   pad with zeros -> conjugate -> make bins 0 and n / 2 real -> TRANSFORM
//                                                  -> scale -> conjugate -> add the other half
struct TransformPlan {
  struct Lines {
    void* data;
    Cuda place;
    index_t extent;
    index_t stride;
  };

  // The order of the arrays in the stack.
  static constexpr int in = 0;
  static constexpr int out = 1;

  TransformKind kind;
  bool is_inverse;
  index_t length;  // The n of the transform.
  double scale;
  Lines input;  // Its extent is at most taken().
  Lines result;
  Stack<2> stack;

  // The arrays are not empty, and their shapes differ only along the axis, which counts from the
  // end.
  TransformPlan(TransformKind what, bool inverse, index_t points, double factor, int back,
                const ArrayRef& from, const ArrayRef& to)
      : kind(what),
        is_inverse(inverse),
        length(points),
        scale(factor),
        input(lines_of(from, back)),
        result(lines_of(to, back)),
        stack({{from, AxisSet{1} << back}, {to, AxisSet{1} << back}}) {}

  [[nodiscard]] NDFUSE_FN bool is_from_real() const {
    return kind == TransformKind::real_to_complex;
  }
  [[nodiscard]] NDFUSE_FN bool is_to_real() const { return kind == TransformKind::complex_to_real; }

  // How many elements of a line the vendor's transform reads, and how many it writes.
  [[nodiscard]] NDFUSE_FN index_t taken() const { return is_to_real() ? length / 2 + 1 : length; }
  [[nodiscard]] NDFUSE_FN index_t given() const { return is_from_real() ? length / 2 + 1 : length; }

  // A real transform in the direction that libraries lack is the other one, with its complex side
  // conjugated.
  [[nodiscard]] NDFUSE_FN bool conjugates_input() const { return is_to_real() && !is_inverse; }
  [[nodiscard]] NDFUSE_FN bool conjugates_result() const { return is_from_real() && is_inverse; }

  // Whether the result wants the whole spectrum of a real input.
  [[nodiscard]] bool adds_other_half() const { return result.extent > given(); }

  // A transform to real numbers destroys what it reads, so it never gets the input itself.
  [[nodiscard]] bool has_steps_before() const { return is_to_real() || input.extent < taken(); }

  [[nodiscard]] bool has_steps_after() const {
    return scale != 1 || conjugates_result() || adds_other_half();
  }

  [[nodiscard]] LineBatch batch(index_t count, LineBatch::Spacing from,
                                LineBatch::Spacing to) const {
    return {length, count, from, to, kind, is_to_real() || (is_inverse && !is_from_real())};
  }

 private:
  static Lines lines_of(const ArrayRef& array, int back) {
    const index_t extent = array.extent(back);
    return {array.data, array.place, extent, extent == 1 ? 1 : array.stride(back)};
  }
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
