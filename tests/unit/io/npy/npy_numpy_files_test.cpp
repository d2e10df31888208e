// Files that NumPy wrote, from the `files` folder of the test data.
#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <ndfuse/ndfuse.hpp>

#include "unit/io/files.hpp"

namespace nd = ndfuse;
using Catch::Matchers::ContainsSubstring;
using nd::test::data_file;

namespace {

template <class T>
void check_saves_same_bytes(const std::string& name) {
  CAPTURE(name);
  const std::filesystem::path path = data_file(name);
  const nd::test::ScratchFolder folder;
  nd::save_npy(folder / name, nd::load_npy<T>(path));
  CHECK(nd::test::contents(folder / name) == nd::test::contents(path));
}

template <class Error>
void check_refused(const std::string& name, const std::string& cause) {
  const std::filesystem::path path = data_file(name);
  CHECK_THROWS_AS(nd::load_npy<double>(path), Error);
  CHECK_THROWS_WITH(nd::load_npy<double>(path), ContainsSubstring("' " + cause));
}

}  // namespace

TEST_CASE_ON_OUTSIDE_DATA("NumPy's grid loads from every dtype, version and order") {
  for (const std::string variant : {"i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4",
                                    "f8", "big_endian", "fortran", "python2", "v2", "v3"}) {
    CAPTURE(variant);
    const auto grid = nd::load_npy<double>(data_file("grid_" + variant + ".npy"));
    CHECK(grid.shape() == nd::make_ddim({2, 3}));
    CHECK(std::vector<double>(grid.begin(), grid.end()) == std::vector<double>{0, 1, 2, 3, 4, 5});
  }
}

TEST_CASE_ON_OUTSIDE_DATA("NumPy's files load and map in their own dtypes") {
  const std::pair<const char*, nd::DType> files[] = {
      {"i1", nd::DType::int8},        {"i2", nd::DType::int16},       {"i4", nd::DType::int32},
      {"i8", nd::DType::int64},       {"u1", nd::DType::uint8},       {"u2", nd::DType::uint16},
      {"u4", nd::DType::uint32},      {"u8", nd::DType::uint64},      {"f2", nd::DType::float16},
      {"f4", nd::DType::float32},     {"f8", nd::DType::float64},     {"c8", nd::DType::complex64},
      {"c16", nd::DType::complex128}, {"fortran", nd::DType::float32}};
  for (const auto& [variant, dtype] : files) {
    CAPTURE(variant);
    const std::filesystem::path path = data_file(std::string("grid_") + variant + ".npy");
    for (const nd::DArray& grid : {nd::load_npy(path), nd::mmap_npy(path)}) {
      CHECK(grid.dtype() == dtype);
      CHECK(nd::test::is_grid(grid));
    }
  }
}

TEST_CASE_ON_OUTSIDE_DATA("NumPy's scalar, empty array and mask load") {
  const auto scalar = nd::load_npy<double>(data_file("scalar.npy"));
  CHECK(scalar.rank() == 0);
  CHECK(scalar.item() == 2.5);
  CHECK(nd::load_npy<double>(data_file("empty.npy")).shape() == nd::make_ddim({0, 3}));
  const auto mask = nd::load_npy<bool>(data_file("mask.npy"));
  CHECK(std::vector<bool>(mask.begin(), mask.end()) ==
        std::vector{false, true, false, true, false, true});
}

TEST_CASE_ON_OUTSIDE_DATA("NumPy's files save back byte for byte") {
  check_saves_same_bytes<bool>("mask.npy");
  check_saves_same_bytes<std::int64_t>("grid_i8.npy");
  check_saves_same_bytes<double>("grid_f8.npy");
  check_saves_same_bytes<nd::float16>("grid_f2.npy");
  check_saves_same_bytes<std::complex<float>>("grid_c8.npy");
  check_saves_same_bytes<std::complex<double>>("grid_c16.npy");
  check_saves_same_bytes<float>("grid_fortran.npy");
  check_saves_same_bytes<float>("scalar.npy");
  check_saves_same_bytes<float>("empty.npy");
}

TEST_CASE_ON_OUTSIDE_DATA("NumPy's files that cannot be loaded give the cause") {
  check_refused<nd::IoError>("refuse_records.npy", "holds records");
  check_refused<nd::IoError>("refuse_strings.npy", "holds strings");
  check_refused<nd::IoError>("refuse_truncated.npy", "is truncated");
  check_refused<nd::IoError>("grid.npz", "is not a .npy file: it is a ZIP archive");
  check_refused<nd::IoError>("grid.safetensors", "is not a .npy file");
  check_refused<nd::TypeError>("grid_c8.npy", "holds complex64");
  check_refused<nd::TypeError>("grid_c16.npy", "holds complex128");
}
