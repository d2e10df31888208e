// Files that commit 6509465 saved, which every later version must open whole.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/csv.hpp>
#include <ndfuse/npz.hpp>
#include <ndfuse/safetensors.hpp>

#include "unit/io/files.hpp"

namespace nd = ndfuse;
using namespace nd::test;

namespace {

using NameList = std::vector<std::string>;

std::filesystem::path saved_file(const std::string& name) {
  return std::filesystem::path(NDFUSE_SAVED_FILES) / name;
}

// The signs of zeros count, and a NaN equals a NaN.
template <class T>
bool holds_exactly(const nd::DArray& array, const nd::DDim& shape, const std::vector<T>& values) {
  const auto same = [](T found, T wanted) {
    return std::isnan(wanted) ? std::isnan(found)
                              : found == wanted && std::signbit(found) == std::signbit(wanted);
  };
  return array.shape() == shape && std::ranges::equal(array.as<const T>(), values, same);
}

bool holds_edges(const nd::DArray& array) {
  using Limits = std::numeric_limits<double>;
  return holds_exactly<double>(array, nd::make_ddim({2, 4}),
                               {0.1, -0.0, Limits::max(), Limits::denorm_min(), Limits::infinity(),
                                -Limits::infinity(), Limits::quiet_NaN(), -1.0 / 3});
}

bool holds_grid(const nd::DArray& array, nd::DType dtype) {
  return array.dtype() == dtype && is_grid(array);
}

// The arrays that each binary format was given.
template <class Load>
void check_saved_arrays(Load load) {
  CHECK(holds_grid(load("grid"), nd::DType::float32));
  CHECK(holds_grid(load("columns"), nd::DType::int16));
  CHECK(holds_edges(load("edges")));
  CHECK(holds_exactly<bool>(load("mask"), nd::make_ddim({3}), {true, false, true}));
  CHECK(holds_exactly<std::uint64_t>(load("scalar"), nd::DDim(), {UINT64_MAX}));
  CHECK(holds_exactly<float>(load("empty"), nd::make_ddim({0, 3}), {}));
}

void check_saved_archive(const nd::Archive& archive) {
  check_saved_arrays([&](const std::string& name) { return archive.at(name); });
  CHECK(holds_grid(archive.at("层/größe"), nd::DType::float16));
  CHECK(holds_grid(archive.at("complex"), nd::DType::complex64));
}

}  // namespace

TEST_CASE(".npy files of an earlier version open whole") {
  check_saved_arrays(
      [](const std::string& name) { return nd::load_npy(saved_file(name + ".npy")); });
  check_saved_arrays(
      [](const std::string& name) { return nd::mmap_npy(saved_file(name + ".npy")); });
}

TEST_CASE(".npz files of an earlier version open whole") {
  for (const char* const name : {"stored.npz", "deflated.npz"}) {
    const nd::Archive archive = nd::load_npz(saved_file(name));
    CHECK(archive.names() ==
          NameList{"grid", "columns", "edges", "mask", "scalar", "empty", "层/größe", "complex"});
    check_saved_archive(archive);
  }
  CHECK(nd::load_npz(saved_file("nothing.npz")).empty());
}

TEST_CASE("safetensors files of an earlier version open whole") {
  for (const auto load : {nd::load_safetensors, nd::mmap_safetensors}) {
    const nd::Archive archive = load(saved_file("model.safetensors"));
    CHECK(archive.size() == 9);
    CHECK(archive.metadata() == nd::Metadata{{"format", "pt"}, {"ключ", "\"値\"\n"}});
    check_saved_archive(archive);
    CHECK(holds_grid(archive.at("brain"), nd::DType::bfloat16));
    CHECK(load(saved_file("nothing.safetensors")).empty());
  }
}

TEST_CASE("CSV files of an earlier version open whole") {
  CHECK(holds_edges(nd::load_csv(saved_file("edges.csv"))));
  CHECK(
      holds_edges(nd::load_csv(saved_file("semicolons.csv"), {.separator = ';', .decimal = ','})));
  CHECK(holds_exactly<double>(nd::load_csv(saved_file("column.csv")), nd::make_ddim({3, 1}),
                              {1.5, std::nan(""), -2}));
  CHECK(holds_exactly<bool>(nd::load_csv<bool>(saved_file("mask.csv")), nd::make_ddim({3, 1}),
                            {true, false, true}));
  CHECK(holds_exactly<std::int64_t>(nd::load_csv<std::int64_t>(saved_file("integers.csv")),
                                    nd::make_ddim({1, 2}), {INT64_MIN, INT64_MAX}));

  const auto named = nd::load_csv_table(saved_file("named.csv"), {.header = true});
  CHECK(named.names == NameList{"width", "a, \"b\"", "größe"});
  CHECK(is_grid(named.values));
  // That version wrote an apostrophe before each of these names.
  const auto years = nd::load_csv_table(saved_file("years.csv"), {.header = true});
  CHECK(years.names == NameList{"2019", "dec1", "=A1"});
  CHECK(is_grid(years.values));
}
