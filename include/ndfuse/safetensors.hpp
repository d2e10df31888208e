// Hugging Face's safetensors files. This header needs nlohmann_json: link ndfuse::safetensors.
#pragma once

#include <ndfuse/core/hide_macros.hpp>

#include <ndfuse/io/safetensors/safetensors.hpp>
#include <ndfuse/ndfuse.hpp>

namespace ndfuse::inline NDFUSE_BUILD {

/// Opens a file, and reads only its header. Each call of `at` reads that tensor into a new array.
///
///     const nd::Archive model = nd::load_safetensors("model.safetensors");
///     nd::NDArray<float> weight = model.at("weight").as<float>();
///
/// The input is a path; a `std::istream`, which is left just after the last tensor; or a
/// `std::span<const std::byte>`. The archive keeps its own copy of the last two.
///
/// Throws IoError for a file that cannot be read or breaks the format.
template <detail::Input Source>
[[nodiscard]] Archive load_safetensors(Source&& input) {
  return detail::open_safetensors(detail::input_argument(std::forward<Source>(input)));
}

/// Maps a file read-only, so that pages are read only as they are touched, and processes share
/// them. A tensor that cannot be used where it lies, such as one that is not aligned, is copied.
///
///     const nd::Archive model = nd::mmap_safetensors("model.safetensors");
///     nd::NDArray<const float> weight = model.at("weight").as<const float>();
///
/// The file must not be rewritten in place while its arrays are in use. Throws as
/// `load_safetensors` does.
[[nodiscard]] inline Archive mmap_safetensors(const std::filesystem::path& path) {
  return detail::map_safetensors(path);
}

/// Saves arrays, views or expressions' results under their names, in row-major order.
///
///     nd::save_safetensors("model.safetensors", {{"weight", w}, {"bias", b}}, {{"format", "pt"}});
///
/// The arrays may also be a map, another range of pairs, or an Archive. Throws IoError if the file
/// cannot be written, and then leaves any old file whole; TypeError for complex128; and ValueError
/// for a name that is repeated or not UTF-8.
template <detail::Output Target>
void save_safetensors(Target&& output, detail::NamedArrays arrays, const Metadata& metadata) {
  static_assert(std::endian::native == std::endian::little || detail::always_false<Target>,
                "ndfuse: save_safetensors needs a little-endian machine");
  detail::save_safetensors_arrays(detail::output_argument(output), arrays, metadata);
}

/// The same with an Archive's own metadata, and otherwise none.
template <detail::Output Target>
void save_safetensors(Target&& output, const detail::NamedArrays& arrays) {
  ndfuse::save_safetensors(output, arrays, arrays.metadata);
}

}  // namespace ndfuse::inline NDFUSE_BUILD

#include <ndfuse/core/restore_macros.hpp>
