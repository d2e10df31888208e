// Eigen 5, both as whole-array expressions and as loops over rows.
#include <type_traits>

#include <Eigen/Core>

#include "../problem.hpp"

namespace bench {
namespace {

using Eigen::Dynamic;
using Eigen::Index;

template <class T, int Columns = Dynamic>
using Rows = Eigen::Array<T, Dynamic, Columns, Eigen::RowMajor>;

template <class T>
using Row = Eigen::Array<T, 1, Dynamic>;

// bfloat16 is computed in float, as the other contenders do.
template <class T>
using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <class X>
decltype(auto) wide(const X& x) {
  return x.template cast<Wide<typename X::Scalar>>();
}

template <class Out, class X>
void store(Out out, const X& x) {
  out = x.template cast<typename Out::Scalar>();
}

// The problems whose axis is the last, as rows of a matrix. Step is 1 if it is known to be.
template <class T, int Step, int Columns = Dynamic>
class AlongRows {
 public:
  AlongRows(const Problem& p, Index rows, Index columns)
      : x_(static_cast<const T*>(p.x), rows, columns, {columns * p.step + p.padding, p.step}),
        y_(static_cast<const T*>(p.y), rows, columns, {columns * p.step + p.padding, p.step}),
        w_(static_cast<const T*>(p.w), columns),
        b_(static_cast<const T*>(p.b), columns),
        out_(static_cast<T*>(p.out), rows, columns) {}

  void add_jobs(Op op, Jobs& jobs) const {
    const auto add = [&](auto method) {
      jobs.emplace_back([self = *this, method]() mutable { (self.*method)(); });
    };
    switch (op) {
      case Op::add:
        return add(&AlongRows::add);
      case Op::arithmetic:
        return add(&AlongRows::arithmetic);
      case Op::scale_shift:
        add(&AlongRows::scale_shift_whole);
        return add(&AlongRows::scale_shift);
      case Op::add_transposed:
        return add(&AlongRows::add_transposed);
      case Op::sum:
        return add(&AlongRows::sum);
      case Op::normalize:
        return add(&AlongRows::normalize);
      case Op::layer_norm:
        return add(&AlongRows::layer_norm);
      case Op::add_layer_norm:
        return add(&AlongRows::add_layer_norm);
      default:
        return add(&AlongRows::softmax);
    }
  }

  void normalize() {
    for (Index i = 0; i < x_.rows(); ++i) {
      const Real norm = wide(x_.row(i)).matrix().norm();
      store(out_.row(i), wide(x_.row(i)) * (1 / std::max<Real>(norm, normalize_eps)));
    }
  }

 private:
  using Real = Wide<T>;
  using Input = Eigen::Map<const Rows<T, Columns>, 0, Eigen::Stride<Dynamic, Step>>;

  void add() { store(out_, wide(x_) + wide(y_)); }
  void arithmetic() { store(out_, wide(x_) * wide(y_) + wide(x_) * 2 - wide(y_)); }
  void add_transposed() { store(out_, wide(x_) + wide(y_).transpose()); }
  void sum() { store(Eigen::Map<Row<T>>(out_.data(), x_.rows()), wide(x_).rowwise().sum()); }
  void scale_shift_whole() { store(out_, (wide(x_).rowwise() * wide(w_)).rowwise() + wide(b_)); }

  void scale_shift() {
    for (Index i = 0; i < x_.rows(); ++i) {
      store(out_.row(i), wide(x_.row(i)) * wide(w_) + wide(b_));
    }
  }

  template <class X>
  void standardize(Index i, const X& row) {
    const Real mean = row.mean();
    const Real scale = 1 / std::sqrt((row - mean).square().mean() + Real{layer_norm_eps});
    store(out_.row(i), (row - mean) * scale * wide(w_) + wide(b_));
  }

  void layer_norm() {
    for (Index i = 0; i < x_.rows(); ++i) {
      standardize(i, wide(x_.row(i)));
    }
  }

  void add_layer_norm() {
    for (Index i = 0; i < x_.rows(); ++i) {
      scratch_ = wide(x_.row(i)) + wide(y_.row(i));
      standardize(i, scratch_);
    }
  }

  void softmax() {
    for (Index i = 0; i < x_.rows(); ++i) {
      scratch_ = (wide(x_.row(i)) - wide(x_.row(i)).maxCoeff()).exp();
      store(out_.row(i), scratch_ * (1 / scratch_.sum()));
    }
  }

  Input x_;
  Input y_;
  Eigen::Map<const Row<T>> w_;
  Eigen::Map<const Row<T>> b_;
  Eigen::Map<Rows<T, Columns>> out_;
  Row<Real> scratch_;
};

// Along an earlier axis, whole rows are accumulated.
void across_rows(const Problem& p, Row<float>& total, Row<float>& peak) {
  const Index length = p.length();
  const Index inner = p.inner();
  for (Index slab = 0, slabs = p.outer(); slab < slabs; ++slab) {
    const Eigen::Map<const Rows<float>> x(static_cast<const float*>(p.x) + slab * length * inner,
                                          length, inner);
    const Index out_rows = p.op == Op::sum ? 1 : length;
    Eigen::Map<Rows<float>> out(static_cast<float*>(p.out) + slab * out_rows * inner, out_rows,
                                inner);
    total.setZero(inner);
    if (p.op == Op::sum) {
      for (const auto& row : x.rowwise()) {
        total += row;
      }
      out = total;
    } else if (p.op == Op::normalize) {
      for (const auto& row : x.rowwise()) {
        total += row.square();
      }
      total = total.sqrt().max(normalize_eps).inverse();
      for (Index i = 0; i < length; ++i) {
        out.row(i) = x.row(i) * total;
      }
    } else {
      peak = x.row(0);
      for (const auto& row : x.rowwise()) {
        peak = peak.max(row);
      }
      for (Index i = 0; i < length; ++i) {
        out.row(i) = (x.row(i) - peak).exp();
        total += out.row(i);
      }
      total = total.inverse();
      for (auto row : out.rowwise()) {
        row *= total;
      }
    }
  }
}

void image(const Problem& p) {
  const Index pixels = p.size() / 3;
  const Eigen::Map<const Rows<std::uint8_t, 3>> x(static_cast<const std::uint8_t*>(p.x), pixels, 3);
  Eigen::Map<Eigen::Array<float, Dynamic, 3>>(static_cast<float*>(p.out), pixels, 3) =
      x.cast<float>() * (1.F / 255);
}

template <class T, int Step>
void along_rows(const Problem& p, Jobs& jobs) {
  const bool flat = p.contiguous() && (p.op == Op::add || p.op == Op::arithmetic);
  const Index rows = flat ? 1 : p.outer();
  AlongRows<T, Step>(p, rows, p.size() / rows).add_jobs(p.op, jobs);
}

}  // namespace
}  // namespace bench

void prepare(const bench::Problem& problem, bench::Jobs& jobs) {
  using namespace bench;
  if (problem.op == Op::image) {
    jobs.emplace_back([&] { image(problem); });
  } else if (problem.inner() > 1) {
    jobs.emplace_back([&, total = Row<float>(), peak = Row<float>()]() mutable {
      across_rows(problem, total, peak);
    });
  } else if (problem.type == Type::float64) {
    along_rows<double, 1>(problem, jobs);
  } else if (problem.type == Type::bfloat16) {
    along_rows<Eigen::bfloat16, 1>(problem, jobs);
  } else if (problem.step != 1) {
    along_rows<float, Dynamic>(problem, jobs);
  } else if (problem.op == Op::normalize && problem.length() == 3) {
    // Those who normalise 3-vectors put the 3 in the type.
    jobs.emplace_back([rows = AlongRows<float, 1, 3>(problem, problem.outer(), 3)]() mutable {
      rows.normalize();
    });
  } else {
    along_rows<float, 1>(problem, jobs);
  }
}
