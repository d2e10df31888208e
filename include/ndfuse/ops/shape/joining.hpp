// Joining arrays. It runs at once, and gives a new array.
#pragma once

#include <complex>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <vector>

#include <ndfuse/backend/cpu/kernels/interleave.hpp>
#include <ndfuse/core/runtime_dtype.hpp>
#include <ndfuse/ops/common/lists.hpp>
#include <ndfuse/ops/common/options.hpp>
#include <ndfuse/ops/shape/join_plan.hpp>

namespace ndfuse {
namespace detail::inline NDFUSE_BUILD {

template <class List>
concept TupleLike = requires { typename std::tuple_size<List>::value_type; };

// A range or a std::tuple. Anything else is left to other libraries' functions of the same names,
// which argument-dependent lookup brings together with these.
template <class List>
concept ListOfParts =
    !Expression<List> && (requires(const List& list) { std::begin(list); } || TupleLike<List>);

// An array, a formula or a number, with its type erased. It borrows the operand. Here and below,
// `Delay` is always void, and keeps a file that joins nothing from compiling this.
template <class Delay>
struct ErasedPart {
  const void* operand;
  DDim shape;
  void (*write)(const char* operation, const void* slot, const void* operand);
};

template <class T, class P, class... Xs>
concept JoinAs = sizeof...(Xs) >= 2 && ExpressionArguments<Xs...> &&
                 (Scalar<element_of<Xs>> && ...) && dtype_of<common_t<Xs...>> == dtype_of<T> &&
                 std::same_as<P, decltype(place_among("", std::declval<const Xs&>()...))>;

// Braces whose parts differ in type, and promote to elements of type T on the place P. It lasts
// only for the full expression.
template <class T, class P, class Delay = void>
struct MixedParts {
  template <class... Xs>
    requires JoinAs<T, P, Xs...>
  MixedParts(const Xs&... operands)
      : parts{erase_type(operands)...}, place(place_among("concatenate", operands...)) {}

  template <class X>
  static ErasedPart<Delay> erase_type(const X& x) {
    ErasedPart<Delay> part{
        &x, {}, [](const char* operation, const void* slot, const void* operand) {
          assign_to(operation, *static_cast<const NDArray<T, DDim, P>*>(slot),
                    *static_cast<const X*>(operand));
        }};
    if constexpr (Expression<X>) {
      part.shape = x.shape();
    }
    return part;
  }

  std::vector<ErasedPart<Delay>> parts;
  P place;
};

// Writes one of `slabs` shares of a part's first axis. A formula, or a part with too few rows, is
// written whole with the first.
template <class Slot, class X>
void write_slab(const char* operation, const Slot& slot, const X& part, index_t slab,
                [[maybe_unused]] index_t slabs) {
  if constexpr (Array<X> && std::same_as<place_of<X>, Cpu>) {
    if (slabs > 1 && part.rank() != 0 && part.shape(0) >= slabs) {
      const index_t step = divide_up(part.shape(0), slabs);
      const index_t start = smaller(slab * step, part.shape(0));
      const index_t count = smaller(step, part.shape(0) - start);
      assign_to(operation, narrow_view(slot, 0, start, count), narrow_view(part, 0, start, count));
      return;
    }
  }
  if (slab == 0) {
    assign_to(operation, slot, part);
  }
}

// Whether an X is a host array whose bytes may be copied into a result of elements T.
template <class X, class T>
concept CopiesAs =
    Array<X> && std::same_as<value_of<X>, T> && std::same_as<place_of<X>, Cpu> && Scalar<T>;

// Copies a contiguous part that gives a long piece to each of the result's runs. memcpy does that
// quicker than a formula's loop, whose stores would cross cache lines. False for any other part.
template <class X, class T, class D, class P>
bool copy_long_pieces(const X& part, NDArray<T, D, P>& result, index_t offset, index_t run) {
  if constexpr (CopiesAs<X, T> && std::same_as<P, Cpu>) {
    const index_t runs = run == 0 ? 0 : result.size() / run;
    const index_t piece = runs < 2 ? 0 : part.size() / runs;
    if (piece * size_of<T> >= 4096 && part.is_contiguous()) {
      run_items(runs, piece, [=, from = part.data(), to = result.data() + offset](index_t number) {
        std::memcpy(to + number * run, from + number * piece, to_size(piece) * sizeof(T));
      });
      return true;
    }
  }
  return false;
}

// Joins a few contiguous arrays whose elements alternate in the result, as the channels of pixels
// do. False, with nothing written, for any other parts.
template <class List, class T, class D>
bool join_as_channels(const List& list, index_t run, NDArray<T, D>& result) {
  Channels channels;
  bool fits = run >= 2 && run <= Channels::most && result.size() >= run * lanes_of<T>;
  PartsOf<List>::each(list, [&]<class X>(const X& part) {
    if constexpr (CopiesAs<X, T>) {
      if (fits && part.is_contiguous() && part.size() * run == result.size()) {
        channels.data[channels.count++] = reinterpret_cast<const std::byte*>(part.data());
        return;
      }
    }
    fits = false;
  });
  if (fits) {
    interleave<unsigned_t<sizeof(T)>>(channels, result.size() / run,
                                      reinterpret_cast<std::byte*>(result.data()));
  }
  return fits;
}

// Each part is evaluated straight into its place in the result.
template <Join Kind, class List, AxisArgument Axis>
auto join(const char* operation, const List& list, const Axis& axis) {
  using Parts = PartsOf<List>;
  using First = typename Parts::First;
  JoinPlan<Kind> plan(operation, given_axis(axis));
  place_of<First> place;
  Parts::each(list, [&](const auto& part) {
    place = plan.is_empty() ? part.place() : place;
    plan.add(part.shape());
  });
  if (plan.is_empty()) {
    fail<ValueError>(operation, ": the list is empty");
  }
  using D = dim_t<joined_rank(Kind, First::static_rank)>;
  auto result = allocate_array<typename Parts::Element>(operation, D(plan.shape()), place);
  if constexpr (CopiesAs<First, typename Parts::Element> && sizeof(value_of<First>) <= 8) {
    if (plan.run() == plan.shape()[plan.axis()] && join_as_channels(list, plan.run(), result)) {
      return result;
    }
  }
  const index_t slabs =
      std::same_as<place_of<First>, Cpu> ? plan.slabs(size_of<typename Parts::Element>) : 1;
  for (index_t slab = 0; slab < slabs; ++slab) {
    plan.rewind();
    Parts::each(list, [&](const auto& part) {
      const Layout slot = plan.next_slot(part.shape());
      if (!copy_long_pieces(part, result, slot.offset, plan.run())) {
        write_slab(operation, view_of<DDim>(result, slot), part, slab, slabs);
      }
    });
  }
  return result;
}

template <Join Kind, class T, class P, AxisArgument Axis>
NDArray<T, DDim, P> join(const char* operation, const MixedParts<T, P>& list, const Axis& axis) {
  JoinPlan<Kind> plan(operation, given_axis(axis));
  for (const auto& part : list.parts) {
    plan.add(part.shape);
  }
  auto result = allocate_array<T>(operation, plan.shape(), list.place);
  for (const auto& part : list.parts) {
    const auto slot = view_of<DDim>(result, plan.next_slot(part.shape));
    part.write(operation, &slot, part.operand);
  }
  return result;
}

}  // namespace detail::inline NDFUSE_BUILD

// The overload for one kind of list, of a function that takes an axis and of one that has its own.
// The last arguments are the type of the list, and `Head` is a template parameter of that type.
#define NDFUSE_ON_ANY_AXIS(name, kind, own_axis, Head, ...)                          \
  template <Head, class Axis = AxisOptions>                                          \
  [[nodiscard]] auto name(const __VA_ARGS__& parts, const Axis& axis = {own_axis}) { \
    return detail::join<detail::Join::kind>(#name, parts, axis);                     \
  }
#define NDFUSE_ON_OWN_AXIS(name, kind, own_axis, Head, ...)          \
  template <Head>                                                    \
  [[nodiscard]] auto name(const __VA_ARGS__& parts) {                \
    return detail::join<detail::Join::kind>(#name, parts, own_axis); \
  }

// C++ deduces nothing from braces whose items differ in type, and yet the type of the result
// depends on them. So there is an overload for each dtype and place, of which one accepts them.
// Every file parses all of these, so they have no constraint that they can do without.
#define NDFUSE_MIXED(Overload, Type, P, ...) \
  Overload(__VA_ARGS__, class Delay = void, detail::MixedParts<Type, P, Delay>)
// clang-format off
#define NDFUSE_MIXED_ON(Overload, P, ...)                      \
  NDFUSE_MIXED(Overload, bool, P, __VA_ARGS__)                 \
  NDFUSE_MIXED(Overload, std::int8_t, P, __VA_ARGS__)          \
  NDFUSE_MIXED(Overload, std::int16_t, P, __VA_ARGS__)         \
  NDFUSE_MIXED(Overload, std::int32_t, P, __VA_ARGS__)         \
  NDFUSE_MIXED(Overload, std::int64_t, P, __VA_ARGS__)         \
  NDFUSE_MIXED(Overload, std::uint8_t, P, __VA_ARGS__)         \
  NDFUSE_MIXED(Overload, std::uint16_t, P, __VA_ARGS__)        \
  NDFUSE_MIXED(Overload, std::uint32_t, P, __VA_ARGS__)        \
  NDFUSE_MIXED(Overload, std::uint64_t, P, __VA_ARGS__)        \
  NDFUSE_MIXED(Overload, float16, P, __VA_ARGS__)              \
  NDFUSE_MIXED(Overload, bfloat16, P, __VA_ARGS__)             \
  NDFUSE_MIXED(Overload, float, P, __VA_ARGS__)                \
  NDFUSE_MIXED(Overload, double, P, __VA_ARGS__)               \
  NDFUSE_MIXED(Overload, std::complex<float>, P, __VA_ARGS__)  \
  NDFUSE_MIXED(Overload, std::complex<double>, P, __VA_ARGS__)

// Only a file that can evaluate on a device has any use for these.
#if defined(__CUDACC__) || defined(NDFUSE_EMULATE_CUDA)
#define NDFUSE_MIXED_ON_CUDA(Overload, ...) NDFUSE_MIXED_ON(Overload, Cuda, __VA_ARGS__)
#else
#define NDFUSE_MIXED_ON_CUDA(Overload, ...)
#endif

// A function of a list of arrays, which is a range, a std::tuple or braces.
#define NDFUSE_JOINING(Overload, name, kind, own_axis)                   \
  Overload(name, kind, own_axis, detail::ListOfParts List, List)         \
  Overload(name, kind, own_axis, Expression X, std::initializer_list<X>) \
  NDFUSE_MIXED_ON(Overload, Cpu, name, kind, own_axis)                   \
  NDFUSE_MIXED_ON_CUDA(Overload, name, kind, own_axis)                   \
  template <Expression A, Expression B, class... Rest>                   \
  void name(const A&, const B&, const Rest&...)                          \
      NDFUSE_REFUSED("the parts go in braces: nd::" #name "({a, b})");
// clang-format on

inline namespace NDFUSE_BUILD {

/// Joins arrays along an axis that they have: `nd::concatenate({a, b}, 1)`.
NDFUSE_JOINING(NDFUSE_ON_ANY_AXIS, concatenate, concatenate, 0)
NDFUSE_JOINING(NDFUSE_ON_ANY_AXIS, concat, concatenate, 0)

/// Joins arrays of one shape along a new axis.
NDFUSE_JOINING(NDFUSE_ON_ANY_AXIS, stack, stack, 0)

/// Joins along axis 1, or vectors and numbers end to end.
NDFUSE_JOINING(NDFUSE_ON_OWN_AXIS, hstack, hstack, 1)

/// Joins along axis 0. A vector counts as a row.
NDFUSE_JOINING(NDFUSE_ON_OWN_AXIS, vstack, vstack, 0)

/// Joins along axis 1. A vector counts as a column.
NDFUSE_JOINING(NDFUSE_ON_OWN_AXIS, column_stack, column_stack, 1)

/// Joins along axis 2. A matrix counts as one plane, and a vector as a plane of one row.
NDFUSE_JOINING(NDFUSE_ON_OWN_AXIS, dstack, dstack, 2)

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse

#undef NDFUSE_ON_ANY_AXIS
#undef NDFUSE_ON_OWN_AXIS
#undef NDFUSE_MIXED
#undef NDFUSE_MIXED_ON
#undef NDFUSE_MIXED_ON_CUDA
#undef NDFUSE_JOINING
