// Archives in streams and in memory, and loops over their arrays.
#include <algorithm>
#include <cstddef>
#include <fstream>
#include <iterator>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include <ndfuse/npz.hpp>
#include <ndfuse/safetensors.hpp>

#include "support/matchers.hpp"
#include "unit/io/files.hpp"

namespace nd = ndfuse;
using namespace nd::test;

static_assert(std::forward_iterator<nd::Archive::iterator>);

namespace {

enum class Packing { stored, deflated, safetensors };
constexpr Packing packings[] = {Packing::stored, Packing::deflated, Packing::safetensors};
constexpr nd::index_t ramp_size = 20'000;

const char* loader_of(Packing packing) {
  return packing == Packing::safetensors ? "load_safetensors" : "load_npz";
}

template <class Source>
nd::Archive load_packed(Packing packing, Source&& input) {
  return packing == Packing::safetensors ? nd::load_safetensors(std::forward<Source>(input))
                                         : nd::load_npz(std::forward<Source>(input));
}

// The arrays are not in the order of their names.
template <class Target>
void save_packed(Packing packing, Target&& output, nd::index_t size = ramp_size) {
  const std::vector<std::pair<std::string, nd::DArray>> arrays = {
      {"z", nd::arange<float>(size)}, {"a", grid<float>()}, {"m", nd::arange<float>(size)}};
  if (packing == Packing::safetensors) {
    nd::save_safetensors(output, arrays);
  } else {
    nd::save_npz(output, arrays, {.compress = packing == Packing::deflated});
  }
}

std::string packed_text(Packing packing, nd::index_t size = ramp_size) {
  std::ostringstream stream;
  save_packed(packing, stream, size);
  return stream.str();
}

bool is_ramp(const nd::DArray& array) {
  const auto* const values = static_cast<const float*>(array.data());
  bool same = array.size() == ramp_size;
  for (nd::index_t index = 0; same && index < ramp_size; ++index) {
    same = values[index] == static_cast<float>(index);
  }
  return same;
}

bool has_packed_arrays(const nd::Archive& archive) {
  return archive.size() == 3 && is_ramp(archive["m"]) && is_grid(archive["a"]) &&
         is_ramp(archive["z"]);
}

// Takes bytes as a pipe does, and so cannot seek.
class RecordingPipe : public std::streambuf {
 public:
  std::string bytes;

 private:
  std::streamsize xsputn(const char* text, std::streamsize count) override {
    bytes.append(text, text + count);
    return count;
  }
};

}  // namespace

TEST_CASE("an archive has the same bytes in a file, a stream and memory") {
  const ScratchFolder folder;
  for (const Packing packing : packings) {
    save_packed(packing, folder / "file");
    const std::string expected = contents(folder / "file");

    RecordingPipe pipe;
    save_packed(packing, std::ostream(&pipe));
    CHECK((pipe.bytes == expected));

    // This stream can seek, but writes at its end wherever it is.
    save_packed(packing, std::ofstream(folder.file("old"), std::ios::binary | std::ios::app));
    CHECK((contents(folder / "a.npy") == "old" + expected));

    std::vector<std::byte> bytes(10);
    save_packed(packing, bytes);
    CHECK(std::ranges::equal(bytes, bytes_in(expected)));
    CHECK(bytes.capacity() == bytes.size());
  }
}

TEST_CASE("an archive outlives the stream or the memory that it came from") {
  for (const Packing packing : packings) {
    std::string text = packed_text(packing);
    std::vector<nd::Archive> archives = {load_packed(packing, bytes_in(text))};
    {
      Unseekable buffer("skip" + text);
      std::istream pipe(&buffer);
      archives.push_back(load_packed(packing, pipe.ignore(4)));

      std::vector<std::byte> bytes;
      save_packed(packing, bytes);
      archives.push_back(load_packed(packing, bytes));
      archives.push_back(load_packed(packing, std::move(bytes)));
      CHECK(bytes.empty());
    }
    std::ranges::fill(text, 'x');
    for (const nd::Archive& archive : archives) {
      archive.at("a").fill(9);
      CHECK(has_packed_arrays(archive));
    }
  }
}

TEST_CASE("an archive is saved over the memory that it came from") {
  std::vector<std::byte> bytes;
  save_packed(Packing::stored, bytes);
  nd::save_npz(bytes, nd::load_npz(bytes), {.compress = true});
  nd::save_safetensors(bytes, nd::load_npz(bytes));
  CHECK(has_packed_arrays(nd::load_safetensors(bytes)));
  nd::save_npz(bytes, {});
  CHECK(nd::load_npz(bytes).empty());
}

TEST_CASE("safetensors files follow each other in a stream") {
  std::ostringstream none;
  nd::save_safetensors(none, {});
  Unseekable buffer(none.str() + packed_text(Packing::safetensors) + "rest");
  std::istream pipe(&buffer);
  CHECK(nd::load_safetensors(pipe).empty());
  CHECK(has_packed_arrays(nd::load_safetensors(pipe)));
  CHECK(std::string(std::istreambuf_iterator(pipe), {}) == "rest");
  CHECK_ERROR(nd::load_safetensors(bytes_in(none.str() + "rest")), nd::IoError, "load_safetensors",
              "4 bytes after");
}

TEST_CASE("an archive that is cut short anywhere is refused when it is loaded") {
  for (const Packing packing : packings) {
    const std::string text = packed_text(packing, 2);
    for (std::size_t size = 2; size < text.size(); size += 7) {
      Unseekable buffer(text.substr(0, size));
      CHECK_ERROR(load_packed(packing, std::istream(&buffer)), nd::IoError, loader_of(packing),
                  "the stream", "truncated");
      CHECK_ERROR(load_packed(packing, bytes_in(text).first(size)), nd::IoError, loader_of(packing),
                  "the buffer", "truncated");
    }
  }
}

TEST_CASE("a stream is not believed, or read to its end, before it proves to be an archive") {
  const std::string header =
      R"({"w":{"dtype":"U8","shape":[1000000000000],"data_offsets":[0,1000000000000]}})";
  std::string length(8, '\0');
  length[0] = static_cast<char>(header.size());
  Unseekable huge(length + header + "123");
  CHECK_ERROR(nd::load_safetensors(std::istream(&huge)), nd::IoError, "load_safetensors",
              "which has 3");

  for (const Packing packing : packings) {
    Unseekable other(std::string(1000, 'x'));
    CHECK_ERROR(load_packed(packing, std::istream(&other)), nd::IoError, loader_of(packing),
                "is not a");
    CHECK(other.in_avail() > 900);
  }
}

TEST_CASE("save_npz passes each member to a stream before it takes the next") {
  std::string text = packed_text(Packing::stored);
  text[text.size() - 1000] ^= 1;
  RecordingPipe pipe;
  CHECK_ERROR(nd::save_npz(std::ostream(&pipe), nd::load_npz(bytes_in(text))), nd::IoError,
              "load_npz", "'m.npy'", "CRC");
  CHECK(std::ssize(pipe.bytes) > ramp_size * 4);

  std::ofstream closed;
  CHECK_ERROR(save_packed(Packing::stored, closed), nd::IoError, "save_npz", "cannot be written");
}

TEST_CASE("a loop visits an archive's arrays in the file's order") {
  for (const Packing packing : packings) {
    std::string names;
    for (auto& [name, array] : load_packed(packing, bytes_in(packed_text(packing)))) {
      names += name;
      CHECK((name == "a" ? is_grid(array) : is_ramp(array)));
    }
    CHECK(names == "zam");
  }
  const nd::Archive none;
  CHECK((none.begin() == none.end()));
}

TEST_CASE("an archive's iterator reads only what it is asked for, and outlives the archive") {
  std::string text = packed_text(Packing::stored);
  text[1000] ^= 1;
  nd::Archive archive = nd::load_npz(bytes_in(text));
  CHECK(std::distance(archive.begin(), archive.end()) == 3);
  // NOLINTNEXTLINE(readability-container-contains)
  CHECK((archive.find("none") == archive.end() && archive.count("none") == 0));
  CHECK((archive.find("a") == std::next(archive.begin()) && archive.count("a") == 1));

  auto position = archive.begin();
  archive = {};
  CHECK_ERROR(*position, nd::IoError, "load_npz", "'z.npy'", "CRC");
  const auto& [name, array] = *++position;
  CHECK(position->second.data() == array.data());
  CHECK((++position)->first == "m");
  CHECK((name == "a" && is_grid(array)));
}
