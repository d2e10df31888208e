// Catch2's main, except that with no device it skips the tests instead of failing each one.
#include <catch2/catch_session.hpp>

#include "device.hpp"

int main(int argc, char** argv) {
  Catch::Session session;
  if (const int status = session.applyCommandLine(argc, argv); status != 0) {
    return status;
  }
  const Catch::ConfigData& options = session.configData();
  const bool runs_tests = !options.showHelp && !options.listTests && !options.listTags;
  return runs_tests && !test::has_device() ? test::skipped : session.run();
}
