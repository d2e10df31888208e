// The text of explain().
#pragma once

#include <string>

#include <ndfuse/plan/pass.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Collects what an evaluation would do, in place of doing it.
class Report {
 public:
  void add_temporary(index_t bytes) {
    ++temporaries_;
    temporary_bytes_ += bytes;
  }

  // `method` is the back end's own account of the pass.
  NDFUSE_COLD void add_pass(const Pass& pass, const std::string& method) {
    const Graph& graph = pass.graph();
    ValueSet reached(graph, pass.target());
    for (const Target& target : pass.targets()) {
      reached.add(target.id);
    }
    int arrays = 0;
    int fused = 0;
    for (int id = 0; id < pass.end() && pass.domain().size() != 0; ++id) {
      arrays += int{reached.has(id) && graph[id].type == Value::Type::array};
      fused += int{reached.has(id) && graph[id].is_reduction() && !pass.writes(id)};
    }
    const std::string results = concatenate_text(", results: ", pass.targets().size());
    lines_ += concatenate_text(
        "pass ", ++passes_, ": ", pass.reduces() ? "reduce " : "map ", pass.domain().shape(),
        ", arrays read: ", arrays, ", fused reductions: ", fused,
        pass.targets().size() > 1 ? results.c_str() : "", "\n  ", method, '\n');
  }

  NDFUSE_COLD void add_loop(const DDim& shape, int arrays) {
    lines_ += concatenate_text("pass ", ++passes_, ": for_each ", shape, ", arrays read: ", arrays,
                               "\n  one call of the function for each element\n");
  }

  [[nodiscard]] std::string text() const {
    const std::string bytes = concatenate_text(" (", temporary_bytes_, " bytes)");
    return concatenate_text("passes: ", passes_, "\ntemporaries: ", temporaries_,
                            temporaries_ > 0 ? bytes.c_str() : "", '\n', lines_.c_str());
  }

 private:
  int passes_ = 0;
  int temporaries_ = 0;
  index_t temporary_bytes_ = 0;
  std::string lines_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
