// DArray: a handle whose dtype, rank and place are values.
#pragma once

#include <array>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include <ndfuse/array/components.hpp>
#include <ndfuse/dynamic/dispatch.hpp>
#include <ndfuse/dynamic/host_formula.hpp>

#if NDFUSE_EVALUATES_CUDA
#include <ndfuse/backend/cuda/runtime/stream_calls.hpp>
#endif

namespace ndfuse {

/// An array whose element type, rank and place are known only at run time, such as one from a file.
///
/// Like `NDArray`, it is a reference-counted handle with shallow constness, and has the same view
/// methods. `as<T>()` and `nd::visit` lead from it to the typed functions.
///
/// A member that runs a kernel has a table of them by dtype, which only the files that call it
/// compile. Its last template parameter is for that, and callers leave it alone.
class DArray : public detail::ArrayViewMethods<DArray, DDim> {
 public:
  /// A float32 array of size 0. Writing to it throws ShapeError.
  DArray() = default;

  /// Shares the elements of an array, which stay read-only if they were. Evaluates an expression.
  /// Vec and Mat elements become trailing axes.
  template <Expression E, class B = detail::Build>
  DArray(E&& expression) {  // NOLINT(bugprone-forwarding-reference-overload): no DArray is one.
    *this = detail::Access::as_view_of(std::forward<E>(expression),
                                       [&] { return share<B>(expression); });
  }

  /// One value throughout, of the value's own type: `nd::DArray(shape, 1.5f)`.
  template <detail::Element S, class B = detail::Build>
  DArray(const DDim& shape, S value, AnyPlace place = {})
      : DArray(shape, value, dtype_of<S>, place) {}

  /// The same with a dtype. Throws TypeError for a value that `fill` would refuse.
  template <detail::Element S, class B = detail::Build>
  DArray(const DDim& shape, S value, DType dtype, AnyPlace place = {})
      : DArray(allocate<B>("DArray", dtype, shape, place)) {
    write<S, B>("DArray", value);
  }

  DArray(const DArray&) = default;
  DArray(DArray&& other) noexcept { *this = std::move(other); }

  /// Rebinds a named handle.
  DArray& operator=(const DArray&) & = default;

  DArray& operator=(DArray&& other) & noexcept {
    place_ = std::exchange(other.place_, {});
    dtype_ = std::exchange(other.dtype_, DType::float32);
    writable_ = std::exchange(other.writable_, true);
    handle_ = std::move(other.handle_);
    return *this;
  }

  ~DArray() = default;

  [[nodiscard]] DType dtype() const { return dtype_; }
  [[nodiscard]] AnyPlace place() const { return place_; }

  [[nodiscard]] const DDim& shape() const& { return handle_.shape(); }
  [[nodiscard]] DDim shape() const&& { return handle_.shape(); }

  /// The extent of one axis. A negative axis counts from the end.
  [[nodiscard]] index_t shape(detail::Extent axis) const {
    return shape()[detail::checked_axis("shape", axis, rank())];
  }

  /// In elements. They may be zero or negative.
  [[nodiscard]] const DDim& strides() const& { return handle_.strides(); }
  [[nodiscard]] DDim strides() const&& { return handle_.strides(); }

  [[nodiscard]] int rank() const { return shape().rank(); }
  [[nodiscard]] index_t size() const { return product(shape()); }
  [[nodiscard]] bool is_contiguous() const { return detail::is_row_major(shape(), strides()); }

  /// False for a broadcast view, a mapped .npy file, and whatever came from an `NDArray<const T>`.
  [[nodiscard]] bool is_writable() const { return writable_; }

  /// The element at index 0, in the memory of the place.
  [[nodiscard]] const void* data() const {
    if (place_.is_cuda()) {
      detail::keep_if_recording<Cuda>(handle_.owner());
    }
    return handle_.data();
  }

  /// The same elements as an `NDArray`, with no copy. Throws TypeError for another dtype or place,
  /// or if the array is read-only and `T` is not const; and ShapeError for another rank.
  template <class T, class D = DDim, class P = Cpu>
    requires(!detail::VecOrMat<T>)
  [[nodiscard]] NDArray<T, D, P> as() const& {
    if (dtype_of<T> != dtype_) {
      detail::fail<TypeError>("as: the array holds ", to_string(dtype_), ", not ",
                              to_string(dtype_of<T>), "; astype converts it");
    }
    if (!std::is_const_v<T> && !writable_) {
      detail::fail<TypeError>("as: the array is read-only; use as<const T>(), or clone() it");
    }
    return detail::typed_as<T>(*this, detail::typed_place<P>("as", place_));
  }

  /// The last axes become Vec or Mat elements. Throws as `nd::as_elements` does too.
  template <detail::VecOrMat T, class D = DDim, class P = Cpu, class B = detail::Build>
  [[nodiscard]] NDArray<T, D, P> as() const& {
    using Element = std::remove_const_t<T>;
    using Component = detail::const_like_t<T, detail::component_t<Element>>;
    return detail::from_components<Element>("as", as<Component, DDim, P>());
  }

  template <class T, class D = DDim, class P = Cpu, class B = detail::Build>
  [[nodiscard]] NDArray<T, D, P> as() const&& {
    return detail::Access::as_view_of(std::move(*this), [&] { return as<T, D, P>(); });
  }

  /// A new array, with the elements converted as by `nd::cast<T>`.
  template <detail::Element T, class D = DDim, class P = Cpu, class B = detail::Build>
  [[nodiscard]] NDArray<T, D, P> astype() const {
    const P place = detail::typed_place<P>("astype", place_);
    if constexpr (std::same_as<P, Cpu>) {
      auto result = detail::allocate_array<T>("astype", shape(), place);
      detail::convert_on_host<detail::compiled_set_t<detail::ConversionsTo<dtype_of<T>>>>(
          detail::Access::handle(result), dtype_of<T>, handle_, dtype_);
      return result;
    } else {
      return detail::with_element_type(dtype_, [&]<class From>() {
        return detail::copy_as<T>(detail::typed_as<From>(*this, place));
      });
    }
  }

  template <class B = detail::Build>
  [[nodiscard]] DArray astype(DType dtype) const {
    return detail::with_place("astype", place_, [&]<class P>(const P& /*place*/) {
      if constexpr (std::same_as<P, Cpu>) {
        DArray result = allocate<B>("astype", dtype, shape(), place_);
        detail::convert_on_host<detail::AllConversions>(result.handle_, dtype, handle_, dtype_);
        return result;
      } else {
        return detail::with_element_type(
            dtype, [&]<class T>() { return DArray(astype<T, DDim, P, B>()); });
      }
    });
  }

  /// One element, from any place: `a.get<double>({0, 1})`. A negative index counts from the end.
  /// Throws IndexError, or TypeError where the value does not convert as in assignment.
  template <detail::Element T, class B = detail::Build>
  [[nodiscard]] T get(const DDim& index) const {
    const void* const element = address("get", index);
    return detail::with_element_type(dtype_, [&]<class From>() {
      From value{};
      detail::with_place("get", place_, [&](const auto& place) {
        detail::copy_bytes(&value, Cpu{}, element, place, itemsize(dtype_));
      });
      return detail::checked_scalar<T>("get", value);
    });
  }

  /// Writes one element, on any place. Throws as `get` and `fill` do.
  template <detail::Element S, class B = detail::Build>
  void set(const DDim& index, S value) const& {
    void* const element = const_cast<void*>(address("set", index));
    const auto bytes = bytes_to_write<S, B>("set", value);
    detail::with_place("set", place_, [&]<class P>(const P& place) {
      const Dim<1> size(itemsize(dtype_));
      const auto target = detail::Access::make<NDArray<std::uint8_t, Dim<1>, P>>(
          static_cast<std::uint8_t*>(element), detail::Owner{}, size, Dim<1>(1), place);
      detail::write_array("set", target, [&](const detail::Region& /*numbers*/) {
        detail::copy_bytes(element, place, bytes.data(), Cpu{}, size[0]);
      });
    });
  }

  template <detail::Element S, class B = detail::Build>
  void set(const DDim& index, S value) const&& {
    detail::require_lasting<DArray>("set", *this);
    set<S, B>(index, value);
  }

  /// Throws TypeError if the array is read-only, or the value does not convert as in assignment.
  template <detail::Element S, class B = detail::Build>
  void fill(S value) const& {
    write<S, B>("fill", value);
  }

  template <detail::Element S, class B = detail::Build>
  void fill(S value) const&& {
    detail::require_lasting<DArray>("fill", *this);
    write<S, B>("fill", value);
  }

  /// A writable, contiguous copy.
  template <class B = detail::Build>
  [[nodiscard]] DArray clone() const {
    DArray copy = allocate<B>("clone", dtype_, shape(), place_);
    detail::with_place("clone", place_, [&]<class P>(const P& place) {
      detail::copy_dynamic<P>(copy.borrowed(place), borrowed(place), dtype_);
    });
    return copy;
  }

  /// This handle if it is contiguous, and otherwise a clone.
  template <class B = detail::Build>
  [[nodiscard]] DArray contiguous() const& {
    return is_contiguous() ? *this : detail::as_temporary_copy(clone<B>());
  }

  template <class B = detail::Build>
  [[nodiscard]] DArray contiguous() const&& {
    return detail::Access::as_view_of(std::move(*this), [&] { return contiguous<B>(); });
  }

  /// This handle if it is on `place` already, and otherwise a contiguous copy there.
  template <class B = detail::Build>
  [[nodiscard]] DArray to(AnyPlace place) const {
    if (place == place_) {
      return *this;
    }
    const DArray source = contiguous<B>();
    DArray copy = allocate<B>("to", dtype_, shape(), place);
    detail::with_place("to", place_, [&](const auto& from) {
      detail::with_place("to", place, [&](const auto& to) {
        detail::copy_bytes(const_cast<void*>(copy.handle_.data()), to, source.data(), from,
                           size() * itemsize(dtype_));
      });
    });
    return copy;
  }

 private:
  friend struct detail::Access;

  DArray(detail::Access /*key*/, DType dtype, const void* data, detail::Owner owner,
         const detail::Layout& layout, AnyPlace place, bool writable)
      : handle_(static_cast<const std::byte*>(data) + layout.offset * itemsize(dtype),
                std::move(owner), layout.shape, layout.strides),
        place_(place),
        dtype_(dtype),
        writable_(writable) {}

  DArray(detail::Access /*key*/, DType dtype, detail::Handle<DDim> handle, AnyPlace place)
      : handle_(std::move(handle)), place_(place), dtype_(dtype) {}

  template <class P>
  [[nodiscard]] auto borrowed(const P& place) const {
    return detail::ArrayRef{const_cast<void*>(data()), shape(), strides().data(),
                            detail::stored_place(place)};
  }

  template <class B, Expression E>
  static DArray share(const E& expression) {
    const auto array = ndfuse::as_scalars(ndfuse::eval(expression));
    using T = typename decltype(array)::element_type;
    DArray shared;
    shared.dtype_ = dtype_of<T>;
    shared.place_ = array.place();
    shared.writable_ = !std::is_const_v<T>;
    shared.handle_ = detail::with_dim_type<DDim>(detail::Handle(detail::Access::handle(array)));
    return shared;
  }

  template <bool ReadOnly = false>
  [[nodiscard]] DArray view_at(index_t offset, const DDim& shape, const DDim& strides) const {
    return {detail::Access{},         dtype_, handle_.data(),        handle_.owner(),
            {shape, strides, offset}, place_, writable_ && !ReadOnly};
  }

  template <class B>
  static DArray allocate(const char* operation, DType dtype, const DDim& shape, AnyPlace place) {
    return detail::with_place(operation, place, [&](const auto& typed_place) {
      return DArray(detail::Access{}, dtype,
                    detail::allocate_handle(operation, dtype, shape, typed_place), place);
    });
  }

  [[nodiscard]] const void* address(const char* operation, const DDim& index) const {
    if (index.rank() != rank()) {
      detail::fail<IndexError>(operation, ": index ", index, " names no element of shape ",
                               shape());
    }
    index_t offset = 0;
    for (int axis = 0; axis < rank(); ++axis) {
      offset += strides()[axis] * detail::checked_index(operation, index[axis], shape(), axis);
    }
    return static_cast<const std::byte*>(handle_.data()) + offset * itemsize(dtype_);
  }

  // The value as an element of this array.
  template <class S, class B>
  [[nodiscard]] auto bytes_to_write(const char* operation, S value) const {
    if (!writable_) {
      detail::fail<TypeError>(operation, ": the array is read-only; write to its clone()");
    }
    std::array<std::byte, sizeof(std::complex<double>)> bytes{};
    detail::with_element_type(dtype_, [&]<class T>() {
      const T element = detail::checked_scalar<T>(operation, value);
      std::memcpy(bytes.data(), &element, sizeof element);
    });
    return bytes;
  }

  template <class S, class B>
  void write(const char* operation, S value) const {
    const auto bytes = bytes_to_write<S, B>(operation, value);
    detail::with_place(operation, place_, [&](const auto& place) {
      detail::fill_dynamic(operation, handle_, dtype_, place, bytes.data());
    });
  }

  detail::Handle<DDim> handle_;
  AnyPlace place_;
  DType dtype_ = DType::float32;
  bool writable_ = true;
};

namespace detail {

// Row-major elements on the host.
inline DArray host_array(DType dtype, const Buffer& buffer, const DDim& shape, bool writable) {
  return Access::make<DArray>(dtype, buffer.data, buffer.owner,
                              Layout{shape, contiguous_strides(shape)}, Cpu{}, writable);
}

}  // namespace detail

/// Calls `function` with the `NDArray<T, DDim, P>` that shares the elements. It is compiled for
/// every dtype, and must return one type. Throws TypeError if the array is on another place than
/// `P`, or is read-only.
///
///     nd::visit([](const auto& a) { a.slice(0).fill(1); }, array);
template <detail::Place P = Cpu, class Function>
auto visit(Function&& function, const DArray& array) {
  if (!array.is_writable()) {
    detail::fail<TypeError>("visit: the array is read-only; use nd::visit_const, or clone() it");
  }
  const P place = detail::typed_place<P>("visit", array.place());
  return detail::with_element_type(array.dtype(), [&]<class T>() {
    auto typed = detail::typed_as<T>(array, place);
    return function(typed);
  });
}

/// The same with an `NDArray<const T, DDim, P>`, so it takes read-only arrays too.
template <detail::Place P = Cpu, class Function>
auto visit_const(Function&& function, const DArray& array) {
  const P place = detail::typed_place<P>("visit_const", array.place());
  return detail::with_element_type(array.dtype(), [&]<class T>() {
    auto typed = detail::typed_as<const T>(array, place);
    return function(typed);
  });
}

}  // namespace ndfuse
