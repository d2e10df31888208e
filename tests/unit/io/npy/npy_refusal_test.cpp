#include <cstddef>
#include <filesystem>
#include <string>

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include <ndfuse/ndfuse.hpp>

#include "unit/io/files.hpp"

namespace nd = ndfuse;
using namespace std::string_literals;
using Catch::Matchers::ContainsSubstring;
using Catch::Matchers::StartsWith;
using nd::test::npy;
using nd::test::npy_with_header;
using nd::test::ScratchFolder;

namespace {

void check_path_refused(const std::filesystem::path& path, const std::string& cause) {
  std::string message = "no error";
  try {
    static_cast<void>(nd::load_npy<double>(path));
  } catch (const nd::IoError& error) {
    message = error.what();
  }
  CHECK_THAT(message, StartsWith("load_npy: '" + path.string() + "' ") && ContainsSubstring(cause));
}

void check_refused(const std::string& bytes, const std::string& cause) {
  const ScratchFolder folder;
  check_path_refused(folder.file(bytes), cause);
}

}  // namespace

TEST_CASE("load_npy says what is wrong with a path") {
  const ScratchFolder folder;
  check_path_refused(folder / "absent.npy", "cannot be read: No such file");
  check_path_refused(folder.path(), "is a folder");
}

TEST_CASE("load_npy says what a file of another format seems to be") {
  check_refused("", "is not a .npy file: it is empty");
  check_refused("PK\3\4\x2d\0\0\0"s, ".npz");
  check_refused("PK\5\6\0\0\0\0"s, ".npz");
  check_refused("1,2\n3,4\n", "looks like text");
  check_refused("\x80\4\x95", "pickle");
  check_refused("\0\1\2\3\4\5\6\7"s, "does not begin with \\x93NUMPY");
  check_refused("\x93NUMPY\4\0\0\0\0\0"s, "version 4.0");
}

TEST_CASE("load_npy refuses dtypes that are not numbers") {
  check_refused(npy("|O", "(0,)"), "pickled Python objects");
  check_refused(npy("<U3", "(0,)"), "strings (dtype '<U3')");
  check_refused(npy("|S3", "(0,)"), "strings");
  check_refused(npy("|V2", "(0,)"), "raw bytes");
  check_refused(npy("<M8[ns]", "(0,)"), "dates");
  check_refused(npy("<i3", "(0,)"), "unknown type (dtype '<i3')");
  check_refused(npy("", "(0,)"), "unknown type");
  check_refused(npy("a\nb", "(0,)"), "(dtype 'a?b')");
  check_refused(npy_with_header("{'descr': [('x', '<f4')], 'fortran_order': False, 'shape': ()}"),
                "structured");
}

TEST_CASE("load_npy refuses a file that is cut at any byte") {
  const std::string whole = npy("<i2", "(2,)", "abcd");
  for (std::size_t size = 1; size < whole.size(); ++size) {
    check_refused(whole.substr(0, size), "is truncated");
  }
}

TEST_CASE("load_npy checks sizes before it allocates") {
  check_refused(npy("<f8", "(1000000000000000,)", "abc"),
                "of float64 needs 8000000000000000 bytes, but 3 follow the header");
  check_refused(npy("|u1", "(4294967296, 4294967296)"), "overflows");
  check_refused(npy("<f8", "(2305843009213693952,)"), "overflows");
  check_refused(npy("|u1", "(0, 4294967296, 4294967296)"), "overflows");
  check_refused(npy("|u1", "(9223372036854775808,)"), "expected an extent");
  check_refused(npy("|u1", "(-1,)"), "expected an extent");
}

TEST_CASE("load_npy limits the header's length and the rank") {
  const ScratchFolder folder;
  std::string header = "{'descr': '|u1', 'fortran_order': False, 'shape': ()}";
  header.resize(10000, ' ');
  CHECK(nd::load_npy<double>(folder.file(npy_with_header(header, "\7"))).item() == 7);
  check_refused(npy_with_header(header + ' ', "\7"), "10001 bytes, above the limit of 10000");
  check_refused("\x93NUMPY\2\0\xff\xff\xff\xff"s, "header of 4294967295 bytes");
  check_refused(npy("|u1", "(1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1)", "\7"),
                "rank 13, above the limit of 12");
}

TEST_CASE("load_npy says what is wrong with a malformed header") {
  check_refused(npy_with_header(""), "expected '{' at its end");
  check_refused(npy_with_header("{'descr"), "expected a quoted string");
  check_refused(npy_with_header("{}"), "'descr' is missing");
  check_refused(npy_with_header("{'descr': '<f4', 'shape': ()}"), "'fortran_order' is missing");
  check_refused(npy_with_header("{'descr': '<f4', 'fortran_order': True}"), "'shape' is missing");
  check_refused(npy_with_header("{'shape': (), 'shape': ()}"), "'shape' is unknown or repeated");
  check_refused(npy_with_header("{'strides': ()}"), "'strides' is unknown or repeated");
  check_refused(npy_with_header("{'fortran_order': 0}"), "expected True or False at '0}'");
  check_refused(npy_with_header("{} x"), "expected nothing more at 'x'");
  check_refused(npy("<f4", "(2.5,)"), "expected ')' at '.5");
  check_refused(npy("<f4", "(2 3)"), "expected ')' at '3");
  check_refused(npy("<f4", "(,)"), "expected an extent");
}
