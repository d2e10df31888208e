// A program that uses the components for files, for formatting and for exchange.
#include <cstddef>
#include <exception>
#include <iostream>
#include <sstream>
#include <vector>

#include <ndfuse/csv.hpp>
#include <ndfuse/dlpack.hpp>
#include <ndfuse/fmt.hpp>
#include <ndfuse/mdspan.hpp>
#include <ndfuse/npz.hpp>
#include <ndfuse/safetensors.hpp>

#if defined(NDFUSE_PRECOMPILED) &&                                      \
    (defined(LIBZIP_VERSION) || defined(NLOHMANN_JSON_VERSION_MAJOR) || \
     defined(FASTFLOAT_FAST_FLOAT_H))
#error "In precompiled mode, only the implementation file may include the formats' libraries"
#endif

namespace nd = ndfuse;

int main() try {
  std::stringstream stream;
  std::vector<std::byte> bytes;
  nd::save_npz(stream, {{"x", nd::load_csv(std::istringstream("1,2"))}});
  nd::save_safetensors(bytes, nd::load_npz(stream));
  nd::save_npz("x.npz", nd::load_safetensors(bytes));
  nd::DArray x;
  for (const auto& [name, array] : nd::load_npz("x.npz")) {
    x = nd::from_dlpack(nd::to_dlpack(array));
  }
  const auto row = nd::from_mdspan(nd::to_mdspan<2>(x.as<const double>()));
  const bool is_right = fmt::format("{:.1f}", row) == "[[1.0 2.0]]";
  return is_right && nd::matmul(row, nd::ones<double>({2, 5}))(0, 4) == 3 ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
