// What is on the disk at each step of a save, and so after a crash at that step. The saving process
// is traced, and stopped at every system call.
#ifdef __linux__

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <functional>
#include <sstream>
#include <string>
#include <utility>

#include <catch2/catch_test_macros.hpp>
#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <ndfuse/ndfuse.hpp>

#include "unit/io/files.hpp"
#include "unit/io/processes.hpp"

namespace nd = ndfuse;
namespace fs = std::filesystem;
using namespace nd::test;

namespace {

// Takes the process and the number of the call that it is about to make. It may give a signal to
// send.
using Observer = std::function<int(pid_t, long)>;

// Gives the exit code of the process, or minus the signal that ended it.
int trace(const std::function<void()>& body, const Observer& observe) {
  const pid_t child = start_child([&] {
    static_cast<void>(std::signal(SIGTERM, SIG_DFL));
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0 || raise(SIGSTOP) != 0) {
      return false;
    }
    body();
    return true;
  });
  int status = 0;
  if (waitpid(child, &status, 0) != child || !WIFSTOPPED(status)) {
    SKIP("a process cannot be traced here");
  }
  ptrace(PTRACE_SETOPTIONS, child, nullptr, long{PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL});
  long pending = 0;
  bool is_entering = true;
  while (ptrace(PTRACE_SYSCALL, child, nullptr, pending) == 0 &&
         waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
    pending = WSTOPSIG(status) == (SIGTRAP | 0x80) ? 0 : WSTOPSIG(status);
    if (pending == 0 && std::exchange(is_entering, !is_entering)) {
      long call = -1;
      std::ifstream("/proc/" + std::to_string(child) + "/syscall") >> call;
      kill(child, observe(child, call));
    }
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

std::string bytes_of_save(int count, float value) {
  std::ostringstream stream;
  nd::save_npy(stream, nd::full<float>({count}, value));
  return stream.str();
}

// A private file, and a save over it that either renames or has to overwrite.
class Replacement {
 public:
  explicit Replacement(bool in_place) : in_place_(in_place) {
    const int unnamed = open(folder.path().c_str(), O_TMPFILE | O_RDWR, 0600);
    if (unnamed < 0) {
      SKIP("the file system has no unnamed files");
    }
    close(unnamed);
    fs::permissions(path, fs::perms::owner_read | fs::perms::owner_write);
    fs::permissions(folder.path(), fs::perms::all);
    if (in_place && (geteuid() != 0 || chown(path.c_str(), owner, other_group) != 0)) {
      SKIP("only root can act as other users");
    }
  }

  [[nodiscard]] int run(const Observer& observe) const {
    std::ofstream(path, std::ios::binary) << old_bytes;
    const auto save = [&] {
      umask(0);
      if (in_place_ && setuid(owner) != 0) {
        _exit(3);
      }
      nd::save_npy(path, nd::full<float>({100}, 2));
    };
    return trace(save, observe);
  }

  [[nodiscard]] bool is_whole(const fs::path& file) const {
    return contents(file) == old_bytes || contents(file) == new_bytes;
  }

  ScratchFolder folder;
  std::string old_bytes = bytes_of_save(200, 1);
  std::string new_bytes = bytes_of_save(100, 2);
  fs::path path = folder.file(old_bytes);

 private:
  static constexpr uid_t owner = 50001;
  static constexpr gid_t other_group = 50010;
  bool in_place_;
};

void check_every_step(bool in_place) {
  const Replacement save(in_place);
  bool synced = false;
  const int result = save.run([&](pid_t child, long call) {
    CAPTURE(call);
    if (call < 0) {
      SKIP("the calls of a process cannot be seen here");
    }
    // Nothing in the folder, with a name or without, is open to others.
    for (const auto& entry : fs::directory_iterator("/proc/" + std::to_string(child) + "/fd")) {
      if (fs::read_symlink(entry).parent_path() == fs::canonical(save.folder.path())) {
        CHECK((entry.status().permissions() & ~fs::perms::owner_all) == fs::perms::none);
      }
    }
    CHECK(std::ranges::any_of(fs::directory_iterator(save.folder.path()),
                              [&](const fs::path& file) { return save.is_whole(file); }));
    if (!save.is_whole(save.path)) {
      CHECK(in_place);
      CHECK_THROWS_AS(nd::load_npy(save.path), nd::IoError);
    }
    // The old file is not touched until the new one is on the disk.
    CHECK((synced || contents(save.path) == save.old_bytes));
    synced = synced || call == SYS_fsync;
    return 0;
  });
  CHECK(result == 0);
  CHECK(contents(save.path) == save.new_bytes);
}

void check_termination(bool in_place) {
  const Replacement save(in_place);
  int last_step = 0;
  for (int result = -SIGTERM; result == -SIGTERM; ++last_step) {
    CAPTURE(last_step);
    int step = 0;
    result = save.run([&](pid_t, long) { return step++ == last_step ? SIGTERM : 0; });
    CHECK((result == 0 || result == -SIGTERM));
    CHECK(save.is_whole(save.path));
    CHECK(save.folder.entry_count() == 1);
  }
  CHECK(last_step > 10);
  CHECK(contents(save.path) == save.new_bytes);
}

}  // namespace

TEST_CASE("at each step of a save, one version is whole and a private file is private") {
  check_every_step(false);
}

TEST_CASE("at each step of an overwrite, one version is whole and no mixture loads") {
  check_every_step(true);
}

TEST_CASE("SIGTERM at any step of a save leaves one whole file") { check_termination(false); }

TEST_CASE("SIGTERM at any step of an overwrite leaves one whole file") { check_termination(true); }

#endif
