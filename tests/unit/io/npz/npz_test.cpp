#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <zip.h>

#ifndef _WIN32
#include <unistd.h>
#endif

#include <ndfuse/npz.hpp>

#include "support/matchers.hpp"
#include "unit/io/files.hpp"

namespace nd = ndfuse;
using namespace nd::test;
using namespace std::string_literals;

namespace {

// A ZIP archive of any members, stored.
std::filesystem::path zip_of(const ScratchFolder& folder,
                             const std::map<std::string, std::string>& members) {
  const std::filesystem::path path = folder / "made.zip";
  zip_t* const archive = zip_open(path.string().c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const auto& [name, bytes] : members) {
    const zip_int64_t index = zip_file_add(
        archive, name.c_str(), zip_source_buffer(archive, bytes.data(), bytes.size(), 0), 0);
    zip_set_file_compression(archive, static_cast<zip_uint64_t>(index), ZIP_CM_STORE, 0);
  }
  zip_set_archive_comment(archive, "remark", 6);
  REQUIRE(zip_close(archive) == 0);
  return path;
}

}  // namespace

TEST_CASE_ON_OUTSIDE_DATA("NumPy's .npz files load") {
  CHECK(is_grid(nd::load_npz(data_file("grid.npz")).at("grid")));
  CHECK(is_grid(nd::load_npz(data_file("grid_deflated.npz")).at("grid")));
}

TEST_CASE("arrays, views and expressions go through an .npz file") {
  const ScratchFolder folder;
  const auto path = folder / u8"größe.npz";
  const auto x = grid<float>();
  for (const bool compress : {false, true}) {
    nd::save_npz(path,
                 {{"z", x},
                  {"层/größe", x.transpose()},
                  {"x.npy", x + x},
                  {"reversed", x.slice(1, nd::range(nd::none, nd::none, -1))},
                  {"wide", x.slice(1, 1).broadcast_to({3, 700000})},
                  {"", nd::empty<bool>({0, 2})}},
                 {.compress = compress});
    const nd::Archive archive = nd::load_npz(path);
    CHECK(archive.names() ==
          std::vector<std::string>{"z", "层/größe", "x.npy", "reversed", "wide", ""});
    CHECK(is_grid(archive.at("z")));
    CHECK(is_grid(archive.at("层/größe").transpose()));
    CHECK(archive.at("x.npy").get<float>({1, 2}) == 10);
    CHECK(archive.at("reversed").get<float>({0}) == 5);
    CHECK(archive.at("wide").get<float>({2, 699999}) == 4);
    CHECK(archive.at("").shape() == nd::make_ddim({0, 2}));
    CHECK((std::filesystem::file_size(path) < 100000) == compress);
  }
}

TEST_CASE("an open .npz file survives a save over it, and serves several threads") {
  const ScratchFolder folder;
  const auto path = folder / "a.npz";
  nd::save_npz(path, std::map<std::string, nd::NDArray<float>>{{"grid", grid<float>()}});
  const std::string first = contents(path);
  const nd::Archive archive = nd::load_npz(path);
  nd::save_npz(path, archive);
  CHECK(contents(path) == first);
  nd::save_npz(path, {});
  CHECK(nd::load_npz(path).empty());

  const auto count_grids = [&](int& count) {
    for (int turn = 0; turn < 200; ++turn) {
      count += is_grid(archive.at("grid")) ? 1 : 0;
    }
  };
  int ours = 0;
  int theirs = 0;
  std::thread other(count_grids, std::ref(theirs));
  count_grids(ours);
  other.join();
  CHECK(ours + theirs == 400);
  CHECK_ERROR(archive.at("gird"), nd::IndexError, "load_npz", "'gird'", "it has 'grid'");
}

TEST_CASE("saving an archive keeps the members that are not arrays, and the comment") {
  const ScratchFolder folder;
  const std::map<std::string, std::string> others = {
      {"meta.json", R"({"step": 7})"}, {"notes/", ""}, {"notes/empty", ""}, {"raw", "\0\xFF"s}};
  std::map<std::string, std::string> members = others;
  members["grid.npy"] = npy("|u1", "(2, 3)", "\0\1\2\3\4\5"s);
  const auto path = zip_of(folder, members);
  for (const bool compress : {true, false}) {
    nd::save_npz(path, nd::load_npz(path), {.compress = compress});
    CHECK(is_grid(nd::load_npz(path).at("grid")));
    zip_t* const archive = zip_open(path.string().c_str(), ZIP_RDONLY | ZIP_CHECKCONS, nullptr);
    REQUIRE(archive != nullptr);
    CHECK(zip_get_num_entries(archive, 0) == 5);
    CHECK(zip_get_archive_comment(archive, nullptr, 0) == "remark"s);
    for (const auto& [name, text] : others) {
      zip_file_t* const member = zip_fopen(archive, name.c_str(), 0);
      REQUIRE(member != nullptr);
      std::array<char, 64> bytes{};
      CHECK(std::string(bytes.data(), bytes.data() + zip_fread(member, bytes.data(), 64)) == text);
      zip_fclose(member);
    }
    zip_discard(archive);
  }
}

TEST_CASE("saving an archive copies its arrays in chunks, without loading them") {
  const ScratchFolder folder;
  std::string elements(700'001, 'a');
  elements.back() = 'z';
  // The second holds Python objects, so it could not be loaded.
  const auto path = zip_of(folder, {{"long.npy", npy("|u1", "(700001,)", elements)},
                                    {"objects.npy", npy("|O", "(1,)", "pickle")}});
  for (const bool compress : {true, false}) {
    nd::save_npz(path, nd::load_npz(path), {.compress = compress});
    const auto saved = nd::load_npz(path).at("long").as<std::uint8_t>();
    CHECK(std::string(saved.begin(), saved.end()) == elements);
  }
  CHECK(contents(path).find("pickle") != std::string::npos);
}

TEST_CASE("a member that cannot be kept stops the save of an archive") {
  const ScratchFolder folder;
  std::string bytes = contents(zip_of(folder, {{"a.npy", npy("|u1", "(0,)")}, {"meta", "VALUE"}}));
  bytes[bytes.find("VALUE")] = 'W';
  const auto path = folder.file(bytes);
  CHECK_ERROR(nd::save_npz(path, nd::load_npz(path)), nd::IoError, "load_npz", "'meta'", "CRC");
  CHECK(contents(path) == bytes);
}

#ifndef _WIN32
TEST_CASE("save_npz writes to a pipe what it writes to a file") {
  const ScratchFolder folder;
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  const std::filesystem::path to_pipe = "/dev/fd/" + std::to_string(ends[1]);
  for (const auto& path : {folder / "a.npz", to_pipe}) {
    nd::save_npz(path, {{"x", grid<float>()}, {"y", grid<bool>()}});
  }
  close(ends[1]);
  std::array<char, 4096> bytes{};
  const ssize_t size = read(ends[0], bytes.data(), bytes.size());
  close(ends[0]);
  REQUIRE(size > 0);
  CHECK(std::string(bytes.data(), bytes.data() + size) == contents(folder / "a.npz"));
}
#endif

TEST_CASE("a bad member of an .npz file fails only when it is asked for") {
  const ScratchFolder folder;
  const auto path = zip_of(folder, {{"good.npy", npy("|u1", "(2, 3)", "\0\1\2\3\4\5"s)},
                                    {"objects.npy", npy("|O", "(1,)", "pickle")},
                                    {"huge.npy", npy("<f8", "(1000000000000,)")},
                                    {"flipped.npy", npy("|u1", "(5,)", "VALUE")},
                                    {"__MACOSX/._good.npy", "attributes"},
                                    {"notes.txt", "text"}});
  std::string bytes = contents(path);
  bytes[bytes.find("VALUE")] = 'W';
  const nd::Archive archive = nd::load_npz(folder.file(bytes));
  CHECK(archive.size() == 4);
  CHECK_ERROR(archive.at("objects"), nd::IoError, "load_npz", "'objects.npy'", "Python objects");
  CHECK_ERROR(archive.at("huge"), nd::IoError, "load_npz", "truncated");
  CHECK_ERROR(archive.at("flipped"), nd::IoError, "load_npz", "damaged", "CRC");
  CHECK(is_grid(archive.at("good")));
}

TEST_CASE("an .npz member's size is checked before it is unpacked") {
  const ScratchFolder folder;
  const auto path = folder / "a.npz";
  nd::save_npz(path, {{"x", nd::zeros<float>({1000})}}, {.compress = true});
  CHECK_ERROR(nd::load_npz(path, {.max_decompressed_bytes = 4000}).at("x"), nd::IoError, "load_npz",
              "4128", ".max_decompressed_bytes");
  CHECK(nd::load_npz(path, {.max_decompressed_bytes = 4128}).at("x").size() == 1000);

  // The top byte of the size in the directory.
  std::string bytes = contents(path);
  bytes[bytes.find("PK\1\2") + 27] = '\x70';
  CHECK_ERROR(nd::load_npz(folder.file(bytes)).at("x"), nd::IoError, "load_npz", "it claims");
}

TEST_CASE("what is not an .npz file is named") {
  const ScratchFolder folder;
  CHECK_ERROR(nd::load_npz(folder.file("")), nd::IoError, "load_npz", "empty");
  CHECK_ERROR(nd::load_npz(folder.file(npy("<f4", "(0,)"))), nd::IoError, "load_npz", "load_npy");
  const auto other = zip_of(folder, {{"data.pkl", "pickle"}});
  CHECK_ERROR(nd::load_npz(other), nd::IoError, "load_npz", "no .npy file");
  CHECK_ERROR(nd::load_npz(folder.file(contents(other).substr(0, 50))), nd::IoError, "load_npz",
              "truncated");
}

TEST_CASE("a refused save_npz leaves the old file") {
  const ScratchFolder folder;
  const auto path = folder.file("old");
  const auto x = grid<float>();
  CHECK_ERROR(nd::save_npz(path, {{"x", x}, {"x", x}}), nd::ValueError, "save_npz", "'x'");
  CHECK_ERROR(nd::save_npz(path, {{"\xFF", x}}), nd::ValueError, "save_npz", "UTF-8");
  CHECK_ERROR(nd::save_npz(path, {{"a\0b"s, x}}), nd::ValueError, "save_npz", "cannot name");
  CHECK_ERROR(nd::save_npz(path, {{"x", x}, {"h", grid<nd::bfloat16>()}}), nd::TypeError,
              "save_npz", "'h'", "bfloat16");
  CHECK(contents(path) == "old");
  CHECK(folder.entry_count() == 1);
  if (std::filesystem::exists("/dev/full")) {
    CHECK_ERROR(nd::save_npz("/dev/full", {{"x", x}}), nd::IoError, "save_npz", "No space");
  }
}
