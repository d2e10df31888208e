// Adapters that let a user's function, from map or map_simd, be the function of a call node.
#pragma once

#include <bit>
#include <cstddef>
#include <cstring>
#include <type_traits>
#include <utility>

#include <ndfuse/core/memory/place.hpp>
#include <ndfuse/functors/complex.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::math {

// nvcc rejects a call from an NDFUSE_FN adapter to a host-only function, even if no device runs it.
// It does not check calls inside this wrapper.
template <class Function>
struct HostFunction {
  [[no_unique_address]] Function function;

  template <class... Arguments>
  NDFUSE_HOST_CALLEE decltype(auto) operator()(Arguments&&... arguments) const {
    return function(std::forward<Arguments>(arguments)...);
  }
};

// The type in which an adapter holds a user's function that is to run on the place P.
#if defined(__CUDACC__)
template <class P, class Function>
using function_on_t =
    std::conditional_t<std::same_as<const P, const Cpu>, HostFunction<Function>, Function>;
#else
template <class P, class Function>
using function_on_t = Function;
#endif

// Holds a function object as raw bytes. Back ends default-construct a call's function and then copy
// bytes into it, which a lambda with captures does not allow. This wrapper also has the same traits
// in nvcc's host and device compilers, which see one lambda as two types with different traits.
template <class Function>
class FunctionBytes {
 public:
  FunctionBytes() = default;

  explicit FunctionBytes(const Function& function) : bytes_{} {
    if constexpr (!std::is_empty_v<Function>) {
      std::memcpy(bytes_, static_cast<const void*>(&function), sizeof(Function));
    }
  }

  [[nodiscard]] NDFUSE_FN const Function& get() const {
    const void* const address = bytes_;
    return *static_cast<const Function*>(address);
  }

 private:
  alignas(Function) std::byte bytes_[sizeof(Function)];
};

template <class Result, class Function, class... Elements>
struct UserFunction {
  using Output = Result;

  FunctionBytes<Function> function;

  NDFUSE_FN lane_t<Result> operator()(lane_t<Elements>... lanes) const {
    return std::bit_cast<lane_t<Result>>(Result(function.get()(element<Elements>(lanes)...)));
  }

 private:
  template <class T>
  NDFUSE_FN static T element(lane_t<T> lane) {
    if constexpr (ComplexNumber<T>) {
      return T(lane.re, lane.im);
    } else {
      return static_cast<T>(lane);
    }
  }
};

// The adapter of map_simd. Like an op, it is given batches where the back end has them, and
// otherwise numbers.
template <class T, class Function>
struct UserOp {
  using Output = T;
  static constexpr bool takes_batches = true;

  FunctionBytes<Function> function;

  template <class V, class... Others>
  NDFUSE_FN V operator()(const V& first, const Others&... others) const {
    auto result = function.get()(first, others...);
    static_assert(!(std::integral<T> && std::floating_point<decltype(result)>),
                  "ndfuse: the function of map_simd returns the type of its operands; for a "
                  "floating result from integers, use nd::cast<float> first, or nd::map");
    return static_cast<V>(result);
  }
};

template <class Function>
concept TakesBatches = Function::takes_batches;

// Whether a function's captures could hold a pointer or a reference. They cannot if they are less
// aligned than one, as floats and ints are.
template <class Function>
inline constexpr bool may_hold_address =
    (std::is_class_v<Function> || std::is_union_v<Function>) && !std::is_empty_v<Function> &&
    alignof(Function) >= alignof(void*);

#if defined(__CUDACC__)
template <class Function>
inline constexpr bool may_hold_address<HostFunction<Function>> = may_hold_address<Function>;
#endif

#if defined(__CUDACC_EXTENDED_LAMBDA__)
template <class Function>
concept ExtendedLambda = __nv_is_extended_host_device_lambda_closure_type(Function);

// nvcc's host compiler sees an NDFUSE_FN lambda as a wrapper with a pointer of its own, whose last
// template arguments are the types of the captures.
template <template <bool, bool, bool, class, class, class...> class Wrapper, bool A, bool B, bool C,
          class Tag, class Signature, class... Captures>
  requires ExtendedLambda<Wrapper<A, B, C, Tag, Signature, Captures...>>
inline constexpr bool may_hold_address<Wrapper<A, B, C, Tag, Signature, Captures...>> =
    ((std::is_pointer_v<Captures> || std::is_array_v<Captures> || may_hold_address<Captures>) ||
     ...);
#endif

// Whether a call's function could read memory other than its operands, which might be the array
// that its formula is assigned to. nvcc's host and device compilers may disagree about this, so it
// must never choose a type or an instantiation.
template <class Function>
inline constexpr bool may_read_any_array = false;

template <class Result, class Function, class... Elements>
inline constexpr bool may_read_any_array<UserFunction<Result, Function, Elements...>> =
    may_hold_address<Function>;

template <class T, class Function>
inline constexpr bool may_read_any_array<UserOp<T, Function>> = may_hold_address<Function>;

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::math
