// NumPy's .npy files.
#pragma once

#include <algorithm>
#include <type_traits>

#include <ndfuse/array/eval.hpp>
#include <ndfuse/array/factories.hpp>
#include <ndfuse/array/ndarray.hpp>
#include <ndfuse/core/config.hpp>
#include <ndfuse/core/error.hpp>
#include <ndfuse/io/byte_stream.hpp>
#include <ndfuse/io/filesystem.hpp>
#include <ndfuse/io/input_file.hpp>
#include <ndfuse/io/npy_header.hpp>
#include <ndfuse/io/output_file.hpp>
#include <ndfuse/io/read_elements.hpp>
#include <ndfuse/io/stored_type.hpp>
#include <ndfuse/io/write_elements.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// Reads what follows `header`. Elements stay in the file's order, so Fortran order costs no copy.
template <class T>
NDArray<T> read_npy_elements(ByteSource& source, const NpyHeader& header) {
  const ElementReader<T> read = choose_element_reader<T>(source, header.type);
  DDim shape = header.shape;
  if (header.fortran_order) {
    std::reverse(shape.begin(), shape.end());
  }
  const NDArray<T> array = ndfuse::empty<T>(shape);
  read(source, header.type, array.data(), to_size(array.size()));
  return header.fortran_order ? array.transpose() : array;
}

template <class T, class P>
void write_npy(ByteSink& sink, const NDArray<const T, DDim, P>& array) {
  const bool fortran_order = !array.is_contiguous() && array.transpose().is_contiguous();
  write_npy_header(
      sink, {.type = stored_type_of<T>(), .fortran_order = fortran_order, .shape = array.shape()});
  write_elements(sink, fortran_order ? array.transpose() : array);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

namespace ndfuse::inline NDFUSE_BUILD {

/// Loads a .npy file as an array of `T`, converting another dtype as assignment does. A file in
/// Fortran order gives a column-major array, as in NumPy.
///
///     nd::NDArray<float> x = nd::load_npy<float>("x.npy");
///     auto weight = nd::load_npy<float, nd::Dim<1>>("weight.npy");
///
/// Throws IoError for a file that cannot be read or is not a whole .npy file of numbers,
/// TypeError for values that do not convert to `T`, and ShapeError for a rank other than `D`'s.
template <class T, class D = DDim>
[[nodiscard]] NDArray<T, D> load_npy(const std::filesystem::path& path) {
  detail::InputFile file("load_npy", path);
  const detail::NpyHeader header = detail::read_npy_header(file);
  if constexpr (D::static_rank != dynamic_rank) {
    if (header.shape.rank() != D::static_rank) {
      detail::fail<ShapeError>(file.label(), " has shape ", header.shape, ", but rank ",
                               D::static_rank, " was asked for");
    }
  }
  return detail::read_npy_elements<std::remove_const_t<T>>(file, header);
}

/// Saves an array, a view or an expression's result, in the bytes that `numpy.save` would write.
/// The path is used as given, with no ".npy" added.
///
///     nd::save_npy("y.npy", nd::layer_norm(x));
///
/// Throws IoError if the file cannot be written, and then leaves any old file whole.
template <Expression E>
void save_npy(const std::filesystem::path& path, const E& expression) {
  detail::OutputFile file("save_npy", path);
  detail::write_npy(file, detail::evaluate_for_reading(expression));
  file.commit();
}

}  // namespace ndfuse::inline NDFUSE_BUILD
