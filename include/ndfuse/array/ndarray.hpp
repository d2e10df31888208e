// NDArray: a reference-counted handle to strided elements.
#pragma once

#include <initializer_list>
#include <span>
#include <utility>

#include <ndfuse/array/accessor.hpp>
#include <ndfuse/array/assign.hpp>
#include <ndfuse/array/braces.hpp>
#include <ndfuse/array/concepts.hpp>
#include <ndfuse/array/iterator.hpp>
#include <ndfuse/array/method_advice.hpp>
#include <ndfuse/array/view_methods.hpp>
#include <ndfuse/core/memory/array_keeper.hpp>

namespace ndfuse {

/// An n-dimensional array of `T`, with a shape of type `D` (`Dim<N>` or `DDim`), on the place `P`.
///
/// A copy shares the elements and `clone()` duplicates them. Constness is shallow, as for
/// `std::span`: the read-only form is `NDArray<const T>`. `=` rebinds the handle; `assign` and
/// `+=` write elements.
///
/// Members that run a kernel have a last template parameter, which callers leave alone.
template <class T, class D, class P>
class NDArray : public detail::ArrayViewMethods<NDArray<T, D, P>, D>,
                public detail::method_advice_t<D> {
  static_assert(!std::is_void_v<T>,
                "ndfuse: name the element type, as in nd::zeros<float>({2, 3})");
  static_assert(detail::Storable<std::remove_const_t<T>>,
                "ndfuse: an element is a bool, an integer, a float16, bfloat16, float or double, a "
                "std::complex of the last two, a Vec, a Mat, or a trivially copyable struct");
  static_assert(detail::AnyDim<D>, "ndfuse: the second argument of NDArray is Dim<N> or DDim");
  static_assert(detail::Place<P>, "ndfuse: the third argument of NDArray is Cpu or Cuda");

 public:
  using element_type = T;
  using value_type = std::remove_const_t<T>;
  using dim_type = D;
  using place_type = P;
  using iterator = detail::sealed::Iterator<T, D>;

  static constexpr int static_rank = D::static_rank;

  /// An array of size 0. Writing to it throws ShapeError.
  NDArray() = default;

  /// From values: `NDArray<float> a = {{1, 2}, {3, 4}}`. For a shape, use `zeros` and its kin.
  template <class B = detail::Build>
  NDArray(std::initializer_list<detail::Braces<value_type>> values) {
    const detail::Braces<value_type> braces(values);
    const auto host = detail::allocate_array<value_type>("NDArray", D(braces.shape()), Cpu{});
    braces.write(reinterpret_cast<std::byte*>(host.data()));
    *this = host.to(P{});
  }

  /// Shares the elements, read-only or with the other kind of rank. Throws ShapeError if the rank
  /// is not the static one.
  template <class OtherT, std::convertible_to<D> OtherD>
    requires(std::same_as<OtherT, T> || std::same_as<const OtherT, T>) &&
                (!std::same_as<NDArray<OtherT, OtherD, P>, NDArray>)
  NDArray(NDArray<OtherT, OtherD, P> other)
      : handle_(detail::with_dim_type<D>(std::move(other.handle_))), place_(other.place_) {}

  /// Evaluates an expression. Its elements convert as in `assign`.
  template <class Tree, std::convertible_to<D> OtherD>
    requires detail::ElementConvertsTo<typename Tree::Root::value_type, value_type>
  NDArray(const detail::Lazy<Tree, OtherD, P>& expression)
      : NDArray(detail::evaluate_as_array<value_type, D>(expression, expression.shape())) {}

  NDArray(const NDArray&) = default;
  NDArray(NDArray&&) noexcept = default;

  /// Rebinds a named handle. To write into a view, use `a.slice(0).assign(b)`.
  NDArray& operator=(const NDArray&) & = default;
  NDArray& operator=(NDArray&&) & noexcept = default;

  template <class X>
  void operator=(X&&) const&& = delete;  // = rebinds a name. To write elements, use assign().

  ~NDArray() = default;

  /// A temporary gives a copy, so that `for (auto extent : a.transpose().shape())` does not dangle.
  [[nodiscard]] const D& shape() const& { return handle_.shape(); }
  [[nodiscard]] D shape() const&& { return handle_.shape(); }

  /// The extent of one axis. A negative axis counts from the end.
  [[nodiscard]] index_t shape(detail::Extent axis) const {
    return shape()[detail::checked_axis("shape", axis, rank())];
  }

  /// In elements. They may be zero or negative.
  [[nodiscard]] const D& strides() const& { return handle_.strides(); }
  [[nodiscard]] D strides() const&& { return handle_.strides(); }

  [[nodiscard]] int rank() const { return handle_.shape().rank(); }
  [[nodiscard]] index_t size() const { return elements() == nullptr ? 0 : product(shape()); }
  void size(detail::Extent) const NDFUSE_REFUSED("the extent of one axis is a.shape(axis)");

  /// The element at index 0, in the memory of the place.
  [[nodiscard]] T* data() const {
    detail::keep_if_recording<P>(handle_.owner());
    return elements();
  }

  /// The elements in row-major order. Throws ShapeError unless they lie that way with no gaps.
  [[nodiscard]] std::span<T> span() const {
    if (!is_contiguous()) {
      detail::fail<ShapeError>("span: shape ", shape(), " with strides ", strides(),
                               " is not contiguous; name its contiguous(), and take that span");
    }
    return {host_data(), detail::to_size(size())};
  }

  [[nodiscard]] const P& place() const& { return place_; }
  [[nodiscard]] P place() const&& { return place_; }

  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] bool is_contiguous() const { return detail::is_row_major(shape(), strides()); }

  /// One element. A negative index counts from the end. Throws IndexError for the wrong number of
  /// indices and, unless NDEBUG is defined, for one that is out of range.
  template <detail::Integer... I>
  T& operator()(I... index) const {
    return (*this)[Dim<sizeof...(I)>(index...)];
  }

  template <detail::SliceArgument... Arguments>
    requires(!(detail::Integer<Arguments> && ...))
  void operator()(Arguments...) const NDFUSE_REFUSED("NumPy's a[:, 0] is a.slice(nd::all, 0)");

  template <detail::AnyDim Index>
  T& operator[](const Index& index) const {
#if defined(NDEBUG)
    return element<false>(index);
#else
    return element<true>(index);
#endif
  }

  template <detail::Integer I>
  auto operator[](I /*index*/) const {
    static_assert(detail::always_false<I>,
                  "ndfuse: an element is a(i, j), and NumPy's a[i] is the view a.slice(i)");
  }

  void operator[](detail::Range) const NDFUSE_REFUSED("NumPy's a[1:3] is a.slice(nd::range(1, 3))");

  template <Expression Selector>
  auto operator[](const Selector& /*selector*/) const {
    static_assert(detail::always_false<Selector>,
                  "ndfuse: NumPy's a[mask] is nd::masked_select or nd::masked_put, and a[indices] "
                  "is nd::take or nd::put");
  }

  /// One element. Throws IndexError in every build.
  template <detail::Integer... I>
  [[nodiscard]] T& at(I... index) const {
    return element<true>(Dim<sizeof...(I)>(detail::saturated_index(index)...));
  }

  template <detail::AnyDim Index>
  [[nodiscard]] T& at(const Index& index) const {
    return element<true>(index);
  }

  /// The value of an array of size 1, from any place.
  template <class B = detail::Build>
  [[nodiscard]] value_type item() const {
    detail::require_elements("item", *this);
    if (size() != 1) {
      detail::fail<ShapeError>("item: shape ", shape(), " has ", size(), " elements, not 1");
    }
    if constexpr (std::same_as<P, Cpu>) {
      return *elements();
    } else {
      return *to(Cpu{}).data();
    }
  }

  /// Random-access iterators, in row-major order whatever the strides.
  [[nodiscard]] iterator begin() const { return {host_data(), shape(), strides(), 0}; }
  [[nodiscard]] iterator end() const { return {host_data(), shape(), strides(), size()}; }

  /// Writes an expression or a scalar, broadcast to this shape, as if it had been evaluated first.
  template <detail::ExpressionOrScalar X, class B = detail::Build>
  void assign(const X& source) const& {
    detail::assign_to("assign", *this, source);
  }

  template <detail::Scalar S, class B = detail::Build>
  void fill(S value) const& {
    detail::assign_to("fill", *this, value);
  }

  /// A Vec, a Mat or a struct: `a.fill({1, 2, 3})`.
  template <class B = detail::Build>
    requires detail::Compound<value_type>
  void fill(const value_type& value) const& {
    detail::assign_to("fill", *this, value);
  }

  /// On a temporary, each of those throws Error if it is a copy, as `nd::take` gives.
  template <detail::ExpressionOrScalar X, class B = detail::Build>
  void assign(const X& source) const&& {
    detail::require_lasting<NDArray>("assign", *this);
    detail::assign_to("assign", *this, source);
  }

  template <detail::Scalar S, class B = detail::Build>
  void fill(S value) const&& {
    detail::require_lasting<NDArray>("fill", *this);
    detail::assign_to("fill", *this, value);
  }

  template <class B = detail::Build>
    requires detail::Compound<value_type>
  void fill(const value_type& value) const&& {
    detail::require_lasting<NDArray>("fill", *this);
    detail::assign_to("fill", *this, value);
  }

  /// The handle that a kernel captures. It does not keep the elements alive.
  [[nodiscard]] Accessor<T, D, P> accessor() const {
    detail::require_elements("accessor", *this);
    return detail::Access::make<Accessor<T, D, P>>(data(), shape(), strides());
  }

  /// A writable, contiguous copy.
  template <class B = detail::Build>
  [[nodiscard]] NDArray<value_type, D, P> clone() const {
    return detail::evaluate_node(detail::to_node<value_type>("clone", *this), shape(), place_);
  }

  /// This handle if it is contiguous, and otherwise a clone.
  template <class B = detail::Build>
  [[nodiscard]] NDArray contiguous() const& {
    return is_contiguous() ? *this : NDArray(detail::as_temporary_copy(clone<B>()));
  }

  template <class B = detail::Build>
  [[nodiscard]] NDArray contiguous() const&& {
    return detail::Access::as_view_of(std::move(*this), [&] { return contiguous<B>(); });
  }

  /// This handle if it is on `place` already, and otherwise a contiguous copy there.
  template <detail::Place Q, class B = detail::Build>
  [[nodiscard]] NDArray<T, D, Q> to([[maybe_unused]] const Q& place) const {
    if constexpr (std::same_as<P, Cpu> && std::same_as<Q, Cpu>) {
      return *this;
    } else {
      if constexpr (std::same_as<P, Q>) {
        if (place == place_) {
          return *this;
        }
      }
      detail::require_elements("to", *this);
      const NDArray source = contiguous();
      auto result = detail::allocate_array<value_type>("to", shape(), place);
      detail::Backend<std::conditional_t<std::same_as<P, Cpu>, Q, P>>::transfer(
          result.data(), place, source.data(), place_, size() * detail::size_of<T>);
      return result;
    }
  }

 private:
  template <class, class, class>
  friend class NDArray;
  friend struct detail::Access;

  NDArray(detail::Access /*key*/, detail::Handle<D> handle, const P& place)
      : handle_(std::move(handle)), place_(place) {}

  // The handle is made in place. Moving one that has just been written stalls the processor.
  template <std::invocable MakeHandle>
  NDArray(detail::Access /*key*/, const MakeHandle& make_handle, const P& place)
      : handle_(make_handle()), place_(place) {}

  NDArray(detail::Access /*key*/, T* data, detail::Owner owner, const D& shape, const D& strides,
          const P& place)
      : handle_(data, std::move(owner), shape, strides), place_(place) {}

  // A view in which the element at index 0 is `offset` elements further on.
  template <bool ReadOnly = false, class ViewDim>
  [[nodiscard]] auto view_at(index_t offset, const ViewDim& shape, const ViewDim& strides) const {
    using View = NDArray<std::conditional_t<ReadOnly, const T, T>, ViewDim, P>;
    return View(detail::Access{}, elements() + offset, handle_.owner(), shape, strides, place_);
  }

  [[nodiscard]] T* elements() const {
    return const_cast<T*>(static_cast<const T*>(handle_.data()));
  }

  [[nodiscard]] T* host_data() const {
    static_assert(std::same_as<P, Cpu>,
                  "ndfuse: the host cannot touch a Cuda array's elements; use .to(nd::Cpu{})");
    return elements();
  }

  template <bool Checked, class Index>
  [[nodiscard]] T& element(const Index& index) const {
    static_assert(std::convertible_to<Index, D>, "ndfuse: an element takes one index per axis");
    // Static ranks are compared by the compiler. Copies for the error keep the index in registers.
    if (index.rank() != rank() || (Checked && rank() == 0 && elements() == nullptr)) {
      detail::fail<IndexError>("at: index ", Index(index), " names no element of shape ",
                               D(shape()));
    }
    index_t offset = 0;
    const auto add_axis = [&](int axis) {
      const index_t position = index[axis];
      if constexpr (Checked) {
        offset += strides()[axis] * detail::checked_index("at", position, shape(), axis);
      } else {
        offset += strides()[axis] * (position < 0 ? position + shape()[axis] : position);
      }
    };
    if constexpr (Index::static_rank == dynamic_rank) {
      for (int axis = 0; axis < index.rank(); ++axis) {
        add_axis(axis);
      }
    } else {
      NDFUSE_UNROLL
      for (int axis = 0; axis < Index::static_rank; ++axis) {
        add_axis(axis);
      }
    }
    return host_data()[offset];
  }

  detail::Handle<D> handle_;
  [[no_unique_address]] P place_;
};

}  // namespace ndfuse
