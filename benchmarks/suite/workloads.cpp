// The problems of the suite: the headline workloads, and sweeps that look for cliffs.
#include <string>
#include <utility>

#include "contest.hpp"

namespace bench {
namespace {

void add(const std::string& group, const Problem& problem) {
  std::string name = group + '/' + std::string(op_names[static_cast<int>(problem.op)]);
  char separator = '/';
  for (const std::int64_t extent : problem.shape) {
    name += std::exchange(separator, 'x') + std::to_string(extent);
  }
  if (problem.op == Op::sum || problem.shape.size() == 4) {
    name += "/axis" + std::to_string(problem.axis);
  }
  benchmark::RegisterBenchmark(name, contest, problem);
}

void add_headlines() {
  const std::vector<std::int64_t> small{64, 768};
  const std::vector<std::int64_t> large{16384, 768};
  for (const Problem& problem : std::initializer_list<Problem>{
           {Op::add, small},
           {Op::add, large},
           {Op::arithmetic, large},
           {Op::scale_shift, small},
           {Op::add_transposed, {2048, 2048}},
           {Op::image, {1080, 1920, 3}},
           {Op::sum, {2048, 768}, 1},
           {Op::sum, {2048, 768}, 0},
           {Op::normalize, small},
           {Op::normalize, large},
           {Op::normalize, {1 << 20, 3}},
           {Op::layer_norm, small},
           {Op::layer_norm, large},
           {Op::layer_norm, {8192, 64}},
           {Op::add_layer_norm, small},
           {Op::add_layer_norm, large},
           {Op::softmax, small},
           {Op::softmax, large},
       }) {
    add("headline", problem);
  }
}

void add_sweeps(Op op) {
  for (const std::int64_t length :
       {1, 2, 3, 4, 7, 8, 15, 16, 33, 64, 127, 256, 1001, 4096, 16385, 1 << 17, 1 << 20}) {
    const std::vector<std::int64_t> shape{(1 << 20) / length, length};
    add("sweep/length", {op, shape});
    if (op == Op::sum) {
      add("sweep/length", {op, shape, 0});
    }
  }
  if (op == Op::sum || op == Op::normalize || op == Op::softmax) {
    for (const int axis : {0, 1, 2, 3}) {
      add("sweep/nchw", {op, {8, 64, 56, 56}, axis});
    }
  }
  const std::vector<std::int64_t> shape{256, 768};
  add("sweep/sliced", {.op = op, .shape = shape, .padding = 5});
  add("sweep/stepped", {.op = op, .shape = shape, .step = 2});
  add("sweep/misaligned", {.op = op, .shape = shape, .misalignment = 1});
  add("sweep/dynamic_rank", {.op = op, .shape = shape, .dynamic_rank = true});
  add("sweep/float64", {.op = op, .shape = shape, .type = Type::float64});
  add("sweep/bfloat16", {.op = op, .shape = shape, .type = Type::bfloat16});
}

[[maybe_unused]] const bool registered = [] {  // NOLINT(bugprone-throwing-static-initialization)
  add_headlines();
  add("tiny/static_rank", {Op::add, {4, 4}});
  add("tiny/dynamic_rank", {.op = Op::add, .shape = {4, 4}, .dynamic_rank = true});
  for (const Op op : {Op::add, Op::scale_shift, Op::sum, Op::normalize, Op::layer_norm,
                      Op::add_layer_norm, Op::softmax}) {
    add_sweeps(op);
  }
  return true;
}();

}  // namespace
}  // namespace bench
