#include <complex>
#include <cstdint>
#include <sstream>
#include <string>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/safetensors.hpp>

#include "support/matchers.hpp"
#include "unit/io/files.hpp"

namespace nd = ndfuse;
using namespace nd::test;
using namespace std::string_literals;

namespace {

std::string safetensors(const std::string& header, const std::string& data = "") {
  std::string length(8, '\0');
  length[0] = static_cast<char>(header.size() % 256);
  length[1] = static_cast<char>(header.size() / 256);
  return length + header + data;
}

std::string entry(const std::string& name, const std::string& dtype, const std::string& shape,
                  const std::string& offsets) {
  return '"' + name + R"(":{"dtype":")" + dtype + R"(","shape":[)" + shape +
         R"(],"data_offsets":[)" + offsets + "]}";
}

void check_tensors_refused(const std::string& bytes, const char* cause) {
  CAPTURE(bytes);
  const ScratchFolder folder;
  CHECK_ERROR(nd::load_safetensors(folder.file(bytes)), nd::IoError, "load_safetensors", cause);
  CHECK_ERROR(nd::mmap_safetensors(folder.file(bytes)), nd::IoError, "mmap_safetensors", cause);
}

}  // namespace

TEST_CASE_ON_OUTSIDE_DATA("the reference writer's safetensors files load") {
  CHECK(is_grid(nd::load_safetensors(data_file("grid.safetensors")).at("grid")));
  CHECK(is_grid(nd::load_safetensors(data_file("grid_unaligned.safetensors")).at("grid")));
}

TEST_CASE("save_safetensors writes the widest elements first, in row-major order") {
  std::ostringstream stream;
  nd::save_safetensors(
      stream, {{"a", grid<std::uint8_t>().transpose()}, {"b", nd::DArray({}, nd::bfloat16(1))}},
      {{"say", "\"hi\"\n"}});
  const std::string header = R"({"__metadata__":{"say":"\"hi\"\n"},)"
                             R"("a":{"data_offsets":[2,8],"dtype":"U8","shape":[3,2]},)"
                             R"("b":{"data_offsets":[0,2],"dtype":"BF16","shape":[]}})";
  CHECK(stream.str() == safetensors(header + "  ", "\x80\x3F\0\3\1\4\2\5"s));
}

TEST_CASE("mapped tensors are read-only, and outlive the archive and the file") {
  const ScratchFolder folder;
  const auto path = folder / u8"größe.safetensors";
  nd::save_safetensors(path, {{"größe", grid<nd::float16>()}, {"d", grid<double>()}},
                       {{"ключ", "値"}});
  nd::DArray kept;
  {
    const nd::Archive archive = nd::mmap_safetensors(path);
    CHECK(archive.names() == std::vector<std::string>{"d", "größe"});
    CHECK(archive.metadata() == nd::Metadata{{"ключ", "値"}});
    kept = archive.at("größe");
    CHECK(kept.data() == archive.at("d").as<const double>().data() + 6);
    CHECK_THROWS_AS(kept.fill(9), nd::TypeError);
    nd::save_safetensors(path, archive);
  }
  CHECK(is_grid(kept));
  CHECK(is_grid(nd::load_safetensors(path).at("d")));
  CHECK(nd::load_safetensors(path).metadata().at("ключ") == "値");
  nd::save_safetensors(path, {});
  CHECK(nd::load_safetensors(path).empty());
  CHECK(nd::mmap_safetensors(path).empty());
  CHECK(is_grid(kept));
}

TEST_CASE("a tensor that ndfuse cannot hold fails only when it is asked for") {
  const ScratchFolder folder;
  const std::string header =
      "{" + entry("odd", "U16", "1", "1,3") + "," + entry("tiny", "F4", "2", "0,1") + "," +
      entry("deep", "U8", "1,1,1,1,1,1,1,1,1,1,1,1,1", "3,4") + "," +
      entry("mask", "BOOL", "", "4,5") +
      R"(,"none":{"more":[{"a":null}],"dtype":"F32","shape":[0,3],"data_offsets":[5,5]}})";
  for (const std::string padding : {"", " "}) {
    const nd::Archive archive =
        nd::load_safetensors(folder.file(safetensors(header + padding, "?\1\2?\7")));
    CHECK_ERROR(archive.at("tiny"), nd::TypeError, "load_safetensors", "'tiny'", "'F4'");
    CHECK_ERROR(archive.at("deep"), nd::IoError, "load_safetensors", "rank 13");
    CHECK(archive.at("odd").as<std::uint16_t>()(0) == 0x0201);
    CHECK(archive.at("mask").get<int>({}) == 1);
    CHECK(archive.at("none").shape() == nd::make_ddim({0, 3}));

    const nd::Archive mapped = nd::mmap_safetensors(folder / "a.npy");
    CHECK_ERROR(mapped.at("tiny"), nd::TypeError, "mmap_safetensors", "'tiny'", "'F4'");
    CHECK(mapped.at("odd").as<const std::uint16_t>()(0) == 0x0201);
    CHECK(mapped.at("mask").get<int>({}) == 1);
    CHECK(mapped.at("none").shape() == nd::make_ddim({0, 3}));
    CHECK((!mapped.at("odd").is_writable() && !mapped.at("mask").is_writable()));
  }
}

TEST_CASE("a safetensors header is JSON, with only white space around it") {
  const ScratchFolder folder;
  const std::string header = "{" + entry("a", "U8", "", "0,1") + "}";
  for (const std::string& space : {" "s, "\n"s, "\t\r\n "s, std::string(100, ' ')}) {
    const auto path = folder.file(safetensors(std::string(space).append(header) + space, "\7"));
    CHECK(nd::load_safetensors(path).at("a").get<int>({}) == 7);
  }
  check_tensors_refused(safetensors(header + "\0junk"s, "\7"), "NUL");
  check_tensors_refused(safetensors(header + "\0"s, "\7"), "NUL");
  check_tensors_refused(safetensors(header + " junk", "\7"), "not JSON");
  check_tensors_refused(safetensors("\xEF\xBB\xBF" + header, "\7"), "no JSON header");
  check_tensors_refused(safetensors(" []"), "not a JSON object");
  check_tensors_refused(safetensors("  "), "not JSON");
  check_tensors_refused("The file is some text", "no JSON header");
}

TEST_CASE("a safetensors header must describe its data exactly") {
  const std::string first = entry("a", "U8", "2", "0,2");
  const auto with = [&](const std::string& second) {
    return safetensors("{" + first + "," + second + "}", "1234");
  };
  check_tensors_refused(with(entry("b", "U8", "3", "1,4")), "overlap");
  check_tensors_refused(with(entry("b", "U8", "1", "3,4")), "gap");
  check_tensors_refused(with(entry("b", "U8", "0", "2,1")), "data_offsets");
  check_tensors_refused(with(entry("b", "U8", "1", "2,3")), "1 bytes after");
  check_tensors_refused(with(entry("b", "U8", "3", "2,5")), "truncated");
  check_tensors_refused(with(entry("b", "F32", "2", "2,4")), "is not shape (2)");
  check_tensors_refused(with(entry("b", "U8", "4294967296,4294967296", "2,4")), "overflows");
  check_tensors_refused(with(entry("b", "U8", "18446744073709551615,0", "2,2")), "overflows");
  check_tensors_refused(with(entry("b", "U8", "-2", "2,4")), "integers from 0 up");
  check_tensors_refused(with(entry("b", "U8", "2.0", "2,4")), "integers from 0 up");
  check_tensors_refused(with(entry("b", "U8", "[2]", "2,4")), "integers from 0 up");
  check_tensors_refused(with(entry("b", "U8", "2", "2")), "two data_offsets");
  check_tensors_refused(with(entry("a", "U8", "2", "2,4")), "two arrays named 'a'");
  check_tensors_refused(with(entry("\xFF", "U8", "2", "2,4")), "UTF-8");
  check_tensors_refused(with(R"("b":3)"), "not a JSON object");
  check_tensors_refused(with(R"("__metadata__":{"a":1})"), "strings to strings");
  check_tensors_refused(with(R"("__metadata__":{"a":"1","a":"2"})"), "repeated");
  check_tensors_refused(with(R"("b":{"x":)" + std::string(5000, '[')), "limit of 32");
}

TEST_CASE("what is not a safetensors file is named") {
  check_tensors_refused("", "empty");
  check_tensors_refused("\2\0\0"s, "truncated");
  check_tensors_refused(safetensors("{}").substr(0, 9), "truncated");
  check_tensors_refused("\1\0\0\0\1\0\0\0{}"s, "limit of 100000000");
  check_tensors_refused("version https://git-lfs.github.com/spec/v1", "Git LFS");
  check_tensors_refused(npy("<f4", "(0,)"), "load_npy");
  check_tensors_refused("1,2,3\n4,5,6\n", "no JSON header");
}

TEST_CASE("a refused save_safetensors leaves the old file") {
  const ScratchFolder folder;
  const auto path = folder.file("old");
  const nd::DArray x = grid<float>();
  CHECK_ERROR(nd::save_safetensors(path, {{"x", x}, {"x", x}}), nd::ValueError, "save_safetensors",
              "'x'");
  CHECK_ERROR(nd::save_safetensors(path, {{"__metadata__", x}}), nd::ValueError, "save_safetensors",
              "reserves");
  CHECK_ERROR(nd::save_safetensors(path, {{"x", x}}, {{"a", "\xFF"}}), nd::ValueError,
              "save_safetensors", "UTF-8");
  CHECK_ERROR(nd::save_safetensors(path, {{"z", grid<std::complex<double>>()}}), nd::TypeError,
              "save_safetensors", "complex128");
  CHECK(contents(path) == "old");
}
