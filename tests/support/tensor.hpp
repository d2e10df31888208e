// Plain values and plain layouts, which share no code with the library.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <limits>
#include <vector>

namespace test {

using Index = std::int64_t;
using Shape = std::vector<Index>;
using Axes = std::vector<int>;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Doubles in row-major order.
struct Tensor {
  Tensor(double value);  // Implicit, so that formulas can use numbers.
  Tensor(Shape extents, std::vector<double> elements);

  Shape shape;
  std::vector<double> values;
};

/// Where the elements of a view lie in a flat buffer.
struct Layout {
  Shape shape;
  Shape strides;
  Index offset = 0;
};

Index count(const Shape& shape);
Layout row_major(const Shape& shape);
Tensor filled(const Shape& shape, double value);

/// The position in the buffer of each element, in row-major order.
std::vector<Index> positions(const Layout& layout);

/// The size of the smallest buffer that holds the view.
Index reach(const Layout& layout);

Tensor gather(const Tensor& buffer, const Layout& layout);

/// The buffer with the view's elements replaced.
Tensor scatter(Tensor buffer, const Layout& layout, const Tensor& elements);

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor);
std::ostream& operator<<(std::ostream& stream, const Layout& layout);

}  // namespace test
