// Everything that converts to a std::filesystem::path names a file, for loaders and savers alike.
#include <filesystem>
#include <string>
#include <string_view>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/ndfuse.hpp>

#include "unit/io/files.hpp"

namespace nd = ndfuse;

namespace {

struct ConvertsToPath {
  std::filesystem::path path;

  operator std::filesystem::path() const { return path; }
};

}  // namespace

TEST_CASE("a path may be a string of any character type, or an object that converts to a path") {
  const nd::test::ScratchFolder folder;
  const std::filesystem::path path = folder / "grid.npy";
  const auto check = [&](const auto& name) {
    std::filesystem::remove(path);
    nd::save_npy(name, nd::test::grid<float>());
    CHECK(std::filesystem::exists(path));
    CHECK(nd::test::is_grid(nd::load_npy(name)));
    CHECK(nd::test::is_grid(nd::mmap_npy<float>(name)));
  };
  check(path);
  check(std::filesystem::directory_entry(path));
  check(ConvertsToPath{path});
  check(path.string());
  check(path.string().c_str());
  check(std::string_view(path.string()));
  check(path.wstring());
  check(path.u8string().c_str());
  check(path.u16string());
  check(path.u32string());
}
