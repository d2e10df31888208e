// Where each part lies in the result of concatenate, stack and their kin.
//
// They differ only in the axes of extent 1 that they give each part before the parts are laid end
// to end. vstack sees a vector of 3 as (1, 3), and column_stack sees it as (3, 1).
#pragma once

#include <cstdint>

#include <ndfuse/shape/views.hpp>

namespace ndfuse::detail {

enum class Join : std::uint8_t { concatenate, stack, hstack, vstack, column_stack, dstack };

// The rank of the result, for parts of this rank.
constexpr int joined_rank(Join kind, int rank) {
  if (rank == dynamic_rank || kind == Join::concatenate) {
    return rank;
  }
  switch (kind) {
    case Join::stack:
      return rank + 1;
    case Join::hstack:
      return larger(rank, 1);
    case Join::dstack:
      return larger(rank, 3);
    default:
      return larger(rank, 2);
  }
}

// Call add() with the shape of each part, and then next_slot() with each again.
template <Join Kind>
class JoinPlan {
 public:
  JoinPlan(const char* operation, Extent axis) : operation_(operation), named_axis_(axis) {}

  [[nodiscard]] bool is_empty() const { return axis_ < 0; }
  [[nodiscard]] const DDim& shape() const { return shape_; }
  [[nodiscard]] int axis() const { return axis_; }

  // The parts take turns in the result, and this many elements make one round of them.
  [[nodiscard]] index_t run() const {
    return reduced_count(shape_, last_axes(shape_.rank() - axis_));
  }

  NDFUSE_COMPACT void add(const DDim& part) {
    const int rank = checked_rank(operation_, joined_rank(Kind, part.rank()));
    if (is_empty()) {
      first_ = part;
      const bool joins_vectors = Kind == Join::hstack && rank == 1;
      axis_ = joins_vectors ? 0 : checked_axis(operation_, named_axis_, rank);
      shape_ = with_added_axes(part);
      return;
    }
    DDim expected = shape_;
    const DDim given = rank == shape_.rank() ? with_added_axes(part) : DDim{};
    expected[axis_] = given[axis_];
    if (given != expected) {
      fail<ShapeError>(operation_, ": shapes ", first_, " and ", part, " do not join on axis ",
                       axis_);
    }
    shape_[axis_] += given[axis_];
    check_shape(operation_, shape_);
  }

  void rewind() { start_ = 0; }

  // The view of a row-major result that the next part fills. It has the part's own shape.
  NDFUSE_COMPACT Layout next_slot(const DDim& part) {
    const DDim strides = contiguous_strides(shape_);
    const index_t offset = product(part) == 0 ? 0 : start_ * strides[axis_];
    start_ += with_added_axes(part)[axis_];
    return {part, reduced_shape(strides, added_axes(part.rank()), false), offset};
  }

  // Where short runs of the parts alternate, each part writes to every cache line of the result.
  // It is then quicker to join them in this many slabs, each of which stays in the cache.
  [[nodiscard]] index_t slabs(index_t item_size) const {
    return run() * item_size > 256 ? 1 : larger<index_t>(product(shape_) * item_size >> 18, 1);
  }

 private:
  // The axes of the result that a part of this rank lacks. Bit 0 is the last axis.
  [[nodiscard]] AxisSet added_axes(int rank) const {
    if (Kind == Join::stack) {
      return AxisSet{1} << (rank - axis_);
    }
    if (rank == 1 && Kind == Join::vstack) {
      return 0b10;
    }
    if (rank == 1 && Kind == Join::dstack) {
      return 0b101;
    }
    return last_axes(joined_rank(Kind, rank) - rank);
  }

  [[nodiscard]] DDim with_added_axes(const DDim& part) const {
    const AxisSet added = added_axes(part.rank());
    DDim shape;
    int next = 0;
    for (int back = joined_rank(Kind, part.rank()) - 1; back >= 0; --back) {
      shape.push_back(has_axis_from_end(added, back) ? 1 : part[next++]);
    }
    return shape;
  }

  const char* operation_;
  Extent named_axis_;
  int axis_ = -1;
  DDim first_;
  DDim shape_;
  index_t start_ = 0;
};

}  // namespace ndfuse::detail
