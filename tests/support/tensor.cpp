#include <algorithm>
#include <cstddef>
#include <ostream>
#include <stdexcept>
#include <utility>

#include <catch2/catch_tostring.hpp>

#include "support/tensor.hpp"

namespace test {

Tensor::Tensor(double value) : values{value} {}

Tensor::Tensor(Shape extents, std::vector<double> elements)
    : shape(std::move(extents)), values(std::move(elements)) {
  if (count(shape) != std::ssize(values)) {
    throw std::logic_error("the test's values do not fill its shape");
  }
}

Index count(const Shape& shape) {
  Index elements = 1;
  for (const Index extent : shape) {
    elements *= extent;
  }
  return elements;
}

Layout row_major(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) {
    strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  }
  return {shape, strides};
}

Tensor filled(const Shape& shape, double value) {
  return {shape, std::vector<double>(static_cast<std::size_t>(count(shape)), value)};
}

std::vector<Index> positions(const Layout& layout) {
  std::vector<Index> outer{layout.offset};
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    std::vector<Index> inner;
    inner.reserve(outer.size() * static_cast<std::size_t>(layout.shape[axis]));
    for (const Index start : outer) {
      for (Index step = 0; step < layout.shape[axis]; ++step) {
        inner.push_back(start + step * layout.strides[axis]);
      }
    }
    outer = std::move(inner);
  }
  return outer;
}

Index reach(const Layout& layout) {
  Index last = layout.offset;
  for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
    last += std::max<Index>(layout.shape[axis] - 1, 0) * std::max<Index>(layout.strides[axis], 0);
  }
  return last + 1;
}

Tensor gather(const Tensor& buffer, const Layout& layout) {
  Tensor view = filled(layout.shape, 0);
  auto value = view.values.begin();
  for (const Index position : positions(layout)) {
    *value++ = buffer.values.at(static_cast<std::size_t>(position));
  }
  return view;
}

Tensor scatter(Tensor buffer, const Layout& layout, const Tensor& elements) {
  std::size_t next = 0;
  for (const Index position : positions(layout)) {
    buffer.values.at(static_cast<std::size_t>(position)) = elements.values.at(next++);
  }
  return buffer;
}

std::ostream& operator<<(std::ostream& stream, const Tensor& tensor) {
  constexpr std::size_t shown = 8;
  stream << "shape " << Catch::Detail::stringify(tensor.shape) << ", values";
  for (std::size_t index = 0; index < std::min(shown, tensor.values.size()); ++index) {
    stream << ' ' << tensor.values[index];
  }
  return stream << (tensor.values.size() > shown ? " ..." : "");
}

std::ostream& operator<<(std::ostream& stream, const Layout& layout) {
  return stream << "shape " << Catch::Detail::stringify(layout.shape) << ", strides "
                << Catch::Detail::stringify(layout.strides) << ", offset " << layout.offset;
}

}  // namespace test
