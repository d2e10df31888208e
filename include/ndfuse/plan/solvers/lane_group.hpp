// A few neighbouring problems of a plan, one in each lane: a SIMD batch of them on the host, and
// a single one in a thread of a device.
#pragma once

#include <cstring>

#include <ndfuse/plan/solvers/plans.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// T is the lane type of the matrices' elements, and V is a batch of their parts, or just one.
template <class T, class V>
class LaneGroup {
 public:
  using Lane = T;
  using Real = math::tiny::real_of<T>;
  using Element = std::conditional_t<math::is_complex_lane<T>, math::Complex<V>, V>;
  using Matrix = math::tiny::Matrix<Element>;

  static constexpr int lanes = static_cast<int>(size_of<V> / size_of<Real>);

  NDFUSE_FN LaneGroup(const MatrixProblems& problems, index_t first_problem)
      : first(first_problem),
        count(static_cast<int>(smaller<index_t>(lanes, problems.stack.count - first))),
        problems_(problems),
        faults_(Real{0}) {}

  const index_t first;
  const int count;  // The lanes past these repeat the first.

  // Fills the matrix from an operand. With `is_lower`, what is above the diagonal gets zeros.
  NDFUSE_FN NDFUSE_NOINLINE void load(Matrix& to, StridedMatrices from, bool is_lower = false) {
    const auto* const data = static_cast<const Real*>(from.data);
    const int filled = count;
    V is_finite(Real{1});
    if (is_lower) {
      to.set_identity();
    }
    if (lanes == 1 || filled == 1) {
      const index_t start = problems_.start_of(from, first) * parts;
      visit(to, from, is_lower, [&](V& batch, index_t offset) {
        batch = V(data[start + offset]);
        is_finite = finite_or_zero(batch, is_finite);
      });
    } else {
      index_t starts[to_size(lanes)] = {};
      for (int lane = 0; lane < filled; ++lane) {
        starts[lane] = problems_.start_of(from, first + lane) * parts;
      }
      visit(to, from, is_lower, [&](V& batch, index_t offset) {
        gather(batch, filled, [&](int lane) { return data[starts[lane] + offset]; });
      });
      // This is a pass of its own, since a batch is slow to read just after its lanes were written.
      visit(to, from, is_lower,
            [&](V& batch, index_t /*offset*/) { is_finite = finite_or_zero(batch, is_finite); });
    }
    require(is_finite, not_finite_fault(from));
  }

  // Writes value(row, column) to each element of a result. It is an Element or a V. Adding 0 turns
  // -0 into 0, since the sign of a zero could depend on the other lanes.
  template <class Value>
  NDFUSE_FN void store(StridedMatrices to, Value value) const {
    using Stored = decltype(lane_of(value(0, 0), 0));
    const int filled = count;
    const index_t first_problem = first;
    const index_t step = to.rows * to.columns;
    for (int row = 0; row < to.rows; ++row) {
      NDFUSE_ROLLED
      for (int column = 0; column < to.columns; ++column) {
        const auto element = value(row, column);
        const auto tidy = element + math::tiny::from_real<decltype(value(0, 0))>(V(Real{0}));
        Stored* const of_first = to.at<Stored>(first_problem, row, column);
        math::store_lane(of_first, lane_of(tidy, 0));
        NDFUSE_ROLLED
        for (int lane = 1; lane < filled; ++lane) {
          math::store_lane(of_first + lane * step, lane_of(tidy, lane));
        }
      }
    }
  }

  NDFUSE_FN NDFUSE_NOINLINE void store_matrix(const StridedMatrices& to, const Matrix& from) const {
    store(to, [&](int row, int column) { return from(row, column); });
  }

  NDFUSE_FN void store_values(const StridedMatrices& to,
                              const math::tiny::Diagonal<V>& values) const {
    store(to, [&](int row, int /*column*/) { return values[row]; });
  }

  // A batch of value(lane).
  template <class Value>
  [[nodiscard]] NDFUSE_FN V batch_of(Value value) const {
    V batch;
    gather(batch, count, value);
    return batch;
  }

  NDFUSE_FN static Real lane_of(const V& batch, int lane) {
    Real value;
    memcpy(&value, reinterpret_cast<const unsigned char*>(&batch) + lane * size_of<Real>,
           sizeof value);
    return value;
  }

  NDFUSE_FN static math::Complex<Real> lane_of(const math::Complex<V>& batch, int lane) {
    return {lane_of(batch.re, lane), lane_of(batch.im, lane)};
  }

  // Records the fault in the lanes where `is_sound` is 0, unless they have one already.
  NDFUSE_FN void require(V is_sound, MatrixFault fault) {
    using math::select;
    const V zero(Real{0});
    const V code(static_cast<Real>(static_cast<int>(fault)));
    faults_ = select(faults_ == zero, select(is_sound == zero, code, zero), faults_);
  }

  [[nodiscard]] NDFUSE_FN bool has_fault() const {
    using math::any;
    return any(faults_ != V(Real{0}));
  }

  [[nodiscard]] NDFUSE_FN MatrixFault fault_of(int lane) const {
    return static_cast<MatrixFault>(static_cast<int>(lane_of(faults_, lane)));
  }

 private:
  static constexpr int parts = math::is_complex_lane<T> ? 2 : 1;

  // Calls action(batch, offset) for each real part that is read. The offset counts such parts.
  template <class Action>
  NDFUSE_FN static void visit(Matrix& to, StridedMatrices from, bool is_lower, Action action) {
    for (int row = 0; row < from.rows; ++row) {
      const index_t columns = is_lower ? row + 1 : from.columns;
      NDFUSE_ROLLED
      for (int column = 0; column < columns; ++column) {
        const index_t offset = (row * from.row_stride + column * from.column_stride) * parts;
        for (int part = 0; part < parts; ++part) {
          action(part_of(to(row, column), part), offset + part);
        }
      }
    }
  }

  NDFUSE_FN static V& part_of(V& batch, int /*part*/) { return batch; }

  NDFUSE_FN static V& part_of(math::Complex<V>& batch, int part) {
    return part == 0 ? batch.re : batch.im;
  }

  NDFUSE_FN static V finite_or_zero(V x, V if_finite) {
    using math::abs;
    using math::select;
    return select(abs(x) <= V(largest<Real>), if_finite, V(Real{0}));
  }

  template <class Value>
  NDFUSE_FN static void gather(V& batch, int filled, Value value) {
    const auto set = [&](int lane) {
      const Real number = value(lane);
      memcpy(reinterpret_cast<unsigned char*>(&batch) + lane * size_of<Real>, &number,
             sizeof number);
    };
    if (filled == lanes) {
      NDFUSE_UNROLL
      for (int lane = 0; lane < lanes; ++lane) {
        set(lane);
      }
    } else {
      batch = V(value(0));
      NDFUSE_ROLLED
      for (int lane = 1; lane < filled; ++lane) {
        set(lane);
      }
    }
  }

  const MatrixProblems& problems_;
  V faults_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
