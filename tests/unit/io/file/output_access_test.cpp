// Who may open a file after a save, and saves by users who may write a file but not replace it.
#ifdef __linux__

#include <array>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <functional>
#include <string>

#include <catch2/catch_test_macros.hpp>
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include <ndfuse/ndfuse.hpp>

#include "unit/io/files.hpp"
#include "unit/io/processes.hpp"

namespace nd = ndfuse;
namespace fs = std::filesystem;
using namespace nd::test;

namespace {

constexpr uid_t alice = 50001;
constexpr uid_t bob = 50002;
constexpr gid_t staff = 50010;
constexpr gid_t guests = 50011;
constexpr const char* access_list = "system.posix_acl_access";

std::string attribute_of(const fs::path& path, const char* name) {
  std::array<char, 256> bytes{};
  const ssize_t size = getxattr(path.c_str(), name, bytes.data(), bytes.size());
  return size < 0 ? "none" : std::string(bytes.data(), bytes.data() + size);
}

void set_attribute(const fs::path& path, const char* name, const std::string& value) {
  if (setxattr(path.c_str(), name, value.data(), value.size(), 0) != 0) {
    SKIP("the file system has no " << name);
  }
}

// Linux's form of user::rw- user:READER:r-- group::--- mask::r-- other::---.
std::string list_with_reader(uid_t reader) {
  constexpr std::uint32_t nobody = UINT32_MAX;
  const std::array<std::uint32_t, 11> words = {2,      0x60001, nobody, 0x40002, reader, 0x4,
                                               nobody, 0x40010, nobody, 0x20,    nobody};
  return {reinterpret_cast<const char*>(words.data()), sizeof words};
}

struct stat status_of(const fs::path& path) {
  struct stat facts = {};
  REQUIRE(stat(path.c_str(), &facts) == 0);
  return facts;
}

std::string access_to(const fs::path& path) {
  const struct stat facts = status_of(path);
  return std::to_string(facts.st_uid) + ":" + std::to_string(facts.st_gid) + " " +
         std::to_string(facts.st_mode) + " " + attribute_of(path, access_list);
}

// It is longer than the file that replaces it.
fs::path file_of(const ScratchFolder& folder, uid_t owner, gid_t group, mode_t mode) {
  const fs::path path = folder.file(std::string(1000, 'x'));
  if (geteuid() != 0 || chown(path.c_str(), owner, group) != 0) {
    SKIP("only root can act as other users");
  }
  REQUIRE(chmod(path.c_str(), mode) == 0);
  REQUIRE(chmod(folder.path().c_str(), 0777) == 0);
  return path;
}

bool save_grid(const fs::path& path) {
  nd::save_npy(path, grid<float>());
  return true;
}

void check_access_survives(const User& saver, const ScratchFolder& folder, const fs::path& path) {
  const std::string before = access_to(path);
  CHECK(succeeds_as(saver, [&] { return save_grid(path); }));
  CHECK(access_to(path) == before);
  CHECK(is_grid(nd::load_npy(path)));
  CHECK(fs::file_size(path) == 128 + 24);
  CHECK(folder.entry_count() == 1);
}

bool save_fails_with(const fs::path& path, const nd::DArray& array, const char* words) {
  try {
    nd::save_npy(path, array);
  } catch (const nd::IoError& error) {
    return std::string(error.what()).find(words) != std::string::npos;
  }
  return false;
}

void mount_or_skip(const char* source, const fs::path& target, const char* type,
                   unsigned long flags, const char* options, const std::function<bool()>& body) {
  // The mount is the child's alone, and ends with it.
  constexpr int refused = 77;
  const int result = wait_for(start_child([&] {
    if (unshare(CLONE_NEWNS) != 0 || mount("none", "/", "", MS_REC | MS_PRIVATE, nullptr) != 0 ||
        mount(source, target.c_str(), type, flags, options) != 0) {
      _exit(refused);
    }
    return body();
  }));
  if (result == refused) {
    SKIP("this user cannot mount");
  }
  CHECK(result == 0);
}

}  // namespace

TEST_CASE("a save keeps the access list and the attributes") {
  const ScratchFolder folder;
  const fs::path path = folder.file("old");
  set_attribute(path, access_list, list_with_reader(bob));
  set_attribute(path, "user.origin", "survey");
  const std::string before = access_to(path);
  save_grid(path);
  CHECK(access_to(path) == before);
  CHECK(attribute_of(path, access_list) == list_with_reader(bob));
  CHECK(attribute_of(path, "user.origin") == "survey");
}

TEST_CASE("a folder's default access list reaches a new file, and not one that is replaced") {
  const ScratchFolder folder;
  const fs::path path = folder.file("old");
  REQUIRE(chmod(path.c_str(), 0640) == 0);
  set_attribute(folder.path(), "system.posix_acl_default", list_with_reader(bob));
  const std::string before = access_to(path);
  save_grid(path);
  CHECK(access_to(path) == before);
  save_grid(folder / "new.npy");
  CHECK(attribute_of(folder / "new.npy", access_list) == list_with_reader(bob));
}

TEST_CASE("a save renames its file into place when it can give it the same owner and group") {
  const ScratchFolder folder;
  const fs::path path = file_of(folder, alice, staff, 0640);
  const ino_t old_inode = status_of(path).st_ino;
  SECTION("as root") { check_access_survives({0, {0}}, folder, path); }
  SECTION("as the owner") { check_access_survives({alice, {guests, staff}}, folder, path); }
  CHECK(status_of(path).st_ino != old_inode);
}

TEST_CASE("a save keeps an owner or a group that its user could not give to a new file") {
  const ScratchFolder folder;
  SECTION("the group") {
    check_access_survives({alice, {guests}}, folder, file_of(folder, alice, staff, 0640));
  }
  SECTION("the owner") {
    check_access_survives({bob, {staff}}, folder, file_of(folder, alice, staff, 0660));
  }
  SECTION("of a file that the user may not read") {
    check_access_survives({bob, {staff}}, folder, file_of(folder, alice, staff, 0620));
  }
}

TEST_CASE("a writable file is saved in a folder that forbids replacing it") {
  const ScratchFolder folder;
  const fs::path path = file_of(folder, alice, staff, 0666);
  SECTION("a sticky one") {
    REQUIRE(chmod(folder.path().c_str(), 01777) == 0);
    check_access_survives({bob, {guests}}, folder, path);
  }
  SECTION("a read-only one") {
    REQUIRE(chmod(folder.path().c_str(), 0555) == 0);
    check_access_survives({alice, {staff}}, folder, path);
  }
}

TEST_CASE("a save writes a file that is a mount point") {
  const ScratchFolder folder;
  const fs::path outside = folder.file("old", "outside.npy");
  const fs::path path = folder.file("covered");
  mount_or_skip(outside.c_str(), path, "", MS_BIND, nullptr, [&] { return save_grid(path); });
  CHECK(is_grid(nd::load_npy(outside)));
  CHECK(folder.entry_count() == 2);
}

TEST_CASE("a save keeps access where its temporary file needs a name from the start") {
  const ScratchFolder folder;
  const fs::path path = file_of(folder, alice, staff, 0660);
  const std::string before = access_to(path);
  // Without /proc, a file that has no name cannot be given one.
  mount_or_skip("tmpfs", "/proc", "tmpfs", 0, nullptr, [&] {
    return save_grid(path) && setgid(staff) == 0 && setuid(bob) == 0 && save_grid(path) &&
           save_grid(folder / "new.npy");
  });
  CHECK(access_to(path) == before);
  CHECK(is_grid(nd::load_npy(path)));
  CHECK(is_grid(nd::load_npy(folder / "new.npy")));
  CHECK(folder.entry_count() == 2);
}

TEST_CASE("a disk with room for the temporary file alone leaves a file to be overwritten whole") {
  const ScratchFolder folder;
  const fs::path path = file_of(folder, alice, staff, 0666);
  mount_or_skip("tmpfs", folder.path(), "tmpfs", 0, "size=1m,mode=1777", [&] {
    std::ofstream(path) << "old";
    return chmod(path.c_str(), 0666) == 0 && setuid(bob) == 0 &&
           save_fails_with(path, nd::zeros<std::uint8_t>({700000}), "No space") &&
           contents(path) == "old" && folder.entry_count() == 1;
  });
}

TEST_CASE("a save does not overwrite a file under the arrays that are mapped from it") {
  const ScratchFolder folder;
  const fs::path path = file_of(folder, alice, staff, 0666);
  save_grid(path);
  CHECK(succeeds_as({bob, {guests}}, [&] {
    nd::DArray mapped = nd::mmap_npy(path);
    const bool refused = save_fails_with(path, nd::zeros<float>({1}), "mapped") && is_grid(mapped);
    mapped = nd::DArray();
    return refused && save_grid(path);
  }));
  CHECK(folder.entry_count() == 1);
}

TEST_CASE("a save refuses a file that its user may not write, in a folder that the user may") {
  const ScratchFolder folder;
  const fs::path path = file_of(folder, alice, staff, 0644);
  CHECK(succeeds_as({bob, {staff}},
                    [&] { return save_fails_with(path, grid<float>(), "Permission denied"); }));
  CHECK(contents(path) == std::string(1000, 'x'));
}

#endif
