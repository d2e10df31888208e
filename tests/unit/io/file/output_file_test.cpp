// What a save does to the file system, seen through save_npy.
#include <array>
#include <csignal>
#include <cstdio>
#include <filesystem>
#include <string>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#ifndef _WIN32
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>
#endif

#include <ndfuse/ndfuse.hpp>

#include "unit/io/files.hpp"
#include "unit/io/processes.hpp"

namespace nd = ndfuse;
namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using nd::test::contents;
using nd::test::ScratchFolder;

namespace {

void save(const fs::path& path, int count = 1) { nd::save_npy(path, nd::full<int>({count}, 7)); }

bool was_saved(const fs::path& path) {
  return contents(path).ends_with(std::string("\7\0\0\0", 4));
}

std::string save_error(const fs::path& path, int count = 1) {
  try {
    save(path, count);
  } catch (const nd::IoError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace

TEST_CASE("a save replaces the old file, and leaves nothing else") {
  const ScratchFolder folder;
  save(folder.file(std::string(1000, 'x')));
  CHECK(was_saved(folder / "a.npy"));
  CHECK(folder.entry_count() == 1);
}

TEST_CASE("a save says what is wrong with a path") {
  const ScratchFolder folder;
  CHECK(save_error(folder.path()) ==
        "save_npy: '" + folder.path().string() + "' is a folder, not a file");
  CHECK_THAT(save_error(folder / "absent/a.npy"),
             StartsWith("save_npy: '") && ContainsSubstring("absent/a.npy' cannot be") &&
                 ContainsSubstring("No such file"));
  CHECK(folder.entry_count() == 0);
}

#ifndef _WIN32

namespace {

/// Makes writes past 100 bytes fail, as they do on a full disk.
class FileSizeLimit {
 public:
  FileSizeLimit() : old_handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    getrlimit(RLIMIT_FSIZE, &old_limit_);
    const rlimit limit = {.rlim_cur = 100, .rlim_max = old_limit_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  FileSizeLimit(const FileSizeLimit&) = delete;
  FileSizeLimit& operator=(const FileSizeLimit&) = delete;
  ~FileSizeLimit() {
    setrlimit(RLIMIT_FSIZE, &old_limit_);
    static_cast<void>(std::signal(SIGXFSZ, old_handler_));
  }

 private:
  void (*old_handler_)(int);
  rlimit old_limit_{};
};

}  // namespace

TEST_CASE("a save that runs out of room leaves the old file whole") {
  const ScratchFolder folder;
  const fs::path path = folder.file("old");
  for (const int count : {1, 100000}) {
    std::string message;
    {
      const FileSizeLimit limit;
      message = save_error(path, count);
    }
    CHECK_THAT(message, ContainsSubstring("a.npy' cannot be written: File too large"));
    CHECK(contents(path) == "old");
    CHECK(folder.entry_count() == 1);
  }
}

TEST_CASE("a save keeps the old file's permissions, and gives a new file the usual ones") {
  const ScratchFolder folder;
  const fs::path path = folder.file("old");
  save(folder / "new.npy");
  CHECK(fs::status(folder / "new.npy").permissions() == fs::status(path).permissions());

  const fs::perms unusual = fs::perms::owner_read | fs::perms::owner_write | fs::perms::group_write;
  fs::permissions(path, unusual);
  save(path);
  CHECK(fs::status(path).permissions() == unusual);
}

TEST_CASE("a save refuses a read-only file") {
  if (geteuid() == 0) {
    SKIP("root may write any file");
  }
  const ScratchFolder folder;
  const fs::path path = folder.file("old");
  fs::permissions(path, fs::perms::owner_read);
  CHECK_THAT(save_error(path), ContainsSubstring("Permission denied"));
  CHECK(contents(path) == "old");
}

TEST_CASE("a save writes through symbolic links") {
  const ScratchFolder folder;
  fs::create_directory(folder / "inner");
  fs::create_symlink("inner/second", folder / "first");
  fs::create_symlink("../a.npy", folder / "inner/second");
  SECTION("to a file that exists") { REQUIRE(fs::exists(folder.file("old"))); }
  SECTION("to a file that does not") { REQUIRE(!fs::exists(folder / "a.npy")); }
  save(folder / "first");
  CHECK(was_saved(folder / "a.npy"));
  CHECK(fs::is_symlink(folder / "first"));
  CHECK(fs::is_symlink(folder / "inner/second"));
}

TEST_CASE("a save refuses a loop of symbolic links") {
  const ScratchFolder folder;
  fs::create_symlink("loop", folder / "loop");
  CHECK_THAT(save_error(folder / "loop"), ContainsSubstring("loop' cannot be written"));
  CHECK(fs::is_symlink(folder / "loop"));
}

TEST_CASE("a save works under the longest file name") {
  const ScratchFolder folder;
  save(folder / std::string(255, 'a'));
  CHECK(was_saved(folder / std::string(255, 'a')));
}

TEST_CASE("a save writes into a pipe, and a load refuses one without waiting") {
  const ScratchFolder folder;
  const fs::path path = folder / "pipe";
  REQUIRE(mkfifo(path.c_str(), 0600) == 0);
  CHECK_THROWS_WITH(nd::load_npy<int>(path), ContainsSubstring("is a pipe or a device"));

  const int reader = open(path.c_str(), O_RDONLY | O_NONBLOCK);
  REQUIRE(reader >= 0);
  save(path);
  std::array<char, 256> bytes{};
  CHECK(read(reader, bytes.data(), bytes.size()) == 128 + 4);
  close(reader);
  CHECK(fs::is_fifo(path));
}

TEST_CASE("a save to a descriptor's path goes on from what the program has written there") {
  const ScratchFolder folder;
  save(folder / "one.npy");
  const std::string one = contents(folder / "one.npy");
  fs::create_symlink("/dev/stdout", folder / "link");
  for (const fs::path& name : {fs::path("/dev/stdout"), fs::path("/dev/fd/9"), folder / "link"}) {
    // These are a shell's `>> log` and `> log`.
    for (const int flags : {O_APPEND, O_TRUNC}) {
      CAPTURE(name, flags);
      const fs::path log = folder.file("earlier ", "log");
      CHECK(nd::test::succeeds_in_child([&] {
        const int file = open(log.c_str(), O_WRONLY | flags);
        if (dup2(file, STDOUT_FILENO) < 0 || dup2(file, 9) < 0 || std::printf("before ") < 0) {
          return false;
        }
        save(name);
        save(name);
        return std::printf(" after") > 0 && std::fflush(stdout) == 0;
      }));
      const std::string start = flags == O_APPEND ? "earlier before " : "before ";
      CHECK(contents(log) == std::string(start).append(one).append(one).append(" after"));
    }
  }
}

TEST_CASE("a save waits for a pipe that does not block") {
  std::array<int, 2> ends{};
  REQUIRE(pipe(ends.data()) == 0);
  REQUIRE(fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0);
  const pid_t writer = nd::test::start_child([&] {
    save("/dev/fd/" + std::to_string(ends[1]), 100000);
    return true;
  });
  close(ends[1]);
  std::array<char, 256> bytes{};
  ssize_t total = 0;
  for (ssize_t count = 1; count > 0; total += count) {
    count = read(ends[0], bytes.data(), bytes.size());
  }
  close(ends[0]);
  CHECK(total == 128 + 400000);
  CHECK(nd::test::wait_for(writer) == 0);
}

TEST_CASE("a save replaces the contents of a file that the program holds open to read back") {
  const ScratchFolder folder;
  const int file = open(folder.file("old").c_str(), O_RDWR);
  REQUIRE(file >= 0);
  fs::remove(folder / "a.npy");
  const fs::path path = "/dev/fd/" + std::to_string(file);
  save(path, 5);
  save(path, 2);
  CHECK(nd::load_npy(path).size() == 2);
  CHECK(fs::file_size(path) == 128 + 8);
  close(file);
}

#endif
