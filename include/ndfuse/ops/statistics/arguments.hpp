// The kinds of argument and the conversions that the functions of statistics.hpp share.
#pragma once

#include <initializer_list>
#include <utility>
#include <vector>

#include <ndfuse/array/wrap.hpp>
#include <ndfuse/ops/reduce/reduce.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class R>
concept RangeOfNumbers = !Expression<R> && requires(const R& range) {
  std::end(range);
  requires Scalar<decltype(*std::begin(range))>;
};

// Real numbers that the host must read, such as the edges of bins. It accepts braces, a range, or
// an array on any place.
struct RealList {
  RealList() = default;

  RealList(std::initializer_list<RealOption> list) : shape(list.size()), given(true) {
    for (const RealOption number : list) {
      values.push_back(number.value);
    }
  }

  template <RangeOfNumbers Range>
  RealList(const Range& range) : given(true) {
    append(range);
    shape = DDim(values.size());
  }

  template <Expression X>
  RealList(const X& x) : shape(x.shape()), given(true) {
    append(ndfuse::eval(x).to(Cpu{}));
  }

  std::vector<double> values;
  DDim shape;
  bool given = false;

 private:
  void append(const auto& numbers) {
    for (const auto number : numbers) {
      values.push_back(static_cast<double>(number));
    }
  }
};

// Integers count as doubles, so that timestamps beside float values keep their digits.
template <class... Xs>
using common_real_t = common_t<NDArray<real_t<value_of<Xs>>>...>;

// A new vector on a place, whose elements are value(0), value(1) and so on, computed on the host.
template <class T, class P, class Value>
NDArray<T, Dim<1>, P> tabulate(const char* operation, index_t count, const P& place, Value value) {
  const auto host = allocate_array<T>(operation, Dim<1>(count), Cpu{});
  for (index_t index = 0; index < count; ++index) {
    host.data()[index] = static_cast<T>(value(index));
  }
  return host.to(place);
}

// The elements as a contiguous array of T, in order with the work on `place`.
template <class T, class X>
ConstArray<T, place_of<X>> dense_as(const X& x, const place_of<X>& place) {
  return shared_or_converted<T>(x).to(place).contiguous();
}

// A view of a vector that broadcasts along one axis of an array of this rank.
template <class T, class P>
NDArray<T, DDim, P> laid_along(const NDArray<T, DDim, P>& vector, int axis, int rank) {
  DDim shape;
  for (int each = 0; each < rank; ++each) {
    shape.push_back(each == axis ? vector.size() : 1);
  }
  return vector.reshape(shape);
}

// How many consecutive elements one item of a for_each takes. A device's neighbouring threads must
// take neighbouring elements.
template <class P>
constexpr index_t run_length(index_t on_host) {
  return std::same_as<P, Cpu> ? on_host : 1;
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD

// Like NDFUSE_REDUCTION, for a reduction that has one more argument before its axes. It calls
// function(name, x, argument, options...).
#define NDFUSE_REDUCTION_WITH(name, Argument, function)                                 \
  template <Expression X, class... Options>                                             \
  [[nodiscard]] auto name(X&& x, const Argument& argument, const Options&... options) { \
    return function(#name, x, argument, options...);                                    \
  }                                                                                     \
  NDFUSE_AXES_IN_BRACES(name, (X && x, const Argument& argument), (x, argument))
