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
    for (const Step& step : program.steps) {
      slots_[step.id] = {buffer(step), step.row_stride, step.splat ? 0 : ~index_t{0}};
      const Value::Type type = graph_[step.id].type;
      if (type == Value::Type::map) {
        add_map(step);
      } else if (type == Value::Type::reduction) {
        add_scan(step);
      } else if (type != Value::Type::sibling) {
        (step.buffered ? staged_ : direct_).push_back({&step, 0, 0, 0});
      }
    }
    if (program.prefetch) {
      choose_prefetches();
    }
  }

  // Only the constructor ever does.
  static bool may_allocate(const Program& program) {
    return program.scratch_bytes > size_of<decltype(stack_)> ||
           program.pass.target() >= inline_steps;
  }

  [[nodiscard]] const Tile& tile() const { return tile_; }
  [[nodiscard]] std::byte* buffer(const Step& step) const { return scratch_ + step.offset; }

  // The columns that kernels run over, padding included.
  [[nodiscard]] index_t width() const { return larger(tile_.columns, program_.lanes); }

  NDFUSE_COMPACT void locate(index_t tile, index_t chunk) {
    program_.tiling.locate(tile, chunk, tile_);
    for (const Source& source : direct_) {
      slots_[source.step->id].data = address(*source.step, graph_[source.step->id].operand);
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
  void scan_target(Planes out, bool finish) {
    target().scan_call.out = out;
    target().scan_call.finish = finish;
    target().run();
  }

  // For a target that is a map: computes these tiles into the destination.
  NDFUSE_COMPACT void map_tiles(index_t begin, index_t end) {
    const Step& step = program_.target();
    const Operand& destination = program_.pass.destination();
    MapCall& call = target().map_call;
    for (index_t tile = begin; tile < end; ++tile) {
      if (tile > begin && program_.tiling.slide(tile_)) {
        for (const Source& source : direct_) {
          slots_[source.step->id].data += tile_.rows * source.step->row_stride;
        }
        call.out += step.buffered ? 0 : tile_.rows * step.row_stride;
      } else {
        locate(tile, 0);
        call.out = step.buffered ? buffer(step) : address(step, destination);
      }
      compute();
      target().map(call);
      if (step.buffered) {
        Staging(program_, tile_, step).scatter(call.out, destination.data);
      }
    }
    if (program_.stream) {
      finish_streaming();
    }
  }

 private:
  // An array, and for one that is staged, the part that its buffer holds.
  struct Source {
    const Step* step;
    index_t offset;
    index_t rows;
    index_t columns;

    friend bool operator==(const Source&, const Source&) = default;
  };

  // A map, a scan, or a map and then the scan of its result.
  struct Kernel {
    const Step* map_step;
    void (*map)(const MapCall&);
    void (*scan)(const ScanCall&);
    void (*map_and_scan)(const MapCall&, const ScanCall&);
    MapCall map_call;
    ScanCall scan_call;

    void run() const {
      if (map_and_scan != nullptr) {
        map_and_scan(map_call, scan_call);
      } else if (map != nullptr) {
        map(map_call);
      } else {
        scan(scan_call);
      }
    }
  };

  Kernel& target() { return kernels_[kernels_.size() - 1]; }

  [[nodiscard]] std::byte* address(const Step& step, const Operand& array) const {
    return array.data + Staging(program_, tile_, step).offset() * array.item_size;
  }

  Kernel& add_kernel() {
    Kernel& kernel = *kernels_.extend();
    kernel.map_step = nullptr;
    kernel.map = nullptr;
    kernel.map_and_scan = nullptr;
    return kernel;
  }

  void add_map(const Step& step) {
    const Value& value = graph_[step.id];
    const bool stream = program_.stream && &step == &program_.target();
    Kernel& kernel = add_kernel();
    kernel.map_step = &step;
    kernel.map = code_of(value).map;
    kernel.map_call = {slots_.begin(),
                       graph_.inputs(value).data(),
                       graph_.parameters(value),
                       buffer(step),
                       step.row_stride,
                       0,
                       0,
                       {},
                       stream};
  }

  void add_scan(const Step& step) {
    const Value& value = graph_[step.id];
    const Code& code = code_of(value);
    const int input = graph_.inputs(value).front();
    const Step* const last = kernels_.size() > 0 ? target().map_step : nullptr;
    const bool joins = program_.along_rows() && !program_.padded && last != nullptr &&
                       last->id == input && !last->one_row && target().map_and_scan == nullptr &&
                       code.map_and_scan_rows != nullptr;
    Kernel& kernel = joins ? target() : add_kernel();
    kernel.map_and_scan = joins ? code.map_and_scan_rows : nullptr;
    kernel.scan = program_.along_rows() ? code.scan_rows : code.scan_columns;
    const bool splat = &step != &program_.target();
    kernel.scan_call = {
        &slots_[input], graph_.parameters(value), {buffer(step), step.plane}, 0, 0, true, splat};
  }

  void resize(Kernel& kernel) const {
    if (const Step* const step = kernel.map_step) {
      kernel.map_call.rows = step->one_row ? 1 : tile_.rows;
      kernel.map_call.columns =
          step->splat ? batch_bytes / graph_[step->id].operand.item_size : width();
    }
    kernel.scan_call.rows = tile_.rows;
    kernel.scan_call.columns = program_.along_rows() ? tile_.columns : width();
  }

  // The last loop of a tile, and any that feeds a later fold, fetch the next tile of two arrays.
  void choose_prefetches() {
    const Slot* upcoming[2] = {};
    for (const Source& source : direct_) {
      if (!source.step->one_row) {
        upcoming[1] = &slots_[source.step->id];
        upcoming[0] = upcoming[0] == nullptr ? upcoming[1] : upcoming[0];
      }
    }
    for (Kernel& kernel : kernels_) {
      if (&kernel == &target() || kernel.map_and_scan != nullptr) {
        std::memcpy(kernel.map_call.upcoming, upcoming, sizeof upcoming);
      }
    }
  }

  NDFUSE_COMPACT void stage(Source& source) const {
    const Step& step = *source.step;
    const Staging staging(program_, tile_, step);
    const Source wanted{&step, staging.offset(), step.one_row ? 1 : tile_.rows, tile_.columns};
    if (source != wanted) {  // A broadcast array is often the same as last time.
      source = wanted;
      staging.gather(buffer(step));
    }
  }

  static constexpr int inline_steps = 16;

  // Enough for rows of several thousand elements, so that assign() seldom allocates.
  alignas(cache_line) std::byte stack_[64 * 1024];
  const Program& program_;
  const Graph& graph_;
  Buffer heap_;
  std::byte* scratch_ = stack_;
  Tile tile_;
  InlineVector<Slot, 2 * inline_steps> slots_;
  InlineVector<Source, inline_steps> direct_;
  InlineVector<Source, inline_steps> staged_;
  InlineVector<Kernel, inline_steps> kernels_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
