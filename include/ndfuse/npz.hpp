// NumPy's .npz files. This header needs libzip: link ndfuse::npz.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/io/file/filesystem.hpp>
#include <ndfuse/io/npz/npz.hpp>
#include <ndfuse/ndfuse.hpp>

namespace ndfuse {

struct LoadNpzOptions {
  detail::NamedFieldsOnly guard = {};
  /// The most that one deflated member may unpack to. By default 16 GiB.
  detail::Extent max_decompressed_bytes = index_t{16} << 30;
};

struct SaveNpzOptions {
  detail::NamedFieldsOnly guard = {};
  bool compress = false;  ///< As `numpy.savez_compressed`.
};

inline namespace NDFUSE_BUILD {

/// Opens a file, and reads only its directory. Each call of `at` reads that member into a new
/// array, and checks its checksum.
///
///     nd::NDArray<float> x = nd::load_npz("data.npz").at("x").as<float>();
///
/// The input is a path; a `std::istream`, which is read to its end; or a
/// `std::span<const std::byte>`. The archive keeps its own copy of the last two.
///
/// Throws IoError for a file that cannot be read or is not an archive of .npy files.
template <detail::Input Source>
[[nodiscard]] Archive load_npz(Source&& input, const LoadNpzOptions& options = {}) {
  return detail::open_npz(detail::input_argument(std::forward<Source>(input)),
                          options.max_decompressed_bytes.value);
}

/// Saves arrays, views or expressions' results under their names.
///
///     nd::save_npz("data.npz", {{"x", x}, {"y", x + 1}}, {.compress = true});
///
/// The output is a path, a `std::ostream` or a `std::vector<std::byte>`.
///
/// The arrays may also be a map, another range of pairs, or an Archive. One from `load_npz` is
/// copied a chunk at a time, and keeps its other members, such as a meta.json.
///
/// Throws IoError if the file cannot be written, and then leaves any old file whole; TypeError for
/// bfloat16; and ValueError for a name that is repeated or not UTF-8.
template <detail::Output Target>
void save_npz(Target&& output, detail::NamedArrays arrays, const SaveNpzOptions& options = {}) {
  detail::save_npz_arrays(detail::output_argument(output), arrays, options.compress);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse

#include <ndfuse/core/restore_macros.hpp>
