// One thread's share of a pass: it stages arrays and calls the kernels, tile by tile.
#pragma once

#include <ndfuse/backend/cpu/passes/program.hpp>
#include <ndfuse/backend/cpu/passes/staging.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A tile is a few hundred nanoseconds of work, so the calls are laid out once and then only
// amended.
class Worker {
 public:
  NDFUSE_COMPACT explicit Worker(const Program& program)
      : program_(program), graph_(program.graph) {
    if (program.scratch_bytes > size_of<decltype(stack_)>) {
      heap_ = allocate_host(program.scratch_bytes);
      scratch_ = heap_.data;
    }
    slots_.extend(program.pass.target() + 1);
    for (const Instruction& instruction : program.instructions) {
      slots_[instruction.id] = {buffer(instruction), instruction.row_stride,
                                instruction.splat ? 0 : ~index_t{0}};
      const Value::Type type = graph_[instruction.id].type;
      if (type == Value::Type::map) {
        add_map(instruction);
      } else if (type == Value::Type::reduction) {
        add_reduction(instruction);
      } else if (type != Value::Type::sibling) {
        (instruction.buffered ? staged_ : direct_).push_back({&instruction, 0, 0, 0});
      }
    }
    if (program.prefetch) {
      choose_prefetches();
    }
  }

  // Only the constructor ever does.
  static bool may_allocate(const Program& program) {
    return program.scratch_bytes > size_of<decltype(stack_)> ||
           program.pass.target() >= inline_instructions;
  }

  [[nodiscard]] const Tile& tile() const { return tile_; }
  [[nodiscard]] std::byte* buffer(const Instruction& instruction) const {
    return scratch_ + instruction.offset;
  }

  // The columns that kernels run over, padding included.
  [[nodiscard]] index_t width() const { return larger(tile_.columns, program_.lanes); }

  NDFUSE_COMPACT void locate(index_t tile, index_t chunk) {
    program_.tiling.locate(tile, chunk, tile_);
    for (const Source& source : direct_) {
      slots_[source.instruction->id].data =
          address(*source.instruction, graph_[source.instruction->id].operand);
    }
    for (Kernel& kernel : kernels_) {
      resize(kernel);
    }
  }

  // Computes the inputs of the target on the current tile.
  void compute() {
    for (Source& source : staged_) {
      stage(source);
    }
    for (const Kernel* kernel = kernels_.begin(); kernel != &target(); ++kernel) {
      kernel->run();
    }
  }

  // For a target that is a reduction.
  void reduce_target(Planes out, bool finish) {
    target().reduce_call.out = out;
    target().reduce_call.finish = finish;
    target().run();
  }

  // For a target that is a map: computes these tiles into the destination.
  NDFUSE_COMPACT void map_tiles(index_t begin, index_t end) {
    const Instruction& instruction = program_.target();
    const Operand& destination = program_.pass.destination();
    MapCall& call = target().map_call;
    for (index_t tile = begin; tile < end; ++tile) {
      if (tile > begin && program_.tiling.slide(tile_)) {
        for (const Source& source : direct_) {
          slots_[source.instruction->id].data += tile_.rows * source.instruction->row_stride;
        }
        call.out += instruction.buffered ? 0 : tile_.rows * instruction.row_stride;
      } else {
        locate(tile, 0);
        call.out = instruction.buffered ? buffer(instruction) : address(instruction, destination);
      }
      compute();
      target().map(call);
      if (instruction.buffered) {
        Staging(program_, tile_, instruction).scatter(call.out, destination.data);
      }
    }
    if (program_.stream) {
      finish_streaming();
    }
  }

 private:
  // An array, and for one that is staged, the part that its buffer holds.
  struct Source {
    const Instruction* instruction;
    index_t offset;
    index_t rows;
    index_t columns;

    friend bool operator==(const Source&, const Source&) = default;
  };

  // A map, a reduction, or a map and then the reduction of its result.
  struct Kernel {
    const Instruction* map_instruction;
    void (*map)(const MapCall&);
    void (*reduce)(const ReduceCall&);
    void (*map_and_reduce)(const MapCall&, const ReduceCall&);
    MapCall map_call;
    ReduceCall reduce_call;

    void run() const {
      if (map_and_reduce != nullptr) {
        map_and_reduce(map_call, reduce_call);
      } else if (map != nullptr) {
        map(map_call);
      } else {
        reduce(reduce_call);
      }
    }
  };

  Kernel& target() { return kernels_[kernels_.size() - 1]; }

  [[nodiscard]] std::byte* address(const Instruction& instruction, const Operand& array) const {
    return array.data + Staging(program_, tile_, instruction).offset() * array.item_size;
  }

  Kernel& add_kernel() {
    Kernel& kernel = *kernels_.extend();
    kernel.map_instruction = nullptr;
    kernel.map = nullptr;
    kernel.map_and_reduce = nullptr;
    return kernel;
  }

  void add_map(const Instruction& instruction) {
    const Value& value = graph_[instruction.id];
    const bool stream = program_.stream && &instruction == &program_.target();
    Kernel& kernel = add_kernel();
    kernel.map_instruction = &instruction;
    kernel.map = kernels_of(value).map;
    kernel.map_call = {slots_.begin(),
                       graph_.inputs(value).data(),
                       graph_.parameters(value),
                       buffer(instruction),
                       instruction.row_stride,
                       0,
                       0,
                       {},
                       stream};
  }

  void add_reduction(const Instruction& instruction) {
    const Value& value = graph_[instruction.id];
    const KernelTable& kernels = kernels_of(value);
    const int input = graph_.inputs(value).front();
    const Instruction* const last = kernels_.size() > 0 ? target().map_instruction : nullptr;
    const bool joins = program_.along_rows() && !program_.padded && last != nullptr &&
                       last->id == input && !last->one_row && target().map_and_reduce == nullptr &&
                       kernels.map_and_reduce_rows != nullptr;
    Kernel& kernel = joins ? target() : add_kernel();
    kernel.map_and_reduce = joins ? kernels.map_and_reduce_rows : nullptr;
    kernel.reduce = program_.along_rows() ? kernels.reduce_rows : kernels.reduce_columns;
    const bool splat = &instruction != &program_.target();
    kernel.reduce_call = {&slots_[input],
                          graph_.parameters(value),
                          {buffer(instruction), instruction.plane},
                          0,
                          0,
                          true,
                          splat};
  }

  void resize(Kernel& kernel) const {
    if (const Instruction* const instruction = kernel.map_instruction) {
      kernel.map_call.rows = instruction->one_row ? 1 : tile_.rows;
      kernel.map_call.columns =
          instruction->splat ? batch_bytes / graph_[instruction->id].operand.item_size : width();
    }
    kernel.reduce_call.rows = tile_.rows;
    kernel.reduce_call.columns = program_.along_rows() ? tile_.columns : width();
  }

  // The last loop of a tile, and any that feeds a later fold, fetch the next tile of two arrays.
  void choose_prefetches() {
    const Slot* upcoming[2] = {};
    for (const Source& source : direct_) {
      if (!source.instruction->one_row) {
        upcoming[1] = &slots_[source.instruction->id];
        upcoming[0] = upcoming[0] == nullptr ? upcoming[1] : upcoming[0];
      }
    }
    for (Kernel& kernel : kernels_) {
      if (&kernel == &target() || kernel.map_and_reduce != nullptr) {
        std::memcpy(kernel.map_call.upcoming, upcoming, sizeof upcoming);
      }
    }
  }

  NDFUSE_COMPACT void stage(Source& source) const {
    const Instruction& instruction = *source.instruction;
    const Staging staging(program_, tile_, instruction);
    const Source wanted{&instruction, staging.offset(), instruction.one_row ? 1 : tile_.rows,
                        tile_.columns};
    if (source != wanted) {  // A broadcast array is often the same as last time.
      source = wanted;
      staging.gather(buffer(instruction));
    }
  }

  static constexpr int inline_instructions = 16;

  // Enough for rows of several thousand elements, so that assign() seldom allocates.
  alignas(cache_line) std::byte stack_[64 * 1024];
  const Program& program_;
  const Graph& graph_;
  Buffer heap_;
  std::byte* scratch_ = stack_;
  Tile tile_;
  InlineVector<Slot, 2 * inline_instructions> slots_;
  InlineVector<Source, inline_instructions> direct_;
  InlineVector<Source, inline_instructions> staged_;
  InlineVector<Kernel, inline_instructions> kernels_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
