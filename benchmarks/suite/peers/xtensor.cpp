// xtensor 0.27 with xsimd, noalias assignment and immediate reducers.
#include <array>
#include <cstddef>

#include <xtensor/containers/xadapt.hpp>
#include <xtensor/core/xmath.hpp>
#include <xtensor/core/xnoalias.hpp>
#include <xtensor/misc/xmanipulation.hpp>

#include "../problem.hpp"

namespace bench {
namespace {

// A std::array as the shape gives a static rank, and a small vector a dynamic one.
template <class T, class Shape>
auto adapt(T* data, const Shape& shape) {
  return xt::adapt(data, xt::compute_size(shape), xt::no_ownership(), shape);
}

template <class... Extents>
auto shape_of(Extents... extents) {
  return std::array{static_cast<std::size_t>(extents)...};
}

template <class Shape>
Job add(const Problem& p, const Shape& shape) {
  return [x = adapt(static_cast<const float*>(p.x), shape),
          y = adapt(static_cast<const float*>(p.y), shape),
          out = adapt(static_cast<float*>(p.out), shape)]() mutable { xt::noalias(out) = x + y; };
}

auto kept() { return xt::keep_dims | xt::evaluation_strategy::immediate; }

template <class X, class Row, class Out>
void layer_norm(const X& x, const Row& w, const Row& b, Out& out) {
  const auto share = 1 / static_cast<float>(w.size());
  const auto mean = xt::eval(xt::sum(x, {1}, kept()) * share);
  xt::noalias(out) = x - mean;
  const auto squares = xt::sum(xt::eval(out * out), {1}, kept());
  const auto scale = xt::eval(1.F / xt::sqrt(squares * share + layer_norm_eps));
  xt::noalias(out) = out * scale * w + b;
}

Job matrix_job(const Problem& p) {
  const auto shape = shape_of(p.shape[0], p.shape[1]);
  const auto x = adapt(static_cast<const float*>(p.x), shape);
  const auto y = adapt(static_cast<const float*>(p.y), shape);
  const auto w = adapt(static_cast<const float*>(p.w), shape_of(p.length()));
  const auto b = adapt(static_cast<const float*>(p.b), shape_of(p.length()));
  auto out = adapt(static_cast<float*>(p.out), shape);
  const std::array axis{static_cast<std::size_t>(p.axis)};
  switch (p.op) {
    case Op::add:
      return p.dynamic_rank ? add(p, xt::svector<std::size_t>{shape[0], shape[1]}) : add(p, shape);
    case Op::arithmetic:
      return [=]() mutable { xt::noalias(out) = x * y + x * 2.F - y; };
    case Op::scale_shift:
      return [=]() mutable { xt::noalias(out) = x * w + b; };
    case Op::add_transposed:
      return [=]() mutable { xt::noalias(out) = x + xt::transpose(y); };
    case Op::sum:
      return [=, sums = adapt(out.data(), shape_of(p.out_size()))]() mutable {
        xt::noalias(sums) = xt::sum(x, axis, xt::evaluation_strategy::immediate);
      };
    case Op::normalize:
      return [=]() mutable {
        xt::noalias(out) = x * x;
        const auto norm = xt::sqrt(xt::sum(out, axis, kept()));
        xt::noalias(out) = x * xt::eval(1.F / xt::maximum(norm, normalize_eps));
      };
    case Op::layer_norm:
      return [=]() mutable { layer_norm(x, w, b, out); };
    case Op::add_layer_norm:
      return [=]() mutable {
        xt::noalias(out) = x + y;
        layer_norm(out, w, b, out);
      };
    default:
      return [=]() mutable {
        xt::noalias(out) = xt::exp(x - xt::amax(x, axis, kept()));
        xt::noalias(out) = out * xt::eval(1.F / xt::sum(out, axis, kept()));
      };
  }
}

Job image_job(const Problem& p) {
  const auto x = adapt(static_cast<const std::uint8_t*>(p.x), shape_of(p.shape[0], p.shape[1], 3));
  auto out = adapt(static_cast<float*>(p.out), shape_of(3, p.shape[0], p.shape[1]));
  return [=]() mutable {
    xt::noalias(out) = xt::cast<float>(xt::transpose(x, {2, 0, 1})) * (1.F / 255);
  };
}

}  // namespace
}  // namespace bench

// Other types and layouts would add minutes to the build, for a peer that wins only on dense sums.
void prepare(const bench::Problem& problem, bench::Jobs& jobs) {
  using namespace bench;
  if (problem.op == Op::image) {
    jobs.push_back(image_job(problem));
  } else if (problem.type == Type::float32 && problem.contiguous() && problem.shape.size() == 2) {
    jobs.push_back(matrix_job(problem));
  }
}
