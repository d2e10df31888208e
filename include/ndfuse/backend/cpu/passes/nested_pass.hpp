// Runs the inner passes of a NestedPlan, as the outer pass asks for their results.
#pragma once

#include <cstring>
#include <memory>
#include <vector>

#include <ndfuse/backend/cpu/passes/nested_plan.hpp>
#include <ndfuse/backend/cpu/passes/reduction_pass.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// One thread's share of one nested reduction. It holds the results of the last inner tile.
class TileProducer {
 public:
  TileProducer(const NestedPlan& plan, const Program& outer)
      : plan_(plan),
        item_size_(plan.program().pass.destination().item_size),
        worker_(plan.program()),
        stack_(plan.program(), worker_.tile(), worker_.states()) {
    const index_t tile_bytes = outer.tiling.widest() * outer.tiling.tallest() * item_size_;
    in_order_ = allocate_host(tile_bytes);
  }

  [[nodiscard]] int id() const { return plan_.id(); }

  // A buffer whose rows run along the array is filled directly. For any other, the elements are
  // first collected in the array's order.
  NDFUSE_COMPACT void fill(const Staging& staging, std::byte* buffer) {
    rank_ = 0;
    staging.for_each_loop([&](int /*loop*/, index_t length, index_t in_buffer, index_t in_array) {
      if (length > 1) {
        add_axis({length, in_buffer, in_array});
      }
    });
    if (rank_ == 0 || axes_[0].in_buffer == item_size_) {
      copy_box(staging.offset(), buffer);
    } else {
      BoxCopy reorder;
      for (index_t axis = 0, stride = item_size_; axis < rank_; stride *= axes_[axis++].length) {
        reorder.add_axis(axes_[axis].length, axes_[axis].in_buffer, stride);
        axes_[axis].in_buffer = stride;
      }
      copy_box(staging.offset(), in_order_.data);
      reorder.run(kernels_of(plan_.program().graph[id()]), item_size_, buffer, in_order_.data);
    }
    staging.pad(buffer);
  }

 private:
  struct Axis {
    index_t length;
    index_t in_buffer;  // In bytes.
    index_t in_array;   // In elements.
  };

  // Keeps the axes in the order of the array's strides.
  void add_axis(Axis axis) {
    int place = rank_++;
    for (; place > 0 && axes_[place - 1].in_array > axis.in_array; --place) {
      axes_[place] = axes_[place - 1];
    }
    axes_[place] = axis;
  }

  // The innermost axes that are contiguous on both sides are copied as one run.
  NDFUSE_COMPACT void copy_box(index_t first, std::byte* to) {
    int run_axes = 0;
    index_t run = 1;
    while (run_axes < rank_ && axes_[run_axes].in_array == run &&
           axes_[run_axes].in_buffer == run * item_size_) {
      run *= axes_[run_axes++].length;
    }
    const index_t runs = box_size() / run;
    for (index_t number = 0; number < runs; ++number) {
      index_t in_array = first;
      index_t in_buffer = 0;
      for (index_t axis = run_axes, rest = number; axis < rank_; ++axis) {
        const index_t index = axis + 1 == rank_ ? rest : rest % axes_[axis].length;
        rest = axis + 1 == rank_ ? 0 : rest / axes_[axis].length;
        in_array += index * axes_[axis].in_array;
        in_buffer += index * axes_[axis].in_buffer;
      }
      copy_run(in_array, in_array + run, to + in_buffer);
    }
  }

  [[nodiscard]] index_t box_size() const {
    index_t size = 1;
    for (int axis = 0; axis < rank_; ++axis) {
      size *= axes_[axis].length;
    }
    return size;
  }

  NDFUSE_COMPACT void copy_run(index_t first, index_t end, std::byte* to) {
    while (first < end) {
      if (first < held_first_ || first >= held_end_) {
        compute_tile_at(first);
      }
      const index_t count = smaller(end, held_end_) - first;
      std::memcpy(to, worker_.states() + (first - held_first_) * item_size_,
                  to_size(count * item_size_));
      first += count;
      to += count * item_size_;
    }
  }

  void compute_tile_at(index_t element) {
    const Program& program = plan_.program();
    const Instruction& reduction = plan_.reduction();
    index_t tile = 0;
    for (int loop = program.plan.rank() - 1; loop >= 0; --loop) {
      if (const Tiling::Side side = program.tiling.side(loop);
          !program.plan.is_reduced(loop) && side.pieces > 1) {
        const index_t index =
            element / program.plan.stride(reduction.operand, loop) % program.plan.extent(loop);
        tile = tile * side.pieces + smaller(index / side.step, side.pieces - 1);
      }
    }
    stack_.reduce(worker_, tile, 0, program.tiling.chunks());
    const Tile& done = worker_.tile();
    held_first_ = Staging(program, done, reduction).offset();
    held_end_ = held_first_ + (program.along_rows() ? done.rows : done.columns);
  }

  const NestedPlan& plan_;
  index_t item_size_;
  Worker worker_;
  StateStack stack_;
  Buffer in_order_;
  index_t held_first_ = 0;
  index_t held_end_ = 0;
  int rank_ = 0;
  Axis axes_[max_rank];
};

// One thread's producers for the nested reductions of one plan.
class Producers {
 public:
  static Nesting nesting_for(const NestedPlan& outer) { return {&outer, create, destroy, fill}; }

 private:
  static Producers* create(const NestedPlan& outer) {
    auto producers = std::make_unique<Producers>();
    for (const auto& plan : outer.inner()) {
      producers->list_.push_back(std::make_unique<TileProducer>(*plan, outer.program()));
    }
    return producers.release();
  }

  static void destroy(Producers* producers) { std::default_delete<Producers>()(producers); }

  static void fill(Producers& producers, const Staging& staging, std::byte* buffer) {
    for (const auto& producer : producers.list_) {
      if (producer->id() == staging.instruction().id) {
        producer->fill(staging, buffer);
      }
    }
  }

  std::vector<std::unique_ptr<TileProducer>> list_;
};

// Tells each worker of these plans how to make its producers.
NDFUSE_NOINLINE inline void connect_producers(NestedPlan& outer) {
  if (!outer.inner().empty()) {
    outer.program().nesting = Producers::nesting_for(outer);
  }
  for (const auto& plan : outer.inner()) {
    connect_producers(*plan);
  }
}

NDFUSE_COMPILED Outcome attempt_nested(const Pass& pass, Run run, Report* report) {
  if (!NestedPlan::is_candidate(pass, pass.first_unfused())) {
    return Outcome::store_first(pass.first_unfused());
  }
  const auto plan = std::make_unique<NestedPlan>(pass, pass.targets());
  const int obstacle =
      plan->obstacle() == NestedPlan::none ? plan->share_among_threads() : plan->obstacle();
  if (obstacle != NestedPlan::none) {
    return Outcome::store_first(obstacle);
  }
  if (run == Run::real && report != nullptr) {
    report->add_pass(pass, concatenate_text(plan->program().describe(),
                                            ", nested reductions: ", plan->count_nested()));
  } else if (run == Run::real) {
    connect_producers(*plan);
    run_program(plan->program());
  }
  return Outcome::done(true);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
