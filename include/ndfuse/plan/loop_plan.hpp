// The loop nest of one pass: which axes it has, and in which order.
#pragma once

#include <ndfuse/core/inline_vector.hpp>
#include <ndfuse/shape/operand.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Loops are numbered from the innermost. Add every operand, then call sort(), then merge().
class LoopPlan {
 public:
  struct Strides {
    index_t along[max_rank];
  };

  // Axes of extent 1 need no loop.
  LoopPlan(const Operand& domain, AxisSet reduced) {
    for (int back = 0; back < domain.rank; ++back) {
      if (domain.extents[back] != 1) {
        loops_[rank_++] = {domain.extents[back], back, has_axis_from_end(reduced, back)};
      }
    }
  }

  // Returns the operand's number. Earlier operands have more say in the order of the loops.
  int add(const Operand& operand) {
    Strides& strides = *operands_.extend();
    for (int loop = 0; loop < rank_; ++loop) {
      strides.along[loops_[loop].axis] = operand.stride(loops_[loop].axis);
    }
    return operands_.size() - 1;
  }

  // Orders the loops so that those with smaller strides are further inside.
  void sort() {
    for (int next = 1; next < rank_; ++next) {
      int place = next;
      for (int loop = next - 1; loop >= 0; --loop) {
        const index_t order = compare(next, loop);
        if (order > 0) {
          break;
        }
        place = order < 0 ? loop : place;
      }
      move(next, place);
    }
  }

  // Moves the reduced loops, or else the others, to the inside. Returns how many those are.
  int gather_inside(bool reduced) {
    int count = 0;
    for (int loop = 0; loop < rank_; ++loop) {
      if (loops_[loop].reduced == reduced) {
        move(loop, count++);
      }
    }
    return count;
  }

  // Makes one loop of two neighbours if, in every operand, the outer stride is the inner stride
  // times the inner extent. A contiguous matrix then takes one loop.
  void merge() {
    int merged = smaller(rank_, 1);
    for (int loop = 1; loop < rank_; ++loop) {
      if (continues(merged - 1, loop)) {
        loops_[merged - 1].extent *= extent(loop);
      } else {
        loops_[merged++] = loops_[loop];
      }
    }
    rank_ = merged;
  }

  // Puts loop `from` at the place `to`, further inside.
  void move(int from, int to) {
    const Loop moved = loops_[from];
    for (int loop = from; loop > to; --loop) {
      loops_[loop] = loops_[loop - 1];
    }
    loops_[to] = moved;
  }

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int operands() const { return operands_.size(); }
  [[nodiscard]] index_t extent(int loop) const { return loops_[loop].extent; }
  [[nodiscard]] bool is_reduced(int loop) const { return loops_[loop].reduced; }

  [[nodiscard]] index_t stride(int operand, int loop) const {
    return operands_[operand].along[loops_[loop].axis];
  }

  // The product of the extents of the loops from `begin` up to `end`.
  [[nodiscard]] index_t size(int begin, int end) const {
    index_t count = 1;
    for (int loop = begin; loop < end; ++loop) {
      count *= extent(loop);
    }
    return count;
  }

  // The first loop after the innermost along which the operand is contiguous while the innermost
  // jumps, as in a transposed matrix; otherwise 0.
  [[nodiscard]] int transposed_loop(int operand) const {
    for (int loop = 1; loop < rank_; ++loop) {
      if (stride(operand, loop) == 1 && magnitude(stride(operand, 0)) > 1) {
        return loop;
      }
    }
    return 0;
  }

 private:
  struct Loop {
    index_t extent;
    int axis;
    bool reduced;
  };

  // Negative if loop `a` belongs inside `b`, and 0 if no operand cares.
  [[nodiscard]] index_t compare(int a, int b) const {
    for (int operand = 0; operand < operands(); ++operand) {
      const index_t along_a = magnitude(stride(operand, a));
      const index_t along_b = magnitude(stride(operand, b));
      if (along_a != 0 && along_b != 0 && along_a != along_b) {
        return along_a - along_b;
      }
    }
    return 0;
  }

  [[nodiscard]] bool continues(int inner, int outer) const {
    bool even = is_reduced(inner) == is_reduced(outer);
    for (int operand = 0; even && operand < operands(); ++operand) {
      even = stride(operand, outer) == stride(operand, inner) * extent(inner);
    }
    return even;
  }

  int rank_ = 0;
  Loop loops_[max_rank];
  InlineVector<Strides, 16> operands_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
