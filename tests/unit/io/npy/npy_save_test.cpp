#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <string_view>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/io/common/write_elements.hpp>
#include <ndfuse/ndfuse.hpp>

#include "unit/io/files.hpp"

namespace nd = ndfuse;
using namespace std::string_literals;
using nd::test::contents;
using nd::test::npy_with_header;
using nd::test::ScratchFolder;

namespace {

template <class E>
std::string saved(const E& expression) {
  const ScratchFolder folder;
  nd::save_npy(folder / "a.npy", expression);
  return contents(folder / "a.npy");
}

/// What `numpy.save` 2.5 writes, given the offset at which it starts the data.
std::string numpy_file(const std::string& descriptor, const std::string& order_and_shape,
                       std::string_view data, std::size_t data_offset = 128) {
  std::string header =
      "{'descr': '" + descriptor + "', 'fortran_order': " + order_and_shape + ", }";
  header.resize(data_offset - 11, ' ');
  return npy_with_header(header + '\n', data);
}

template <class T>
void check_scalar(T value, const std::string& descriptor, std::string_view data) {
  CHECK(saved(nd::wrap(&value, nd::DDim{})) == numpy_file(descriptor, "False, 'shape': ()", data));
}

void check_round_trip(const nd::NDArray<const int>& view) {
  const ScratchFolder folder;
  nd::save_npy(folder / "a.npy", view);
  const nd::NDArray<int> loaded = nd::load_npy<int>(folder / "a.npy");
  REQUIRE(loaded.shape() == view.shape());
  CHECK(std::equal(view.begin(), view.end(), loaded.begin()));
}

}  // namespace

TEST_CASE("save_npy writes each dtype as NumPy does") {
  check_scalar(true, "|b1", "\1");
  check_scalar<std::int8_t>(-2, "|i1", "\xfe");
  check_scalar<std::int16_t>(-2, "<i2", "\xfe\xff");
  check_scalar<std::int32_t>(-2, "<i4", "\xfe\xff\xff\xff");
  check_scalar<std::int64_t>(-2, "<i8", "\xfe\xff\xff\xff\xff\xff\xff\xff");
  check_scalar<std::uint8_t>(200, "|u1", "\xc8");
  check_scalar<std::uint16_t>(200, "<u2", "\xc8\0"s);
  check_scalar<std::uint32_t>(200, "<u4", "\xc8\0\0\0"s);
  check_scalar<std::uint64_t>(200, "<u8", "\xc8\0\0\0\0\0\0\0"s);
  check_scalar(2.5F, "<f4", "\0\0\x20\x40"s);
  check_scalar(2.5, "<f8", "\0\0\0\0\0\0\x04\x40"s);
}

TEST_CASE("save_npy writes each layout as NumPy does") {
  const nd::NDArray<std::uint8_t> grid = {{1, 2, 3}, {4, 5, 6}};
  CHECK(saved(grid) == numpy_file("|u1", "False, 'shape': (2, 3)", "\1\2\3\4\5\6"));
  CHECK(saved(grid.transpose()) == numpy_file("|u1", "True, 'shape': (3, 2)", "\1\2\3\4\5\6"));
  CHECK(saved(grid.slice(nd::all, 1)) == numpy_file("|u1", "False, 'shape': (2,)", "\2\5"));
  CHECK(saved(grid.slice(nd::range(0, 1)).transpose()) ==
        numpy_file("|u1", "False, 'shape': (3, 1)", "\1\2\3"));
  CHECK(saved(grid.slice(nd::range(0, 0)).transpose()) ==
        numpy_file("|u1", "False, 'shape': (3, 0)", ""));
  CHECK(saved(grid + grid) == numpy_file("|u1", "False, 'shape': (2, 3)", "\2\4\6\10\12\14"));
}

TEST_CASE("save_npy pads a header that would just fit by a further 64 bytes, as NumPy does") {
  CHECK(
      saved(nd::empty<std::uint8_t>(nd::make_ddim({0, 10, 10, 10, 10, 10, 10, 10, 1, 1, 1, 1}))) ==
      numpy_file("|u1", "False, 'shape': (0, 10, 10, 10, 10, 10, 10, 10, 1, 1, 1, 1)", ""));
  CHECK(
      saved(nd::empty<std::uint8_t>(nd::make_ddim({0, 10, 10, 10, 10, 10, 10, 10, 10, 1, 1, 1}))) ==
      numpy_file("|u1", "False, 'shape': (0, 10, 10, 10, 10, 10, 10, 10, 10, 1, 1, 1)", "", 192));
}

TEST_CASE("any view loads back with the same values") {
  const nd::NDArray<int> block = nd::arange<int>(24).reshape({2, 3, 4});
  check_round_trip(block.transpose());
  check_round_trip(block.permute({1, 0, 2}));
  check_round_trip(block.slice(nd::all, nd::range(1, 3), nd::range(nd::none, nd::none, -2)));
  check_round_trip(block.slice(1, 2).broadcast_to({3, 4}));
}

TEST_CASE("a strided view of several chunks loads back with the same values") {
  constexpr nd::index_t chunk = nd::detail::write_chunk_bytes / sizeof(int);
  const nd::NDArray<int> values = nd::arange<int>(2 * (chunk + 5));
  // Each row is longer than a chunk, and ends in a part of one.
  check_round_trip(values.reshape({2, -1}).slice(nd::all, nd::range(nd::none, nd::none, -1)));
}

TEST_CASE("paths may be non-ASCII, and strings of any kind") {
  const ScratchFolder folder;
  const std::filesystem::path path = folder / u8"\u00e9t\u00e9 \u6570\u7ec4.npy";
  nd::save_npy(path, nd::full<int>({1}, 7));
  CHECK(nd::load_npy<int>(path).item() == 7);
  CHECK(nd::load_npy<int>(path.u8string()).item() == 7);

  const std::string name = (folder / "no extension").string();
  nd::save_npy(name, nd::full<int>({1}, 8));
  CHECK(nd::load_npy<int>(name.c_str()).item() == 8);
  CHECK(nd::load_npy<int>(std::string_view(name)).item() == 8);
}

TEST_CASE("a file of more than 2^31 elements loads and saves", "[large]") {
  constexpr nd::index_t count = (nd::index_t{1} << 31) + 3;
  const ScratchFolder folder;
  const std::filesystem::path path =
      folder.file(numpy_file("|u1", "False, 'shape': (2147483651,)", ""));
  std::filesystem::resize_file(path, 128 + count - 1);
  std::ofstream(path, std::ios::binary | std::ios::app) << 'z';

  const nd::NDArray<std::uint8_t> array = nd::load_npy<std::uint8_t>(path);
  REQUIRE(array.size() == count);
  CHECK(array.at(count - 2) == 0);
  CHECK(array.at(count - 1) == 'z');

  array.at(count - 1) = 'y';
  std::filesystem::remove(path);  // Replacing it would wait for the disk to take 2 GiB.
  nd::save_npy(path, array);
  CHECK(std::filesystem::file_size(path) == 128 + count);
  std::ifstream file(path, std::ios::binary);
  CHECK(file.seekg(-1, std::ios::end).get() == 'y');
}
