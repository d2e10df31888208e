// The QR factorisation of tiny matrices, by Householder's reflections and with LAPACK's signs.
#pragma once

#include <ndfuse/functors/linalg/tiny_matrix.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny {

// Factorises a matrix in place. Step j makes the reflection I - tau v v^H that clears column j
// below the diagonal. The first element of v is 1, and the others take the place of those zeros:
//
//   | r   r   r |
//   | v0  r   r |
//   | v0  v1  r |
//   | v0  v1  v2|
//
// The diagonal of R is real.
template <class E>
class Householder {
 public:
  NDFUSE_FN explicit Householder(Matrix<E>& a) : a_(a) {
    for (int step = 0; step < smaller(a.rows, a.columns); ++step) {
      make_reflection(step);
      reflect(step, conjugate(tau_[step]), a, step + 1);
    }
  }

  // Sets q to the first columns of Q.
  NDFUSE_FN void form_q(Matrix<E>& q) const {
    q.set_identity();
    for (int step = smaller(a_.rows, a_.columns) - 1; step >= 0; --step) {
      reflect(step, tau_[step], q, step);
    }
  }

 private:
  using V = real_of<E>;

  NDFUSE_FN void make_reflection(int step) {
    const V zero = splat<E>(0);
    const V one = splat<E>(1);
    const E head = a_(step, step);
    V size_to_clear = rough_size(head - from_real<E>(real_part(head)));
    NDFUSE_ROLLED
    for (int row = step + 1; row < a_.rows; ++row) {
      size_to_clear = larger_lanes(size_to_clear, rough_size(a_(row, step)));
    }
    const auto is_clear = size_to_clear == zero;
    const V scale = power_of_two_near(larger_lanes(size_to_clear, rough_size(head)));
    const V factor = one / scale;
    V squares = zero;
    NDFUSE_ROLLED
    for (int row = step; row < a_.rows; ++row) {
      squares = squares + squared_size(times(a_(row, step), factor));
    }
    // The new head gets the sign opposite to the old one's, so that their difference cannot cancel.
    const V length = select(is_clear, one, sqrt(squares));
    const V new_head = select(real_part(head) < zero, length, -length);
    const E difference = times(head, factor) - from_real<E>(new_head);
    tau_[step] = choose(is_clear, from_real<E>(zero), divided(-difference, new_head));
    const E inverse = divided(from_real<E>(one), difference);
    NDFUSE_ROLLED
    for (int row = step + 1; row < a_.rows; ++row) {
      a_(row, step) = times(a_(row, step), factor) * inverse;
    }
    a_(step, step) = choose(is_clear, head, from_real<E>(new_head * scale));
  }

  // Multiplies the columns of m, from `first` on, by I - tau v v^H.
  NDFUSE_FN void reflect(int step, E tau, Matrix<E>& m, int first) const {
    NDFUSE_ROLLED
    for (int column = first; column < m.columns; ++column) {
      E along = m(step, column);
      NDFUSE_ROLLED
      for (int row = step + 1; row < m.rows; ++row) {
        along = along + conjugate(a_(row, step)) * m(row, column);
      }
      along = along * tau;
      m(step, column) = m(step, column) - along;
      NDFUSE_ROLLED
      for (int row = step + 1; row < m.rows; ++row) {
        m(row, column) = m(row, column) - a_(row, step) * along;
      }
    }
  }

  Matrix<E>& a_;
  E tau_[most_extent];
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math::tiny
