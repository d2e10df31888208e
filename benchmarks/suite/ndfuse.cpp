// ndfuse, as a user writes it.
#include <ndfuse/ndfuse.hpp>

#include "problem.hpp"

namespace bench {
namespace {

namespace nd = ndfuse;

template <class T, class D>
struct Arrays {
  explicit Arrays(const Problem& p)
      : x(nd::wrap(static_cast<const T*>(p.x), p.shape, p.strides())),
        y(nd::wrap(static_cast<const T*>(p.y), p.shape, p.strides())),
        w(nd::wrap(static_cast<const T*>(p.w), {p.length()})),
        b(nd::wrap(static_cast<const T*>(p.b), {p.length()})),
        out(nd::wrap(static_cast<T*>(p.out), shape_of_result(p))),
        axis(p.axis) {}

  static nd::DDim shape_of_result(const Problem& p) {
    nd::DDim shape = nd::make_ddim(p.shape);
    shape[p.axis] = p.op == Op::sum ? 1 : p.length();
    return shape;
  }

  nd::NDArray<const T, D> x;
  nd::NDArray<const T, D> y;
  nd::NDArray<const T, nd::Dim<1>> w;
  nd::NDArray<const T, nd::Dim<1>> b;
  nd::NDArray<T, D> out;
  int axis;
};

template <class T, class D>
Job job_of(const Problem& problem) {
  const Arrays<T, D> a(problem);
  switch (problem.op) {
    case Op::add:
      return [a] { a.out.assign(a.x + a.y); };
    case Op::arithmetic:
      return [a] { a.out.assign(a.x * a.y + a.x * 2 - a.y); };
    case Op::scale_shift:
      return [a] { a.out.assign(a.x * a.w + a.b); };
    case Op::add_transposed:
      return [a] { a.out.assign(a.x + a.y.transpose()); };
    case Op::sum:
      return [a] { a.out.assign(nd::sum(a.x, a.axis, nd::keepdims)); };
    case Op::normalize:
      return [a] { a.out.assign(nd::normalize(a.x, {.axis = a.axis})); };
    case Op::layer_norm:
      return [a] { a.out.assign(nd::layer_norm(a.x, a.w, a.b)); };
    case Op::add_layer_norm:
      return [a] { a.out.assign(nd::layer_norm(a.x + a.y, a.w, a.b)); };
    default:
      return [a] { a.out.assign(nd::softmax(a.x, a.axis)); };
  }
}

Job image_job(const Problem& p) {
  const auto image = nd::wrap(static_cast<const std::uint8_t*>(p.x), {p.shape[0], p.shape[1], 3});
  const auto out = nd::wrap(static_cast<float*>(p.out), {3, p.shape[0], p.shape[1]});
  return [=] { out.assign(image.permute({2, 0, 1}) * (1.F / 255)); };
}

}  // namespace
}  // namespace bench

void prepare(const bench::Problem& problem, bench::Jobs& jobs) {
  using namespace bench;
  if (problem.op == Op::image) {
    jobs.push_back(image_job(problem));
  } else if (problem.type == Type::float64) {
    jobs.push_back(job_of<double, nd::DDim>(problem));
  } else if (problem.type == Type::bfloat16) {
    jobs.push_back(job_of<nd::bfloat16, nd::DDim>(problem));
  } else if (problem.dynamic_rank || problem.shape.size() != 2) {
    jobs.push_back(job_of<float, nd::DDim>(problem));
  } else {
    jobs.push_back(job_of<float, nd::Dim<2>>(problem));
  }
}
