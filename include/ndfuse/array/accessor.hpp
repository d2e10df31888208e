// Accessor: what a user's kernel captures in place of an array.
#pragma once

#include <concepts>
#include <type_traits>

#include <ndfuse/array/concepts.hpp>
#include <ndfuse/shape/dim_functions.hpp>

namespace ndfuse {

/// The pointer, shape and strides of an array, from `array.accessor()`. It is trivially copyable
/// and owns nothing, so the array must be alive when the kernel is launched.
///
/// Indices run from 0, and a negative one does not count from the end. Their number is always
/// checked, and their range unless NDEBUG is defined: the host throws IndexError, and a device
/// stops the kernel.
template <class T, class D = DDim, class P = Cpu>
class Accessor {
 public:
  using element_type = T;
  using dim_type = D;
  using place_type = P;

  Accessor() = default;

  /// To the read-only form.
  template <class Other>
    requires std::same_as<const Other, T> && (!std::same_as<Other, T>)
  NDFUSE_FN Accessor(const Accessor<Other, D, P>& other)
      : data_(other.data()), shape_(other.shape()), strides_(other.strides()) {}

  template <detail::Integer... I>
  NDFUSE_FN T& operator()(I... index) const {
    // An unsigned index that has wrapped around turns negative, and so is out of range like any
    // other.
    return (*this)[Dim<sizeof...(I)>(static_cast<index_t>(index)...)];
  }

  template <detail::AnyDim Index>
  NDFUSE_FN T& operator[](const Index& index) const {
    check(index, true);
    if constexpr (!reachable) {
      detail::fail_anywhere<CudaError>("accessor: the host cannot touch a Cuda array's elements");
    } else {
      index_t offset = 0;
      const int axes = index.rank();
      NDFUSE_UNROLL
      for (int axis = 0; axis < axes; ++axis) {
        offset += index[axis] * strides_[axis];
      }
      return data_[offset];
    }
  }

  /// The element nearest to an index that may lie outside, as a stencil needs at the edges.
  template <detail::Integer... I>
  [[nodiscard]] NDFUSE_FN const T& clamped(I... index) const {
    static_assert((std::is_signed_v<I> && ...),
                  "ndfuse: an unsigned index wraps around at the first edge; use nd::index_t");
    return clamped(Dim<sizeof...(I)>(index...));
  }

  template <detail::AnyDim Index>
  [[nodiscard]] NDFUSE_FN const T& clamped(const Index& index) const {
    check(index, false);
    Index inside = index;
    const int axes = index.rank();
    NDFUSE_UNROLL
    for (int axis = 0; axis < axes; ++axis) {
      // The last index changes at each turn of a loop, and there a predicted branch beats min and
      // max, and the gathers that a compiler would vectorise them to. The others leave the loop.
      if (axis < axes - 1) {
        inside[axis] = nearest(index[axis], axis);
      } else if (detail::to_size(index[axis]) >= detail::to_size(shape_[axis])) [[unlikely]] {
        NDFUSE_KEEP_BRANCH;
        inside[axis] = nearest(index[axis], axis);
      }
    }
    return (*this)[inside];
  }

  [[nodiscard]] NDFUSE_FN T* data() const { return data_; }
  [[nodiscard]] NDFUSE_FN const D& shape() const& { return shape_; }
  [[nodiscard]] NDFUSE_FN D shape() const&& { return shape_; }
  [[nodiscard]] NDFUSE_FN index_t shape(detail::Extent axis) const { return shape_.at(axis); }
  [[nodiscard]] NDFUSE_FN const D& strides() const& { return strides_; }
  [[nodiscard]] NDFUSE_FN D strides() const&& { return strides_; }
  [[nodiscard]] NDFUSE_FN int rank() const { return shape_.rank(); }
  [[nodiscard]] NDFUSE_FN index_t size() const { return product(shape_); }

 private:
  friend struct detail::Access;

#if defined(__CUDA_ARCH__)
  static constexpr bool reachable = std::same_as<P, Cuda>;
#elif defined(NDFUSE_EMULATE_CUDA)
  static constexpr bool reachable = true;
#else
  static constexpr bool reachable = std::same_as<P, Cpu>;
#endif

  Accessor(detail::Access /*key*/, T* data, const D& shape, const D& strides)
      : data_(data), shape_(shape), strides_(strides) {}

  [[nodiscard]] NDFUSE_FN index_t nearest(index_t position, int axis) const {
    return detail::larger<index_t>(detail::smaller(position, shape_[axis] - 1), 0);
  }

  template <class Index>
  NDFUSE_FN void check(const Index& index, [[maybe_unused]] bool bounds) const {
    static_assert(std::convertible_to<Index, D>, "ndfuse: an element takes one index per axis");
    bool valid = index.rank() == rank();
#if !defined(NDEBUG)
    valid = valid && (!bounds || contained(index, shape_));
#endif
    if (!valid) {
      detail::fail_anywhere<IndexError>("accessor: index ", index, " names no element of shape ",
                                        shape_);
    }
  }

  T* data_ = nullptr;
  D shape_;
  D strides_;
};

}  // namespace ndfuse
