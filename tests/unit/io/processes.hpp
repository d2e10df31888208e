// Runs part of a test in a process of its own, which may change its user, or be killed.
#pragma once

#ifndef _WIN32

#include <cstdio>
#include <exception>
#include <functional>
#include <stdexcept>
#include <vector>

#include <catch2/catch_test_macros.hpp>
#include <grp.h>
#include <sys/wait.h>
#include <unistd.h>

namespace ndfuse::test {

/// Starts a process that succeeds if `body` gives true. Catch2's checks do not work in it.
inline pid_t start_child(const std::function<bool()>& body) {
  static_cast<void>(std::fflush(nullptr));
  const pid_t child = fork();
  if (child == 0) {
    try {
      _exit(body() ? 0 : 1);
    } catch (const std::exception& error) {
      static_cast<void>(std::fprintf(stderr, "in the child: %s\n", error.what()));
      _exit(2);
    }
  }
  REQUIRE(child > 0);
  return child;
}

/// The child's exit code, or minus the signal that ended it.
inline int wait_for(pid_t child) {
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}

inline bool succeeds_in_child(const std::function<bool()>& body) {
  return wait_for(start_child(body)) == 0;
}

/// A user who need not exist. The first group is the one that new files get.
struct User {
  uid_t id;
  std::vector<gid_t> groups;
};

inline bool succeeds_as(const User& user, const std::function<bool()>& body) {
  return succeeds_in_child([&] {
    if (setgroups(user.groups.size(), user.groups.data()) != 0 || setgid(user.groups[0]) != 0 ||
        setuid(user.id) != 0) {
      throw std::runtime_error("the user cannot be changed");
    }
    return body();
  });
}

}  // namespace ndfuse::test

#endif
