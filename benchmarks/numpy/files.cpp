// Saves a loaded .npz file again. The arrays x and y hold the bytes of the two paths.
#include <ndfuse/npz.hpp>

#include "calls.hpp"

namespace beside_numpy {
namespace {

using Bytes = Types<std::uint8_t>;

std::string path_in(const nd::NDArray<std::uint8_t>& bytes) { return {bytes.begin(), bytes.end()}; }

CALL(save_again, Bytes, (nd::save_npz(path_in(y), nd::load_npz(path_in(x))), n))

}  // namespace
}  // namespace beside_numpy
