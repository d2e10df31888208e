// Loads a file, takes a view of each array in it, and saves those. Extensions give the formats.
//
//     ndfuse_convert INPUT OUTPUT whole|transposed|stepped|broadcast [mapped|compress]
#include <exception>
#include <filesystem>
#include <iostream>
#include <map>
#include <string>
#include <vector>

#include <ndfuse/csv.hpp>
#include <ndfuse/npz.hpp>
#include <ndfuse/safetensors.hpp>

namespace nd = ndfuse;

namespace {

struct Contents {
  std::map<std::string, nd::DArray> arrays;
  nd::Metadata metadata;
  std::vector<std::string> columns;
};

Contents load(const std::filesystem::path& path, bool mapped) {
  Contents contents;
  if (path.extension() == ".npy") {
    contents.arrays["x"] = mapped ? nd::mmap_npy(path) : nd::load_npy(path);
  } else if (path.extension() == ".csv") {
    const auto table = nd::load_csv_table(path);
    contents.arrays["x"] = table.values;
    contents.columns = table.names;
  } else {
    const nd::Archive archive =
        path.extension() == ".npz" ? nd::load_npz(path) : nd::load_safetensors(path);
    for (const std::string& name : archive.names()) {
      contents.arrays[name] = archive.at(name);
    }
    contents.metadata = archive.metadata();
  }
  return contents;
}

nd::DArray view(const nd::DArray& array, const std::string& kind) {
  if (kind == "transposed") {
    return array.transpose();
  }
  if (kind == "stepped" && array.rank() > 0) {
    return array.slice(nd::ellipsis, nd::range(nd::none, nd::none, -2));
  }
  if (kind == "broadcast") {
    nd::DDim shape = array.unsqueeze(0).shape();
    shape[0] = 3;
    return array.broadcast_to(shape);
  }
  return array;
}

void save(const std::filesystem::path& path, const Contents& contents, bool compress) {
  if (path.extension() == ".npy") {
    nd::save_npy(path, contents.arrays.at("x"));
  } else if (path.extension() == ".csv") {
    nd::save_csv(path, contents.arrays.at("x"), {.names = contents.columns});
  } else if (path.extension() == ".npz") {
    nd::save_npz(path, contents.arrays, {.compress = compress});
  } else {
    nd::save_safetensors(path, contents.arrays, contents.metadata);
  }
}

}  // namespace

int main(int count, char** words) try {
  const std::vector<std::string> arguments(words + 1, words + count);
  Contents contents = load(arguments.at(0), arguments.back() == "mapped");
  for (auto& [name, array] : contents.arrays) {
    array = view(array, arguments.at(2));
  }
  save(arguments.at(1), contents, arguments.back() == "compress");
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
