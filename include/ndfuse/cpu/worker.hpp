// One thread's share of a pass: it stages arrays and calls the kernels, tile by tile.
#pragma once

#include <cstring>

#include <ndfuse/cpu/copy.hpp>
#include <ndfuse/cpu/program.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

class Worker {
 public:
  explicit Worker(const Program& program) : program_(program), graph_(program.graph) {
    if (program.scratch_bytes > size_of<decltype(stack_)>) {
      heap_ = allocate_host(program.scratch_bytes);
      scratch_ = heap_.data;
    }
    slots_.extend(program.pass.target() + 1);
    staged_.extend(program.pass.target() + 1);
    for (const Step& step : program.steps) {
      slots_[step.id] = {buffer(step), step.row_stride, step.splat ? 0 : ~index_t{0}};
      staged_[step.id] = {0, 0, 0};
    }
  }

  [[nodiscard]] const Tile& tile() const { return tile_; }
  [[nodiscard]] std::byte* buffer(const Step& step) const { return scratch_ + step.offset; }

  // The columns that kernels run over, padding included.
  [[nodiscard]] index_t width() const { return larger(tile_.columns, program_.lanes); }

  void locate(index_t tile, index_t chunk) { program_.tiling.locate(tile, chunk, tile_); }

  // Computes the inputs of the target on the current tile.
  NDFUSE_NOINLINE void prepare() {
    for (const Step* step = program_.steps.begin(); step != &program_.target(); ++step) {
      const Value& value = graph_[step->id];
      switch (value.type) {
        case Value::Type::array:
        case Value::Type::position:
          fetch(*step, value);
          break;
        case Value::Type::map:
          map(value, buffer(*step), step->row_stride, step->one_row ? 1 : tile_.rows,
              step->splat ? batch_bytes / value.operand.item_size : width(), false);
          break;
        case Value::Type::reduction:
          scan(value, {buffer(*step), step->plane}, true);
          break;
        case Value::Type::sibling:
          break;
      }
    }
  }

  // Computes the target, a map, into the destination.
  void write_map() {
    const Step& step = program_.target();
    std::byte* const destination = program_.pass.destination().data;
    const Value& value = graph_[step.id];
    std::byte* const out =
        step.buffered ? buffer(step) : destination + offset(step) * value.operand.item_size;
    map(value, out, step.row_stride, tile_.rows, width(), program_.stream);
    if (step.buffered) {
      scatter(out, destination);
    }
  }

  void scan(const Value& reduction, Planes out, bool finish) const {
    const bool along = program_.along_rows();
    const ScanCall call{slots_[graph_.inputs(reduction).front()],
                        graph_.parameters(reduction),
                        out,
                        tile_.rows,
                        along ? tile_.columns : width(),
                        finish};
    (along ? code_of(reduction).scan_rows : code_of(reduction).scan_columns)(call);
  }

  // Copies the target's part of the tile from `from` to its place in `destination`.
  void scatter(std::byte* from, std::byte* destination) const {
    const Step& step = program_.target();
    const Value& value = graph_[step.id];
    BoxCopy box;
    for_each_side(step, [&](index_t length, index_t in_buffer, index_t in_array) {
      box.add_axis(length, in_array * value.operand.item_size, in_buffer);
    });
    box.run(code_of(value), value.operand.item_size,
            destination + offset(step) * value.operand.item_size, from);
  }

 private:
  struct Staged {
    index_t offset;
    index_t rows;
    index_t columns;

    friend bool operator==(const Staged&, const Staged&) = default;
  };

  // Of the tile's first element in the step's array.
  [[nodiscard]] index_t offset(const Step& step) const {
    index_t elements = 0;
    for (int loop = 0; loop < program_.plan.rank(); ++loop) {
      elements += tile_.start[loop] * program_.plan.stride(step.operand, loop);
    }
    return elements;
  }

  // Calls visit(length, bytes in the buffer, elements in the array) for each loop that the step's
  // buffer spans, innermost first.
  template <class Visit>
  void for_each_side(const Step& step, Visit visit) const {
    const auto visit_side = [&](LoopRange side, index_t stride) {
      for (int loop = side.begin; loop < side.end; stride *= tile_.length[loop++]) {
        visit(tile_.length[loop], stride, program_.plan.stride(step.operand, loop));
      }
    };
    if (!step.splat) {
      visit_side(program_.tiling.columns(), graph_[step.id].operand.item_size);
    }
    if (!step.one_row) {
      visit_side(program_.tiling.rows(), step.row_stride);
    }
  }

  void fetch(const Step& step, const Value& value) {
    const Staged wanted{offset(step), step.one_row ? 1 : tile_.rows, tile_.columns};
    if (!step.buffered) {
      slots_[step.id].data = value.operand.data + wanted.offset * value.operand.item_size;
    } else if (staged_[step.id] != wanted) {  // A broadcast array is often the same as last time.
      staged_[step.id] = wanted;
      stage(step, value, wanted);
    }
  }

  NDFUSE_NOINLINE void stage(const Step& step, const Value& value, const Staged& part) const {
    const index_t item_size = value.operand.item_size;
    if (value.type == Value::Type::position) {
      count(step, part.offset);
    } else {
      BoxCopy box;
      box.add_axis(step.splat ? batch_bytes / item_size : 1, item_size, 0);
      for_each_side(step, [&](index_t length, index_t in_buffer, index_t in_array) {
        box.add_axis(length, in_buffer, in_array * item_size);
      });
      box.run(code_of(value), item_size, buffer(step),
              value.operand.data + part.offset * item_size);
    }
    if (program_.padded && !step.splat) {
      // Padding repeats a real element, so that idle lanes meet nothing slow or invalid.
      std::byte* const padding = buffer(step) + tile_.columns * item_size;
      code_of(value).copy({padding, step.row_stride, item_size}, {buffer(step), step.row_stride, 0},
                          part.rows, width() - tile_.columns);
    }
  }

  // Fills the buffer of a position. Each loop repeats what the loops inside it wrote, moved on.
  void count(const Step& step, index_t first) const {
    auto* const positions = reinterpret_cast<index_t*>(buffer(step));
    index_t written = step.splat ? lanes_of<index_t> : 1;
    for (index_t lane = 0; lane < written; ++lane) {
      positions[lane] = first;
    }
    index_t columns = written;
    index_t rows = 1;
    const index_t pitch = step.row_stride / size_of<index_t>;
    int sides_left = step.splat ? 0 : program_.tiling.columns().end;
    for_each_side(step, [&](index_t length, index_t in_buffer, index_t in_array) {
      for (index_t index = 1; index < length; ++index) {
        index_t* const copy = positions + index * in_buffer / size_of<index_t>;
        for (index_t row = 0; row < rows; ++row) {
          for (index_t column = 0; column < columns; ++column) {
            copy[row * pitch + column] = positions[row * pitch + column] + index * in_array;
          }
        }
      }
      (sides_left-- > 0 ? columns : rows) *= length;
    });
  }

  void map(const Value& value, std::byte* out, index_t row_stride, index_t rows, index_t columns,
           bool stream) const {
    code_of(value).map({slots_.begin(), graph_.inputs(value).data(), graph_.parameters(value), out,
                        row_stride, rows, columns, stream});
  }

  // Enough for rows of several thousand elements, so that assign() seldom allocates.
  alignas(cache_line) std::byte stack_[64 * 1024];
  const Program& program_;
  const Graph& graph_;
  Buffer heap_;
  std::byte* scratch_ = stack_;
  Tile tile_;
  InlineVector<Slot, 32> slots_;
  InlineVector<Staged, 32> staged_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
