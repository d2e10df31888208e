// One thread's share of a pass: it stages arrays and calls the kernels, tile by tile.
#pragma once

#include <memory>

#include <ndfuse/backend/cpu/passes/program.hpp>
#include <ndfuse/backend/cpu/passes/staging.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// A tile is only a few hundred nanoseconds of work. So the arguments of each kernel are prepared
// once, and each tile changes only their addresses and sizes.
class Worker {
 public:
  NDFUSE_COMPACT explicit Worker(const Program& program)
      : program_(program), graph_(program.graph), producers_(nullptr, program.nesting.destroy) {
    if (program.scratch_bytes > size_of<decltype(stack_)>) {
      heap_ = allocate_host(program.scratch_bytes);
      scratch_ = heap_.data;
    }
    if (program.nesting.plan != nullptr) {
      producers_.reset(program.nesting.create(*program.nesting.plan));
    }
    slots_.extend(program.pass.end());
    for (const Instruction& instruction : program.instructions) {
      slots_[instruction.id] = {instruction.unstored ? nullptr : buffer(instruction),
                                instruction.row_stride, instruction.splat ? 0 : all_columns};
      const Value::Type type = graph_[instruction.id].type;
      if (instruction.destination != nullptr && !instruction.keeps_states) {
        (instruction.buffered ? scattered_ : direct_).push_back({&instruction, 0, 0, 0});
      }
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

  // Whether the constructor may take memory from the heap. No other member does.
  static bool may_allocate(const Program& program) {
    return program.scratch_bytes > size_of<decltype(stack_)> || program.nesting.plan != nullptr ||
           program.instructions.size() > inline_instructions || program.pass.end() > inline_slots;
  }

  [[nodiscard]] const Tile& tile() const { return tile_; }
  [[nodiscard]] std::byte* buffer(const Instruction& instruction) const {
    return scratch_ + instruction.offset;
  }

  // Level 0 of the states.
  [[nodiscard]] std::byte* states() const { return scratch_ + program_.states_offset; }

  // The columns that kernels run over, padding included.
  [[nodiscard]] index_t width() const { return larger(tile_.columns, program_.lanes); }

  NDFUSE_COMPACT void locate(index_t tile, index_t chunk) {
    program_.tiling.locate(tile, chunk, tile_);
    for (const Source& source : direct_) {
      const Instruction& instruction = *source.instruction;
      const Operand& array = instruction.destination != nullptr ? *instruction.destination
                                                                : graph_[instruction.id].operand;
      slots_[instruction.id].data =
          array.data + Staging(program_, tile_, instruction).offset() * array.item_size;
    }
    for (Kernel& kernel : kernels_) {
      resize(kernel);
    }
  }

  // Runs every kernel on the current tile, and writes the targets that keep no states. The others
  // leave their states at this level, or their results if they `finish`.
  NDFUSE_COMPACT void compute(int level, bool finish) {
    for (Source& source : staged_) {
      stage(source);
    }
    for (int index = 0; prefetched_[0] != nullptr && index < 2; ++index) {
      upcoming_[index] = next_tile(*prefetched_[index]);
    }
    for (Kernel& kernel : kernels_) {
      if (kernel.map_instruction != nullptr) {
        kernel.map_call.out = const_cast<std::byte*>(slots_[kernel.map_instruction->id].data);
      }
      if (kernel.states != nullptr) {
        kernel.reduce_call.out.data = kernel.states + level * program_.state_bytes;
        kernel.reduce_call.finish = finish;
      }
      kernel.run();
    }
    for (const Source& target : scattered_) {
      const Instruction& instruction = *target.instruction;
      Staging(program_, tile_, instruction)
          .scatter(buffer(instruction), instruction.destination->data);
    }
  }

  // Computes these tiles, for a pass in which no reduction keeps states.
  NDFUSE_COMPACT void map_tiles(index_t begin, index_t end) {
    for (index_t tile = begin; tile < end; ++tile) {
      if (tile > begin && program_.tiling.slide(tile_)) {
        for (const Source& source : direct_) {
          slots_[source.instruction->id].data += tile_.rows * source.instruction->row_stride;
        }
      } else {
        locate(tile, 0);
      }
      compute(0, true);
    }
    finish_writing();
  }

  void finish_writing() const {
    if (program_.stream) {
      finish_streaming();
    }
  }

 private:
  // An array or a destination. For an array that is staged, it also says which part of it is in the
  // buffer.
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
    std::byte* states;  // At level 0, for a reduction that keeps them; otherwise null.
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

  Kernel& last_kernel() { return kernels_[kernels_.size() - 1]; }

  Kernel& add_kernel() {
    Kernel& kernel = *kernels_.extend();
    kernel.map_instruction = nullptr;
    kernel.states = nullptr;
    kernel.map = nullptr;
    kernel.map_and_reduce = nullptr;
    return kernel;
  }

  void add_map(const Instruction& instruction) {
    const Value& value = graph_[instruction.id];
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
                       instruction.streams};
  }

  void add_reduction(const Instruction& instruction) {
    const Value& value = graph_[instruction.id];
    const KernelTable& kernels = kernels_of(value);
    const int input = graph_.inputs(value).front();
    const Instruction* const last = kernels_.size() > 0 ? last_kernel().map_instruction : nullptr;
    const bool joins = last != nullptr && last_kernel().map_and_reduce == nullptr &&
                       program_.may_join(*last, value);
    Kernel& kernel = joins ? last_kernel() : add_kernel();
    kernel.map_and_reduce = joins ? kernels.map_and_reduce_rows : nullptr;
    kernel.reduce = program_.along_rows() ? kernels.reduce_rows : kernels.reduce_columns;
    kernel.states = instruction.keeps_states ? states() + instruction.offset : nullptr;
    kernel.reduce_call = {
        &slots_[input], graph_.parameters(value), {buffer(instruction), instruction.plane}, 0, 0,
        true,           !instruction.keeps_states};
  }

  void resize(Kernel& kernel) const {
    const bool packed = program_.tiling.is_packed();
    if (kernel.map_instruction != nullptr && packed) {
      kernel.map_call.rows = 1;
      kernel.map_call.columns = tile_.rows * tile_.columns;
    } else if (const Instruction* const instruction = kernel.map_instruction) {
      kernel.map_call.rows = instruction->one_row ? 1 : tile_.rows;
      kernel.map_call.columns =
          instruction->splat ? batch_bytes / graph_[instruction->id].operand.item_size : width();
    }
    kernel.reduce_call.rows = tile_.rows;
    kernel.reduce_call.columns = program_.along_rows() || packed ? tile_.columns : width();
  }

  // The last kernel, and any map that runs with a reduction, prefetch the next tile of two arrays.
  void choose_prefetches() {
    const auto choose = [&](const Instruction& array) {
      if (graph_[array.id].type == Value::Type::array && !array.one_row && !array.nested) {
        prefetched_[1] = &array;
        prefetched_[0] = prefetched_[0] == nullptr ? &array : prefetched_[0];
      }
    };
    for (const Source& source : staged_) {
      if (!program_.along_rows() &&
          program_.plan.transposed_loop(source.instruction->operand) > 0) {
        choose(*source.instruction);
      }
    }
    for (const Source& source : direct_) {
      choose(*source.instruction);
    }
    for (Kernel& kernel : kernels_) {
      if (prefetched_[0] != nullptr &&
          (&kernel == &last_kernel() || kernel.map_and_reduce != nullptr)) {
        kernel.map_call.upcoming = upcoming_;
      }
    }
  }

  // A fused pass goes down its rows, and a transposing one along them. The lines of a transposed
  // array are the columns of the tile.
  [[nodiscard]] NextTile next_tile(const Instruction& array) const {
    const Operand& elements = graph_[array.id].operand;
    const auto after = [](const std::byte* data, index_t bytes) {
      return reinterpret_cast<std::uintptr_t>(data) + static_cast<std::uintptr_t>(bytes);
    };
    if (array.buffered) {
      const index_t line = program_.plan.stride(array.operand, 0) * elements.item_size;
      const index_t offset = Staging(program_, tile_, array).offset() * elements.item_size;
      return {after(elements.data, offset + tile_.columns * line), line};
    }
    const index_t step =
        program_.along_rows() ? tile_.rows * array.row_stride : tile_.columns * elements.item_size;
    return {after(slots_[array.id].data, step), array.row_stride};
  }

  NDFUSE_COMPACT void stage(Source& source) const {
    const Instruction& instruction = *source.instruction;
    const Staging staging(program_, tile_, instruction);
    const Source wanted{&instruction, staging.offset(), instruction.one_row ? 1 : tile_.rows,
                        tile_.columns};
    if (source == wanted) {  // A broadcast array is often the same as last time.
      return;
    }
    source = wanted;
    if (instruction.nested) {
      program_.nesting.fill(*producers_, staging, buffer(instruction));
    } else {
      staging.gather(buffer(instruction));
    }
  }

  static constexpr int inline_instructions = 32;
  static constexpr int inline_slots = 64;

  // Enough for rows of several thousand elements, so that assign() seldom allocates.
  alignas(cache_line) std::byte stack_[64 * 1024];
  const Program& program_;
  const Graph& graph_;
  Buffer heap_;
  std::byte* scratch_ = stack_;
  std::unique_ptr<Producers, void (*)(Producers*)> producers_;
  Tile tile_;
  const Instruction* prefetched_[2] = {};
  NextTile upcoming_[2];
  InlineVector<Slot, inline_slots> slots_;
  InlineVector<Source, inline_instructions> direct_;
  InlineVector<Source, inline_instructions> staged_;
  InlineVector<Source, inline_instructions> scattered_;  // The targets that are buffered.
  InlineVector<Kernel, inline_instructions> kernels_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
