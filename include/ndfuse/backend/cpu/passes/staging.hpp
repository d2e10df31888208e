// Moves one instruction's part of a tile between its array and its buffer.
#pragma once

#include <ndfuse/backend/cpu/kernels/box_copy.hpp>
#include <ndfuse/backend/cpu/passes/program.hpp>
#include <ndfuse/backend/cpu/simd/vector_loop.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

class Staging {
 public:
  Staging(const Program& program, const Tile& tile, const Instruction& instruction)
      : program_(program),
        tile_(tile),
        instruction_(instruction),
        value_(program.graph[instruction.id]),
        item_size_(value_.operand.item_size) {}

  [[nodiscard]] const Instruction& instruction() const { return instruction_; }

  // Of the tile's first element in the array, in elements.
  [[nodiscard]] index_t offset() const {
    index_t elements = 0;
    for (int loop = 0; loop < program_.plan.rank(); ++loop) {
      elements += tile_.start[loop] * program_.plan.stride(instruction_.operand, loop);
    }
    return elements;
  }

  NDFUSE_COMPACT void gather(std::byte* buffer) const {
    if (value_.type == Value::Type::position) {
      count(reinterpret_cast<index_t*>(buffer));
    } else {
      BoxCopy box;
      box.add_axis(instruction_.splat ? batch_bytes / item_size_ : 1, item_size_, 0);
      for_each_loop([&](int /*loop*/, index_t length, index_t in_buffer, index_t in_array) {
        box.add_axis(length, in_buffer, in_array * item_size_);
      });
      box.run(kernels_of(value_), item_size_, buffer, value_.operand.data + offset() * item_size_);
    }
    pad(buffer);
  }

  void pad(std::byte* buffer) const {
    if (program_.padded && !instruction_.splat) {
      // Padding repeats a real element, so that idle lanes meet nothing slow or invalid.
      kernels_of(value_).copy(
          {buffer + tile_.columns * item_size_, instruction_.row_stride, item_size_},
          {buffer, instruction_.row_stride, 0}, instruction_.one_row ? 1 : tile_.rows,
          program_.lanes - tile_.columns);
    }
  }

  NDFUSE_COMPACT void scatter(std::byte* buffer, std::byte* array) const {
    BoxCopy box;
    for_each_loop([&](int /*loop*/, index_t length, index_t in_buffer, index_t in_array) {
      box.add_axis(length, in_array * item_size_, in_buffer);
    });
    box.run(kernels_of(value_), item_size_, array + offset() * item_size_, buffer);
  }

  // Calls visit(loop, length, bytes per step in the buffer, elements per step in the array) for
  // each loop that the buffer spans, innermost first.
  template <class Visit>
  void for_each_loop(Visit visit) const {
    const auto visit_side = [&](LoopRange side, index_t stride) {
      for (int loop = side.begin; loop < side.end; stride *= tile_.length[loop++]) {
        visit(loop, tile_.length[loop], stride, program_.plan.stride(instruction_.operand, loop));
      }
    };
    if (!instruction_.splat) {
      visit_side(program_.tiling.columns(), item_size_);
    }
    if (!instruction_.one_row) {
      visit_side(program_.tiling.rows(), instruction_.row_stride);
    }
  }

 private:
  // Fills the buffer of a position. Each step of a loop copies what the loops inside it wrote, and
  // adds the loop's stride.
  NDFUSE_COMPACT void count(index_t* positions) const {
    const index_t pitch = instruction_.row_stride / item_size_;
    index_t columns = instruction_.splat ? lanes_of<index_t> : 1;
    index_t rows = 1;
    const auto start = read_parameters<index_t>(program_.graph.parameters(value_));
    for (index_t column = 0; column < columns; ++column) {
      positions[column] = start + offset();
    }
    for_each_loop([&](int loop, index_t length, index_t in_buffer, index_t in_array) {
      const index_t step = in_buffer / size_of<index_t>;
      if (rows * columns == 1 && step == 1) {
        count_on(positions, length, in_array);
      } else {
        for (index_t index = 1; index < length; ++index) {
          for (index_t row = 0; row < rows; ++row) {
            add_to_each(positions + index * step + row * pitch, positions + row * pitch, columns,
                        index * in_array);
          }
        }
      }
      (loop < program_.tiling.columns().end ? columns : rows) *= length;
    });
  }

  NDFUSE_NOINLINE static void count_on(index_t* positions, index_t count, index_t stride) {
    const index_t first = positions[0];
    vector_loop(count, [=](index_t index) { positions[index] = first + index * stride; });
  }

  NDFUSE_NOINLINE static void add_to_each(index_t* to, const index_t* from, index_t count,
                                          index_t amount) {
    vector_loop(count, [=](index_t index) { to[index] = from[index] + amount; });
  }

  const Program& program_;
  const Tile& tile_;
  const Instruction& instruction_;
  const Value& value_;
  index_t item_size_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
