// Runs the demo as a user would, from a shell.
#include <cstdlib>
#include <filesystem>
#include <string>

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_floating_point.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <sys/wait.h>

#include <ndfuse/ndfuse.hpp>

#include "unit/io/files.hpp"

namespace nd = ndfuse;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::WithinAbs;

namespace {

// A folder of small inputs, in which x + r is [[1, 3], [2, 6]].
struct Demo {
  Demo() {
    if (program == nullptr) {
      SKIP("NDFUSE_DEMO does not name the demo program; CTest sets it");
    }
    nd::save_npy(folder / "x.npy", nd::NDArray<double>{{0, 2}, {1, 5}});
    nd::save_npy(folder / "r.npy", nd::NDArray<float>{1, 1});
    nd::save_npy(folder / "w.npy", nd::NDArray<float>{3, 4});
    nd::save_npy(folder / "b.npy", nd::NDArray<float>{0, 1});
  }

  int run(const std::string& arguments) {
    const std::string command = "cd '" + folder.path().string() + "' && '" + program + "' " +
                                arguments + " >output 2>errors";
    const int status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    output = nd::test::contents(folder / "output");
    errors = nd::test::contents(folder / "errors");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  const char* program = std::getenv("NDFUSE_DEMO");
  nd::test::ScratchFolder folder;
  std::string output;
  std::string errors;
};

}  // namespace

TEST_CASE_METHOD(Demo, "the demo prints a result, a plan and three times for built-in data") {
  REQUIRE(run("") == 0);
  for (const char* text : {"(16384, 768)", "lanes", "fused", "unfused", "memcpy"}) {
    CHECK_THAT(output, ContainsSubstring(text));
  }
  CHECK(errors.empty());
}

TEST_CASE_METHOD(Demo, "the demo saves its result for the user's files and eps") {
  // With eps = 3, row 0 has a deviation of 2: the layer norm is (-1.5, 3), of length 3.354102.
  REQUIRE(run("x.npy r.npy w.npy b.npy y.npy --eps 3") == 0);
  const auto y = nd::load_npy<float>(folder / "y.npy");
  REQUIRE(y.shape() == nd::make_ddim({2, 2}));
  CHECK_THAT(y.at(0, 0), WithinAbs(-0.4472136, 1e-6));
  CHECK_THAT(y.at(0, 1), WithinAbs(0.8944272, 1e-6));
}

TEST_CASE_METHOD(Demo, "the demo accepts inputs with no rows") {
  nd::save_npy(folder / "x.npy", nd::zeros<float>({0, 2}));
  REQUIRE(run("x.npy r.npy w.npy b.npy y.npy") == 0);
  CHECK(nd::load_npy<float>(folder / "y.npy").shape() == nd::make_ddim({0, 2}));
}

TEST_CASE_METHOD(Demo, "the demo explains itself") {
  CHECK(run("--help") == 0);
  CHECK_THAT(output, ContainsSubstring("usage:"));
}

TEST_CASE_METHOD(Demo, "the demo exits with 2 for a bad command line") {
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"x.npy", "expected 5 files or none, but got 1"},
      {"--fast", "unknown option '--fast'"},
      {"--eps", "--eps needs a number"},
      {"--eps 1e-5x", "'1e-5x'"},
      {"--eps -1", "'-1'"},
      {"--eps nan", "'nan'"},
  }));
  CHECK(run(arguments) == 2);
  CHECK_THAT(errors, ContainsSubstring(cause) && ContainsSubstring("usage:"));
}

TEST_CASE_METHOD(Demo, "the demo exits with 1, and saves nothing, for files that it cannot use") {
  nd::save_npy(folder / "long.npy", nd::ones<float>({3}));
  static_cast<void>(folder.file("not an array", "text.npy"));
  const auto [arguments, cause] = GENERATE(table<std::string, std::string>({
      {"absent.npy r.npy w.npy b.npy y.npy", "absent.npy"},
      {"x.npy text.npy w.npy b.npy y.npy", "text.npy"},
      {"x.npy long.npy w.npy b.npy y.npy", "(2, 2) and (3)"},
      {"x.npy r.npy long.npy b.npy y.npy", "layer_norm"},
      {"x.npy r.npy w.npy b.npy absent/y.npy", "absent/y.npy"},
  }));
  CHECK(run(arguments) == 1);
  CHECK_THAT(errors, ContainsSubstring(cause));
  CHECK_FALSE(std::filesystem::exists(folder / "y.npy"));
}
