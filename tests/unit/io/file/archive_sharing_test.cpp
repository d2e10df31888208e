// What was loaded never changes, whatever other programs, processes and threads do with the file.
#include <atomic>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <future>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#ifndef _WIN32
#include <fcntl.h>
#endif

#include <ndfuse/npz.hpp>
#include <ndfuse/safetensors.hpp>

#include "support/matchers.hpp"
#include "unit/io/files.hpp"
#include "unit/io/processes.hpp"

namespace nd = ndfuse;
namespace fs = std::filesystem;
using namespace nd::test;

namespace {

struct ArchiveFormat {
  const char* loader;
  nd::Archive (*load)(const fs::path&);
  void (*save)(const fs::path&, const nd::DArray&);
};

const ArchiveFormat archive_formats[] = {
    {"load_npz", [](const fs::path& path) { return nd::load_npz(path); },
     [](const fs::path& path, const nd::DArray& w) { nd::save_npz(path, {{"w", w}}); }},
    {"load_safetensors", [](const fs::path& path) { return nd::load_safetensors(path); },
     [](const fs::path& path, const nd::DArray& w) { nd::save_safetensors(path, {{"w", w}}); }}};

// An hour old, so that a write changes its time even where the file system counts in seconds.
nd::Archive archive_of(const ArchiveFormat& format, const fs::path& path, const nd::DArray& w) {
  format.save(path, w);
  fs::last_write_time(path, fs::last_write_time(path) - std::chrono::hours(1));
  return format.load(path);
}

}  // namespace

TEST_CASE("each call of at gives the file's values, in a new array") {
  const ScratchFolder folder;
  for (const ArchiveFormat& format : archive_formats) {
    const nd::Archive archive = archive_of(format, folder / format.loader, grid<float>());
    const nd::DArray first = archive.at("w");
    first.fill(9);
    CHECK(is_grid(archive.at("w")));
    CHECK(first.get<float>({0, 0}) == 9);
  }
}

TEST_CASE("arrays stay when their file is rewritten or shortened, and the archive says it was") {
  const ScratchFolder folder;
  for (const ArchiveFormat& format : archive_formats) {
    const fs::path path = folder / format.loader;
    const nd::Archive archive = archive_of(format, path, grid<float>());
    const nd::DArray w = archive.at("w");

    format.save(folder / "other", nd::zeros<float>({2, 3}));
    std::ofstream(path, std::ios::binary) << contents(folder / "other");
    CHECK(is_grid(w));
    CHECK_ERROR(archive.at("w"), nd::IoError, format.loader, "after it was opened");

    fs::resize_file(path, 0);
    CHECK(is_grid(w));
    CHECK_ERROR(archive.at("w"), nd::IoError, format.loader, "after it was opened");
  }
}

#ifndef _WIN32

TEST_CASE("an archive keeps reading its file after that is moved, replaced or removed") {
  const ScratchFolder folder;
  for (const ArchiveFormat& format : archive_formats) {
    const nd::Archive archive = archive_of(format, folder / "first", grid<float>());
    fs::rename(folder / "first", folder / "second");
    CHECK(is_grid(archive.at("w")));
    format.save(folder / "second", nd::zeros<float>({1}));
    CHECK(is_grid(archive.at("w")));
    fs::remove(folder / "second");
    CHECK(is_grid(archive.at("w")));
  }
}

TEST_CASE("forked workers read one archive, even if a thread was reading it at the fork") {
  const ScratchFolder folder;
  std::vector<int> expected(100000);
  std::iota(expected.begin(), expected.end(), 0);
  for (const ArchiveFormat& format : archive_formats) {
    const nd::Archive archive = archive_of(format, folder / format.loader, nd::wrap(expected));
    std::atomic<int> started = 0;
    const auto read_often = [&] {
      bool same = true;
      for (int turn = 0; turn < 50; ++turn) {
        const nd::DArray w = archive.at("w");
        same = same && std::memcmp(w.data(), expected.data(), expected.size() * sizeof(int)) == 0;
        ++started;
      }
      return same;
    };
    std::future<bool> in_thread = std::async(std::launch::async, read_often);
    while (started == 0 &&
           in_thread.wait_for(std::chrono::seconds(0)) != std::future_status::ready) {
      std::this_thread::yield();
    }
#ifdef __SANITIZE_ADDRESS__
    in_thread.wait();  // The sanitizer's own allocator does not survive a fork while it is in use.
#endif
    const auto work = [&] {
      alarm(60);  // A worker that waits for the thread would never end.
      return read_often();
    };
    const pid_t first = start_child(work);
    const pid_t second = start_child(work);
    CHECK(read_often());
    CHECK(in_thread.get());
    CHECK(wait_for(first) == 0);
    CHECK(wait_for(second) == 0);
  }
}

TEST_CASE("an open archive is not passed on to other programs") {
  const ScratchFolder folder;
  for (const ArchiveFormat& format : archive_formats) {
    const fs::path path = folder / format.loader;
    const nd::Archive archive = archive_of(format, path, grid<float>());
    int found = 0;
    for (const auto& entry : fs::directory_iterator("/dev/fd")) {
      if (std::error_code ignored; fs::equivalent(entry, path, ignored)) {
        CHECK(fcntl(std::stoi(entry.path().filename()), F_GETFD) == FD_CLOEXEC);
        ++found;
      }
    }
    CHECK(found == 1);
  }
}

#endif
