// Lets nanobind pass arrays as arguments and results.
#pragma once

#include <cstdint>
#include <exception>
#include <string_view>
#include <utility>

#include <ndfuse/interop/python/export.hpp>
#include <ndfuse/interop/python/import.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

// Describes which Python arrays a parameter of type A accepts, and how signatures show it.
template <class A>
struct PythonParameter;

template <>
struct PythonParameter<DArray> {
  static constexpr auto name = nanobind::detail::const_name("ndarray");
  static constexpr bool is_written = false;

  static bool accepts(const DArray& /*array*/) { return true; }
  static DArray convert(DArray array) { return array; }
};

// The name follows that of nanobind's own arrays, so that its stub generator understands it. The
// components of Vec and Mat elements are the last axes.
template <class T, class D, class P>
struct PythonParameter<NDArray<T, D, P>> {
 private:
  using Element = std::remove_const_t<T>;
  static_assert(!UserStruct<Element>,
                "ndfuse: a struct element has no dtype; take its fields out with nd::map");

  static constexpr DType dtype = dtype_of<component_t<Element>>;
  static constexpr DDim element_shape = component_shape<Element>();

  template <std::size_t Size>
  static constexpr auto text(const char (&characters)[Size]) {
    return nanobind::detail::const_name(characters);
  }

  template <std::size_t... Index>
  static constexpr auto dtype_text(std::index_sequence<Index...> /*indices*/) {
    return nanobind::detail::descr<sizeof...(Index)>(facts_of(dtype).name[Index]...);
  }

  template <int Count>
  static constexpr auto free_axes() {
    if constexpr (Count == 0) {
      return text("");
    } else {
      return nanobind::detail::concat_maybe(text("*"), free_axes<Count - 1>());
    }
  }

  template <int... Axis>
  static constexpr auto shape_text(std::integer_sequence<int, Axis...> /*element_axes*/) {
    const auto with_element_axes = [](const auto& leading) {
      return text(", shape=(") +
             nanobind::detail::concat_maybe(
                 leading, nanobind::detail::const_name<to_size(element_shape[Axis])>()...) +
             text(")");
    };
    if constexpr (D::static_rank != dynamic_rank) {
      return with_element_axes(free_axes<D::static_rank>());
    } else if constexpr (sizeof...(Axis) != 0) {
      return with_element_axes(text("..."));
    } else {
      return text("");
    }
  }

  static bool has_shape(const DDim& shape) {
    const int rank = shape.rank() - element_shape.rank();
    return rank >= 0 && (D::static_rank == dynamic_rank || rank == D::static_rank) &&
           slice_ddim(shape, rank, shape.rank()) == element_shape;
  }

  static constexpr auto properties =
      text("dtype=") +
      dtype_text(std::make_index_sequence<std::string_view(facts_of(dtype).name).size()>{}) +
      shape_text(std::make_integer_sequence<int, component_rank<Element>>{}) +
      nanobind::detail::const_name<std::same_as<P, Cpu>>(", device='cpu'", ", device='cuda'");

 public:
  static constexpr bool is_written = !std::is_const_v<T>;

  static constexpr auto name = nanobind::detail::io_name(
      (text("ndarray[") + properties +
       nanobind::detail::const_name<std::is_const_v<T>>("]", ", writable=True]"))
          .text,
      (text("ndarray[") + properties +
       nanobind::detail::const_name<std::is_const_v<T>>(", writable=False]", "]"))
          .text);

  static bool accepts(const DArray& array) {
    return array.dtype() == dtype && array.place().is_cuda() == std::same_as<P, Cuda> &&
           has_shape(array.shape()) && (std::is_const_v<T> || array.is_writable());
  }

  static NDArray<T, D, P> convert(const DArray& array) { return array.as<T, D, P>(); }
};

// Converts a result for Python. A caster must not throw, so on failure this sets a Python exception
// and returns a null handle.
template <class X>
nanobind::handle export_result(const X& result, nanobind::rv_policy policy,
                               nanobind::handle self) noexcept {
  try {
    translate_errors();
    DArray array = result;
    if (policy == nanobind::rv_policy::copy) {
      array = array.clone();
    } else if (lacks_owner(array) && policy != nanobind::rv_policy::reference) {
      const bool self_owns = policy == nanobind::rv_policy::reference_internal && self.is_valid();
      if (self_owns && numpy_can_hold(array)) {
        return numpy_view(array, self).release();  // Python releases `self` even at exit.
      }
      array = self_owns ? owned_by(array, self) : array.clone();
      // nanobind passes a callback's arguments with this policy. The callback gets a copy, so it is
      // made read-only: writes to it would be lost.
      if (policy == nanobind::rv_policy::automatic_reference) {
        array = read_only(array);
      }
    }
    return export_object(array, default_framework(array)).release();
  } catch (...) {
    raise_any_in_python(std::current_exception());
  }
  return {};
}

template <class A>
class ArrayCaster {
 public:
  // NOLINTBEGIN(readability-identifier-naming): nanobind's names.
  using Value = A;
  static constexpr auto Name = PythonParameter<A>::name;
  // NOLINTEND(readability-identifier-naming)

  template <class Wanted>
  using Cast = nanobind::detail::movable_cast_t<Wanted>;

  // An array of the wrong dtype, rank or place is declined, so that nanobind tries the next
  // overload and finally lists what each expects. That list would not explain why an array cannot
  // be viewed at all. So on nanobind's last pass such an array is accepted, and its own error is
  // thrown in place of the call.
  bool from_python(nanobind::handle source, std::uint32_t flags,
                   nanobind::detail::cleanup_list* /*cleanup*/) noexcept {
    failure_ = nullptr;
    try {
      translate_errors();
      if (!offers_dlpack(source)) {
        return false;
      }
      DArray array = import_object(source, nullptr);
      if (!PythonParameter<A>::accepts(array)) {
        return false;
      }
      if (array.place().is_cuda() && lent_calls != nullptr) {
        joined_capture_ = lent_calls->join_capture(array.place().cuda());
      }
      value_ = PythonParameter<A>::convert(std::move(array));
      if (PythonParameter<A>::is_written) {
        announce_write(source);
      }
      return true;
    } catch (const Error& error) {
      failure_ = std::make_exception_ptr(TypeError(error.what()));
      return (flags & static_cast<std::uint32_t>(nanobind::detail::cast_flags::convert)) != 0;
    } catch (...) {
      failure_ = std::current_exception();
      return true;
    }
  }

  template <class Wanted>
  [[nodiscard]] bool can_cast() const noexcept {
    return failure_ == nullptr;
  }

  explicit operator A*() { return &value(); }
  explicit operator A&() { return value(); }
  explicit operator A&&() { return std::move(value()); }

  static nanobind::handle from_cpp(const A& array, nanobind::rv_policy policy,
                                   nanobind::detail::cleanup_list* cleanup) noexcept {
    return export_result(array, policy, cleanup == nullptr ? nullptr : cleanup->self());
  }

 private:
  A& value() {
    if (failure_ != nullptr) {
      std::rethrow_exception(failure_);
    }
    return value_;
  }

  // Inside torch.cuda.graph, this keeps the whole call in the capture, including its work on arrays
  // that belong to other streams.
  Owner joined_capture_;
  A value_;
  std::exception_ptr failure_;
};

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

// NOLINTBEGIN(readability-identifier-naming): nanobind's names.
namespace nanobind::detail {

template <class T, class D, class P>
struct type_caster<ndfuse::NDArray<T, D, P>>
    : ndfuse::detail::ArrayCaster<ndfuse::NDArray<T, D, P>> {};

template <>
struct type_caster<ndfuse::DArray> : ndfuse::detail::ArrayCaster<ndfuse::DArray> {};

// An expression can only be returned.
template <class Tree, class D, class P>
struct type_caster<ndfuse::detail::Lazy<Tree, D, P>> {
  using Result = ndfuse::NDArray<typename Tree::Root::value_type, D, P>;
  static constexpr auto Name = type_caster<Result>::Name;

  static handle from_cpp(const ndfuse::detail::Lazy<Tree, D, P>& expression, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return ndfuse::detail::export_result(expression, rv_policy::automatic, {});
  }
};

}  // namespace nanobind::detail
// NOLINTEND(readability-identifier-naming)
