// Computes normalize(layer_norm(x + r, weight, bias)) as one fused expression, shows how it runs,
// and times it.
#include <exception>
#include <iomanip>
#include <iostream>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include <ndfuse/cuda.hpp>
#include <ndfuse/ndfuse.hpp>

#include "arguments.hpp"
#include "plain_copy.hpp"
#include "timing.hpp"

namespace nd = ndfuse;

namespace {

// Where the arrays live and the work runs.
#if defined(DEMO_ON_CUDA)
using Place = nd::Cuda;
#else
using Place = nd::Cpu;
#endif
using Array = nd::NDArray<float, nd::DDim, Place>;

struct Inputs {
  Array x;
  Array residual;
  Array weight;
  Array bias;
};

// Random numbers in the shape of 32 sequences of 512 tokens in a BERT-sized model.
Inputs built_in_inputs() {
  constexpr int rows = 32 * 512;
  constexpr int columns = 768;
  std::mt19937 generator(1);  // NOLINT(bugprone-random-generator-seed): every run prints the same
  const auto uniform = [&](const nd::DDim& shape, float low, float high) {
    std::uniform_real_distribution<float> distribution(low, high);
    const auto values = nd::empty<float>(shape);
    for (float& value : values) {
      value = distribution(generator);
    }
    return values.to(Place{});
  };
  return {.x = uniform(nd::make_ddim({rows, columns}), -1.0f, 1.0f),
          .residual = uniform(nd::make_ddim({rows, columns}), -1.0f, 1.0f),
          .weight = uniform(nd::make_ddim({columns}), 0.5f, 1.5f),
          .bias = uniform(nd::make_ddim({columns}), -0.1f, 0.1f)};
}

Inputs load_inputs(const demo::Files& files) {
  const auto load = [](const std::string& path) { return nd::load_npy<float>(path).to(Place{}); };
  return {.x = load(files.x),
          .residual = load(files.residual),
          .weight = load(files.weight),
          .bias = load(files.bias)};
}

// Every variant writes into arrays that already exist, so none pays for allocation.
void print_times(const Inputs& inputs, double eps, const nd::Expression auto& formula) {
  const auto time = [](const auto& work) {
    return demo::best_milliseconds([&] {
      work();
      nd::synchronize(Place{});
    });
  };
  Array sum = nd::empty<float>(formula.shape(), Place{});
  Array normed = nd::empty_like(sum);
  Array result = nd::empty_like(sum);

  const double fused = time([&] { result.assign(formula); });
  const double unfused = time([&] {
    sum.assign(inputs.x + inputs.residual);
    normed.assign(nd::layer_norm(sum, inputs.weight, inputs.bias, {.eps = eps}));
    result.assign(nd::normalize(normed, {.axis = -1}));
  });
  const double copy = time([&] { demo::plain_copy(result, sum); });

  const auto print = [&](std::string_view label, double milliseconds) {
    std::cout << "  " << std::left << std::setw(36) << label << std::right << std::fixed
              << std::setprecision(3) << std::setw(10) << milliseconds << " ms"
              << std::setprecision(2) << std::setw(8) << milliseconds / fused << " x fused\n";
  };
  std::cout << "\nBest time:\n";
  print("fused", fused);
  print("unfused, one step at a time", unfused);
  print(demo::plain_copy_name(Place{}), copy);
}

void run(const demo::Arguments& arguments) {
  const Inputs inputs = arguments.files ? load_inputs(*arguments.files) : built_in_inputs();

  // Nothing is computed until eval, which makes one pass and one allocation.
  const auto normed = nd::layer_norm(inputs.x + inputs.residual, inputs.weight, inputs.bias,
                                     {.eps = arguments.eps});
  const auto formula = nd::normalize(normed, {.axis = -1});
  const auto result = nd::eval(formula).to(nd::Cpu{});

  std::cout << "normalize(layer_norm(x + r, weight, bias)), shape " << result.shape() << ":\n"
            << result << "\n\nHow it runs:\n"
            << nd::explain(formula);
  if (arguments.files) {
    nd::save_npy(arguments.files->result, result);
    std::cout << "\nSaved " << arguments.files->result << '\n';
  }
  if (result.size() > 0) {
    print_times(inputs, arguments.eps, formula);
  }
}

}  // namespace

int main(int argc, char** argv) {
  try {
    const auto arguments = demo::parse_arguments(std::vector<std::string>(argv + 1, argv + argc));
    if (arguments.wants_help) {
      std::cout << demo::usage;
    } else {
      run(arguments);
    }
    return 0;
  } catch (const demo::UsageError& error) {
    std::cerr << "demo: " << error.what() << "\n\n" << demo::usage;
    return 2;
  } catch (const std::exception& error) {
    std::cerr << "demo: " << error.what() << '\n';
    return 1;
  }
}
