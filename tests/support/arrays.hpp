// Carries tensors to arrays on the place under test, and back.
//
// The arrays have a dynamic rank, so that tests of one expression share its kernels.
#pragma once

#include <cstddef>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include <catch2/catch_test_macros.hpp>

#include "support/matchers.hpp"
#include "support/place.hpp"
#include "support/random.hpp"
#include "support/tensor.hpp"

namespace test {

template <class T, class D = nd::DDim>
using Array = nd::NDArray<T, D, Place>;

/// What fills the gaps of a view: a value that spoils any result it gets into.
template <class T>
inline constexpr double poison =
    std::is_floating_point_v<T> ? not_a_number : static_cast<double>(T(113));

template <class T = float>
Array<T> array(const Tensor& tensor) {
  const auto host = nd::empty<T>(tensor.shape);
  for (std::size_t index = 0; index < tensor.values.size(); ++index) {
    host.data()[index] = static_cast<T>(tensor.values[index]);
  }
  return host.to(Place{});
}

template <class T = float>
Array<T> array(const Shape& shape, const std::vector<double>& values) {
  return test::array<T>(Tensor(shape, values));
}

template <class T>
Tensor read_array(const Array<T>& source) {
  const auto host = source.to(nd::Cpu{});
  const Layout layout{nd::vectorize(host.shape()), nd::vectorize(host.strides())};
  Tensor tensor = filled(layout.shape, 0);
  auto value = tensor.values.begin();
  for (const Index position : positions(layout)) {
    *value++ = static_cast<double>(host.data()[position]);
  }
  return tensor;
}

/// The values of an array, or of an expression evaluated into a new one.
template <nd::Expression E>
Tensor read(const E& expression) {
  return test::read_array<const typename E::value_type>(nd::eval(expression));
}

/// Any view of a flat array, which it keeps alive.
template <class T>
Array<T> view(const Array<T>& buffer, const Layout& layout) {
  return nd::wrap(buffer.data() + layout.offset, layout.shape, layout.strides,
                  std::make_shared<Array<T>>(buffer), Place{});
}

/// An array, and the same values for the reference.
template <class T>
struct Sample {
  Array<T> array;
  Tensor values;
  Layout layout;
};

template <class T = float>
Sample<T> sample(const Tensor& values, const Layout& layout) {
  const Tensor buffer = scatter(filled({reach(layout)}, poison<T>), layout, values);
  return {test::view(test::array<T>(buffer), layout), gather(buffer, layout), layout};
}

/// Random values in a random layout.
template <class T = float>
Sample<T> sample(Random& random, const Shape& shape, Grid grid = {}) {
  const Layout layout = random.source(shape);
  return test::sample<T>(random.values(shape, grid), layout);
}

/// A view to write to, with poison in it and around it.
template <class T>
class Destination {
 public:
  explicit Destination(Layout layout)
      : layout_(std::move(layout)),
        before_(filled({reach(layout_) + 64}, poison<T>)),
        buffer_(test::array<T>(before_)) {}

  [[nodiscard]] Array<T> array() const { return test::view(buffer_, layout_); }

  /// Also checks that nothing was written outside the view.
  [[nodiscard]] Tensor values() const {
    const Tensor after = test::read(buffer_);
    Tensor written = gather(after, layout_);
    INFO("outside the destination: " << layout_);
    CHECK_THAT(after, Equals(scatter(before_, layout_, written)));
    return written;
  }

 private:
  Layout layout_;
  Tensor before_;
  Array<T> buffer_;
};

/// The values of an expression, assigned to a view in a random layout.
template <nd::Expression E>
Tensor assigned(Random& random, const E& expression) {
  const Layout layout = random.destination(nd::vectorize(expression.shape()));
  const Destination<typename E::value_type> destination(layout);
  destination.array().assign(expression);
  Tensor values = destination.values();
  UNSCOPED_INFO("destination: " << layout);
  return values;
}

}  // namespace test
