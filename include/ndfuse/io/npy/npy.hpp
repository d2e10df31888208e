// NumPy's .npy files.
#pragma once

#include <algorithm>
#include <string>
#include <type_traits>

#include <ndfuse/array/factories.hpp>
#include <ndfuse/core/config.hpp>
#include <ndfuse/core/error.hpp>
#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/io/common/mapping.hpp>
#include <ndfuse/io/common/read_elements.hpp>
#include <ndfuse/io/common/write_elements.hpp>
#include <ndfuse/io/file/input.hpp>
#include <ndfuse/io/file/output.hpp>
#include <ndfuse/io/npy/header.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// The array that `make` gives for a row-major shape, seen in the file's order. So Fortran order
/// costs no copy.
template <class Make>
auto in_file_order(const NpyHeader& header, Make make) {
  DDim shape = header.shape;
  if (header.fortran_order) {
    std::reverse(shape.begin(), shape.end());
  }
  const auto array = make(shape);
  return header.fortran_order ? array.transpose() : array;
}

inline DArray read_npy(ByteSource& source) {
  const NpyHeader header = read_npy_header(source);
  return in_file_order(header,
                       [&](const DDim& shape) { return read_array(source, header.type, shape); });
}

template <class D>
void require_rank(const std::string& label, const DDim& shape) {
  if (D::static_rank != dynamic_rank && shape.rank() != D::static_rank) {
    fail<ShapeError>(label, " has shape ", shape, ", but rank ", D::static_rank, " was asked for");
  }
}

/// A file to be written: its header, and the array whose row-major elements follow.
template <class A>
struct NpyContents {
  NpyContents(const A& array, const std::string& context) : elements(array) {
    const bool fortran_order = !array.is_contiguous() && array.transpose().is_contiguous();
    if (fortran_order) {
      elements = array.transpose();
    }
    header = format_npy_header({{DArray(array).dtype()}, fortran_order, array.shape()}, context);
  }

  std::string header;
  A elements;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

namespace ndfuse::inline NDFUSE_BUILD {

/// Loads a .npy file as an array of `T`, converting another dtype as assignment does. A file in
/// Fortran order gives a column-major array, as in NumPy.
///
///     nd::NDArray<float> x = nd::load_npy<float>("x.npy");
///     auto weight = nd::load_npy<float, nd::Dim<1>>("weight.npy");
///
/// The input is a path, a `std::span<const std::byte>`, or a `std::istream`, which is left just
/// after the array.
///
/// Throws IoError for a file that cannot be read or is not a whole .npy file of numbers,
/// TypeError for values that do not convert to `T` or fit it, and ShapeError for a rank other than
/// `D`'s.
template <class T, class D = DDim, detail::Input Source>
  requires(!detail::VecOrMat<T>)
[[nodiscard]] NDArray<T, D> load_npy(Source&& input) {
  using Element = std::remove_const_t<T>;
  auto source = detail::open_input("load_npy", input);
  const detail::NpyHeader header = detail::read_npy_header(source);
  detail::require_rank<D>(source.label(), header.shape);
  const auto read = detail::choose_element_reader<Element>(source, header.type);
  return detail::in_file_order(header, [&](const DDim& shape) {
    NDArray<Element> array = ndfuse::empty<Element>(shape);
    read(source, header.type, array.data(), detail::to_size(array.size()));
    source.verify();
    return array;
  });
}

/// The file's last axes become Vec or Mat elements.
template <detail::VecOrMat T, class D = DDim, detail::Input Source>
[[nodiscard]] NDArray<T, D> load_npy(Source&& input) {
  using Element = std::remove_const_t<T>;
  const auto numbers =
      ndfuse::load_npy<detail::component_t<Element>, detail::components_dim_t<Element, D>>(input);
  return detail::from_components<Element>("load_npy", numbers.contiguous());
}

/// Loads a .npy file in its own dtype: `nd::DArray x = nd::load_npy("x.npy")`.
template <int&... NoArguments, detail::Input Source>
[[nodiscard]] DArray load_npy(Source&& input) {
  auto source = detail::open_input("load_npy", input);
  return detail::read_npy(source);
}

/// Maps a .npy file read-only, so that pages are read only as they are touched. The array and its
/// views keep the mapping alive. Throws as `load_npy` does, and IoError for elements that would
/// need repair, such as those of the other byte order.
[[nodiscard]] inline DArray mmap_npy(const std::filesystem::path& path) {
  detail::InputFile file("mmap_npy", path);
  const detail::NpyHeader header = detail::read_npy_header(file);
  detail::Buffer elements = detail::map_file(file);
  elements.data += file.position();
  if (const char* const obstacle =
          detail::obstacle_to_mapping(header.type, elements.data, product(header.shape))) {
    detail::fail<IoError>(file.label(), " cannot be mapped, as ", obstacle, "; use load_npy");
  }
  return detail::in_file_order(header, [&](const DDim& shape) {
    return detail::host_array(header.type.dtype, elements, shape, false);
  });
}

/// The same for a file of `T`. Nothing is converted: another dtype is a TypeError.
template <class T, class D = DDim>
[[nodiscard]] NDArray<const T, D> mmap_npy(const std::filesystem::path& path) {
  static_assert(!detail::Compound<T>, "ndfuse: map the numbers, and then use nd::as_elements");
  const DArray array = ndfuse::mmap_npy(path);
  const std::string label = detail::file_label("mmap_npy", path);
  if (array.dtype() != dtype_of<T>) {
    detail::fail<TypeError>(label, " holds ", to_string(array.dtype()), ", not ",
                            to_string(dtype_of<T>), "; load_npy converts it");
  }
  detail::require_rank<D>(label, array.shape());
  return array.as<const T, D>();
}

/// Saves an array, a view, an expression's result or a DArray, in the bytes that `numpy.save` would
/// write.
///
///     nd::save_npy("y.npy", nd::layer_norm(x));
///
/// The output is a path, to which no ".npy" is added; a `std::ostream`; or a
/// `std::vector<std::byte>`, whose contents are replaced.
///
/// Throws IoError if the file cannot be written, and then leaves any old file whole; and TypeError
/// for bfloat16, which NumPy lacks.
template <detail::Output Target, detail::Savable X>
void save_npy(Target&& output, const X& x) {
  const detail::NpyContents contents(detail::for_saving(x), "save_npy");
  auto sink = detail::open_output("save_npy", output);
  sink.write(contents.header.data(), contents.header.size());
  detail::write_elements(sink, contents.elements);
  sink.commit();
}

}  // namespace ndfuse::inline NDFUSE_BUILD
