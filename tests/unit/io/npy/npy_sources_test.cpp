// .npy files in streams, in memory and mapped.
#include <cstddef>
#include <cstdint>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/ndfuse.hpp>

#include "support/matchers.hpp"
#include "unit/io/files.hpp"

namespace nd = ndfuse;
using namespace nd::test;
using namespace std::string_literals;

TEST_CASE("arrays follow each other in a stream") {
  std::stringstream stream;
  nd::save_npy(stream, grid<std::int16_t>());
  nd::save_npy(stream, nd::arange<double>(100000));
  stream << "rest";
  Unseekable buffer(stream.str());
  std::istream pipe(&buffer);

  for (std::istream* const input : {static_cast<std::istream*>(&stream), &pipe}) {
    CHECK(is_grid(nd::load_npy(*input)));
    CHECK(nd::load_npy<double>(*input)(99999) == 99999);
    std::string rest;
    *input >> rest;
    CHECK(rest == "rest");
    CHECK_ERROR(nd::load_npy(*input), nd::IoError, "load_npy", "the stream", "empty");
  }
}

TEST_CASE("a stream's header is not believed before its data has come") {
  const std::string bytes = npy("<f8", "(1000000000000,)", "12345678");
  Unseekable buffer(bytes);
  CHECK_ERROR(nd::load_npy(std::istream(&buffer)), nd::IoError, "load_npy", "but 8 follow");
  CHECK_ERROR(nd::load_npy(std::istringstream(bytes)), nd::IoError, "load_npy", "but 8 follow");
  CHECK_ERROR(nd::load_npy(bytes_in(bytes)), nd::IoError, "load_npy", "the buffer", "but 8 follow");
}

TEST_CASE("a stream that has failed is refused") {
  const ScratchFolder folder;
  CHECK_ERROR(nd::load_npy(std::ifstream(folder / "none.npy")), nd::IoError, "load_npy",
              "not open");
  CHECK_ERROR(nd::save_npy(std::ofstream(folder / "no/x.npy"), grid<float>()), nd::IoError,
              "save_npy", "cannot be written");
}

TEST_CASE("a .npy file goes to and from memory") {
  std::vector<std::byte> bytes(1000);
  nd::save_npy(bytes, grid<float>());
  CHECK(bytes.size() == 128 + 24);
  CHECK(is_grid(nd::load_npy(bytes)));

  nd::save_npy(bytes, nd::DArray(grid<std::uint8_t>()).slice(nd::all, nd::range(2, nd::none, -2)));
  const auto loaded = nd::load_npy<int>(bytes);
  CHECK(std::vector<int>(loaded.begin(), loaded.end()) == std::vector{2, 0, 5, 3});
}

TEST_CASE("a mapped array is read-only, and outlives a save over its file") {
  const ScratchFolder folder;
  const auto path = folder / u8"größe 数.npy";
  nd::save_npy(path, grid<float>());
  const nd::NDArray<const float> row = nd::mmap_npy<float>(path).slice(1);
  const nd::DArray whole = nd::mmap_npy(path);
  CHECK_ERROR(whole.fill(1), nd::TypeError, "fill", "read-only");

  nd::save_npy(path, row.slice(nd::range(nd::none, nd::none, -1)));
  CHECK(is_grid(whole));
  CHECK(row(2) == 5);
  CHECK(nd::mmap_npy<float, nd::Dim<1>>(path)(0) == 5);
}

TEST_CASE("mmap_npy takes any shape and order, and refuses what it would have to repair") {
  const ScratchFolder folder;
  CHECK(nd::mmap_npy(folder.file(npy("|u1", "(0, 3)"))).shape() == nd::make_ddim({0, 3}));
  CHECK(nd::mmap_npy<std::uint8_t>(folder.file(npy("|u1", "()", "\7"))).item() == 7);
  CHECK(is_grid(nd::mmap_npy(folder.file(npy("|u1", "(2, 3)", "\0\3\1\4\2\5"s, true)))));

  const auto check_refused = [&](const std::string& bytes, const char* cause) {
    CHECK_ERROR(nd::mmap_npy(folder.file(bytes)), nd::IoError, "mmap_npy", cause);
  };
  check_refused(npy(">i2", "(1,)", "12"), "byte order");
  check_refused(npy("<f8", "(1,)", "12345678"), "not aligned");
  check_refused(npy("|b1", "(1,)", "\2"), "bools");
  check_refused(npy("|u1", "(5000,)", "1"), "truncated");
  const auto path = folder.file(npy("|u1", "(1,)", "1"));
  CHECK_ERROR(nd::mmap_npy<float>(path), nd::TypeError, "mmap_npy", "uint8", "float32");
  CHECK_ERROR((nd::mmap_npy<std::uint8_t, nd::Dim<2>>(path)), nd::ShapeError, "mmap_npy", "rank 2");
}

TEST_CASE("a mapped file may have more than 2^32 elements") {
  const ScratchFolder folder;
  const auto path = folder.file(npy("|u1", "(5, 1000000000)"));
  std::filesystem::resize_file(path, std::filesystem::file_size(path) + 4'999'999'999);
  std::ofstream(path, std::ios::app) << 'A';
  CHECK(nd::mmap_npy(path).get<int>({-1, -1}) == 'A');
}
