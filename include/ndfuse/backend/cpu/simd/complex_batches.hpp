// Arithmetic on a batch of complex numbers, done on its parts as a batch of real ones:
//
//   [re0 im0 re1 im1 ...]
//
// This replaces the loop over the lanes of a PortableBatch, which compilers vectorise poorly. The
// formulas are those of functors/complex.hpp.
#pragma once

#include <bit>
#include <complex>

#include <ndfuse/backend/cpu/simd/shuffles.hpp>
#include <ndfuse/functors/math/power.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class T>
concept HasSimdParts = math::Simd<Batch<T>>;

template <class T>
using ComplexBatch = Batch<math::Complex<T>>;

template <class T>
struct ComplexParts {
  using V = Batch<T>;

  static V of(const ComplexBatch<T>& z) { return std::bit_cast<V>(z); }
  static ComplexBatch<T> joined(V parts) { return std::bit_cast<ComplexBatch<T>>(parts); }

  static V pairs(T first, T second) {
    return shuffle_lanes<Pick<0, V::size + 1>>(V(first), V(second));
  }

  // Each of these gives, for a + bi, the pair in its comment.
  static V real(V z) { return shuffle_lanes<Pick<0, 0>>(z, z); }       // a a
  static V imaginary(V z) { return shuffle_lanes<Pick<1, 1>>(z, z); }  // b b
  static V swapped(V z) { return shuffle_lanes<Pick<1, 0>>(z, z); }    // b a
  static V times_i(V z) { return swapped(conjugate(z)); }              // -b a
  static V over_i(V z) { return conjugate(swapped(z)); }               // b -a

  static V conjugate(V z) { return z ^ pairs(T{0}, -T{0}); }

  // Without the barriers, g++ loads each operand twice, and then waits longer for memory.
  static V product(V a, V b) {
    a = math::rounded(a);
    b = math::rounded(b);
    return fma(real(a), b, imaginary(a) * times_i(b));
  }

  static V quotient(V a, V b) {
    const auto is_moderate = [](V size) {
      return size >= V(math::range_step<T, -4>) && size <= V(math::range_step<T, 4>);
    };
    const V a_size = abs(a) + swapped(abs(a));
    const auto usual =
        is_moderate(abs(b) + swapped(abs(b))) && (is_moderate(a_size) || a_size == V(0));
    const auto turns = real(abs(b)) < imaginary(abs(b));
    const V dividend = select(turns, over_i(a), a);
    const V divisor = select(turns, over_i(b), b);
    const V ratio = imaginary(divisor) / real(divisor);
    const V quick =
        fma(over_i(dividend), ratio, dividend) / fma(imaginary(divisor), ratio, real(divisor));
    return any(!usual) ? select(usual, quick, by_lanes(math::Divide<std::complex<T>>{}, a, b))
                       : quick;
  }

  // Only squares are done on the parts. The others are left to the op.
  template <class Op>
  static V power(V x, V y) {
    const V two = pairs(2, 0);
    const V square = product(x, x);
    if (!any(y != two)) {
      return square;
    }
    return select(real(y) == V(2) && imaginary(y) == V(0), square, by_lanes(Op{}, x, y));
  }

 private:
  template <std::size_t First, std::size_t Second>
  struct Pick {
    static constexpr std::size_t source(std::size_t lane) {
      return lane / 2 * 2 + (lane % 2 == 0 ? First : Second);
    }
  };

  template <class Op>
  NDFUSE_NOINLINE static V by_lanes(Op op, V a, V b) {
    return of(lanewise(op, joined(a), joined(b)));
  }
};

// The same batch in a register, with the primitives of a product's reducer. As in a PortableBatch,
// the order of two numbers is that of their real parts.
template <class T>
struct ComplexRegister {
  using Parts = ComplexParts<T>;
  using Self = ComplexRegister;

  Batch<T> parts;

  explicit ComplexRegister(Batch<T> all_parts) : parts(all_parts) {}
  explicit ComplexRegister(math::Complex<T> z) : parts(Parts::pairs(z.re, z.im)) {}
  explicit operator ComplexBatch<T>() const { return Parts::joined(parts); }

  friend Self operator+(Self a, Self b) { return Self(a.parts + b.parts); }
  friend Self operator-(Self a, Self b) { return Self(a.parts - b.parts); }
  friend Self operator*(Self a, Self b) { return Self(Parts::product(a.parts, b.parts)); }
  friend auto operator<(Self a, Self b) { return Parts::real(a.parts) < Parts::real(b.parts); }
  friend auto operator>(Self a, Self b) { return b < a; }

  friend Self select(typename Batch<T>::batch_bool_type mask, Self a, Self b) {
    return Self(select(mask, a.parts, b.parts));
  }

  friend Self size_of_parts(Self z) { return Self(abs(z.parts) + Parts::swapped(abs(z.parts))); }
  friend Self scaled_by_real(Self z, Self factor) {
    return Self(z.parts * Parts::real(factor.parts));
  }
};

template <HasSimdParts T, std::size_t N>
ComplexRegister<T> in_register(PortableBatch<math::Complex<T>, N> z) {
  return ComplexRegister<T>(ComplexParts<T>::of(z));
}

template <class Op, template <class> class... Ops>
concept OneOf = (std::same_as<Op, Ops<typename Op::Input>> || ...);

template <OneOf<math::Add, math::Subtract, math::Multiply, math::Square, math::Divide, math::Power,
                math::Conjugate>
              Op,
          HasSimdParts T, std::size_t N, class... Batches>
auto apply_to_lanes([[maybe_unused]] Op op, const PortableBatch<math::Complex<T>, N>& first,
                    const Batches&... others) {
  using Parts = ComplexParts<T>;
  const Batch<T> operands[] = {Parts::of(first), Parts::of(others)...};
  const Batch<T> a = operands[0];
  const Batch<T> b = operands[sizeof...(others)];
  if constexpr (OneOf<Op, math::Multiply, math::Square>) {
    return Parts::joined(Parts::product(a, b));
  } else if constexpr (OneOf<Op, math::Divide>) {
    return Parts::joined(Parts::quotient(a, b));
  } else if constexpr (OneOf<Op, math::Power>) {
    return Parts::joined(Parts::template power<Op>(a, b));
  } else if constexpr (OneOf<Op, math::Conjugate>) {
    return Parts::joined(Parts::conjugate(a));
  } else {
    return Parts::joined(op(a, b));
  }
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
