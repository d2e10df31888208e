// The functions that load, map and save NumPy's .npy files.
#pragma once

#include <type_traits>

#include <ndfuse/core/config.hpp>
#include <ndfuse/dynamic/darray.hpp>
#include <ndfuse/io/common/convert_elements.hpp>
#include <ndfuse/io/common/saved_array.hpp>
#include <ndfuse/io/file/arguments.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

/// The dtype and the rank that the caller of a loader asked for.
struct WantedArray {
  DType dtype;
  int rank;  ///< It is `dynamic_rank` if any will do.
  Converter (*converter_from)(DType stored) = nullptr;
};

// npy_impl.hpp defines these. A null `wanted` accepts the file's own dtype and rank.
template <class B = Build>
DArray load_npy_array(const InputArgument& input, const WantedArray* wanted);

template <class B = Build>
DArray map_npy_array(const NativePath& path, const WantedArray* wanted);

template <class A>
void save_npy_array(const OutputArgument& output, const A& array);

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
  const detail::WantedArray wanted{dtype_of<T>, D::static_rank,
                                   &detail::converter_to<std::remove_const_t<T>>};
  return detail::load_npy_array(detail::input_argument(input), &wanted).template as<T, D>();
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
  return detail::load_npy_array(detail::input_argument(input), nullptr);
}

/// Maps a .npy file read-only, so that pages are read only as they are touched. The array and its
/// views keep the mapping alive. Throws as `load_npy` does, and IoError for elements that would
/// need repair, such as those of the other byte order.
template <int&... NoArguments, detail::PathOrString Path>
[[nodiscard]] DArray mmap_npy(Path&& path) {
  return detail::map_npy_array(detail::native_path(path), nullptr);
}

/// The same for a file of `T`. Nothing is converted: another dtype is a TypeError.
template <class T, class D = DDim, detail::PathOrString Path>
[[nodiscard]] NDArray<const T, D> mmap_npy(Path&& path) {
  static_assert(!detail::Compound<T>, "ndfuse: map the numbers, and then use nd::as_elements");
  const detail::WantedArray wanted{dtype_of<T>, D::static_rank};
  return detail::map_npy_array(detail::native_path(path), &wanted).template as<const T, D>();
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
  detail::save_npy_array(detail::output_argument(output), detail::for_saving(x));
}

}  // namespace ndfuse::inline NDFUSE_BUILD

#if !defined(NDFUSE_PRECOMPILED)
#include <ndfuse/io/npy/npy_impl.hpp>  // NOLINT(misc-header-include-cycle)
#endif
