// Matrices of covariances and of correlation coefficients. They run at once.
#pragma once

#include <cmath>
#include <numeric>
#include <vector>

#include <ndfuse/functors/statistics/covariance_matrix.hpp>
#include <ndfuse/ops/common/views.hpp>
#include <ndfuse/ops/linalg/matmul.hpp>
#include <ndfuse/ops/reduce/reductions.hpp>
#include <ndfuse/ops/shape/joining.hpp>
#include <ndfuse/ops/statistics/arguments.hpp>

namespace ndfuse {
inline namespace NDFUSE_BUILD {

struct CovOptions {
  detail::NamedFieldsOnly guard = {};
  bool rowvar = true;              ///< Each row is a variable. If false, each column is.
  bool bias = false;               ///< Divides by n, rather than by n - 1.
  detail::OptionalReal ddof = {};  ///< Divides by n - ddof, whatever `bias` is.
  detail::RealList fweights = {};  ///< How many times each observation was made.
  detail::RealList aweights = {};  ///< The relative weight of each observation.
};

}  // namespace NDFUSE_BUILD

struct CorrcoefOptions {
  detail::NamedFieldsOnly guard = {};
  bool rowvar = true;  ///< As for cov.
};

namespace detail::inline NDFUSE_BUILD {

// The operand with a row for each variable and a column for each observation.
template <class T, class X>
ConstArray<T, place_of<X>> variables_of(const char* operation, bool rowvar, const X& x) {
  if (x.rank() == 0) {
    fail<ShapeError>(operation, ": shape () has no axis of observations");
  }
  const auto array = shared_or_converted<T>(x);
  if (array.rank() == 1) {
    return array.unsqueeze(0);
  }
  return rowvar ? array : array.transpose(-2, -1);
}

template <class T, class X, class Y>
ConstArray<T, place_of<X>> variables_of(const char* operation, bool rowvar, const X& x,
                                        const Y& y) {
  common_place(operation, x.place(), y.place());
  const ConstArray<T, place_of<X>> both[] = {variables_of<T>(operation, rowvar, x),
                                             variables_of<T>(operation, rowvar, y)};
  return join<Join::concatenate>(operation, std::span(both), -2);
}

// So few rows would fill little of a tile of the host's matrix kernel.
inline constexpr index_t few_variables = 6;

// Each variable minus its mean. It is first measured from its first observation, so that a constant
// variable has deviations of exactly 0, however its mean would round.
template <class T, class P>
NDArray<T, DDim, P> deviations_of(const ConstArray<T, P>& variables) {
  const int last = variables.rank() - 1;
  // Columns stay columns, which saves a transposition, unless they are too few to fill the lanes.
  const bool are_columns =
      variables.strides()[last - 1] == 1 && variables.shape(-2) > few_variables;
  const auto stored = are_columns ? variables.transpose(-2, -1) : variables;
  const int axis = are_columns ? last - 1 : last;
  const auto shifted =
      stored - narrow_view(stored, axis, 0, smaller<index_t>(stored.shape(axis), 1));
  const auto deviations = ndfuse::eval(shifted - ndfuse::mean(shifted, axis, keepdims));
  return are_columns ? deviations.transpose(-2, -1) : deviations;
}

// The weights of the observations, and the divisor that goes with them.
struct ObservationWeights {
  ObservationWeights(const CovOptions& options, index_t count, double ddof)
      : weights(to_size(count), 1.0) {
    multiply_by("fweights", options.fweights, true);
    multiply_by("aweights", options.aweights, false);
    total = std::accumulate(weights.begin(), weights.end(), 0.0);
    if (total == 0) {
      fail<ValueError>("cov: the weights sum to zero");
    }
    const std::vector<double>& relative = options.aweights.values;
    const double mean_weight =
        options.aweights.given
            ? std::inner_product(relative.begin(), relative.end(), weights.begin(), 0.0) / total
            : 1;
    divisor = total - ddof * mean_weight;
  }

  std::vector<double> weights;
  double total;
  double divisor;

 private:
  void multiply_by(const char* name, const RealList& factors, bool are_whole) {
    if (factors.given && factors.shape != DDim(weights.size())) {
      fail<ShapeError>("cov: ", name, " of shape ", factors.shape, " do not match ", weights.size(),
                       " observations");
    }
    for (std::size_t index = 0; index < factors.values.size(); ++index) {
      const double factor = factors.values[index];
      if (!(factor >= 0) || (are_whole && factor != std::floor(factor))) {
        fail<ValueError>("cov: ", name, " hold ", factor, ", and must be ",
                         are_whole ? "whole numbers, " : "", "0 or more");
      }
      weights[index] *= factor;
    }
  }
};

// Each variable minus its weighted mean, times the roots of the weights. The second turn removes
// the rounding error of the first mean.
template <class HostBlas, class T, class P>
NDArray<T, DDim, P> weighted_deviations_of(const ConstArray<T, P>& variables,
                                           const ObservationWeights& observed) {
  const index_t count = variables.shape(-1);
  const auto from_weights = [&](auto value) {
    return ConstArray<T, P>(tabulate<T>("cov", count, variables.place(), [&](index_t index) {
      return static_cast<part_t<T>>(value(observed.weights[to_size(index)]));
    }));
  };
  const auto shares = from_weights([&](double weight) { return weight / observed.total; });
  const auto centred = [&](const ConstArray<T, P>& rows, const ConstArray<T, P>& factors) {
    const auto means = ndfuse::matmul<ConstArray<T, P>, ConstArray<T, P>, HostBlas>(rows, shares);
    return ndfuse::eval((rows - means.unsqueeze(-1)) * factors);
  };
  return centred(centred(variables, from_weights([](double /*weight*/) { return 1; })),
                 from_weights([](double weight) { return std::sqrt(weight); }));
}

// The products of each row with the conjugate of each other. Only the lower triangle is wanted, so
// the host computes strips of rows that end at the diagonal, which saves up to half of the work.
template <class HostBlas, class T, class P>
NDArray<T, DDim, P> lower_products(const char* operation, const NDArray<T, DDim, P>& rows) {
  const int last = rows.rank() - 1;
  const index_t size = rows.shape(-2);
  DDim shape = rows.shape();
  shape[last] = size;
  auto products = allocate_array<T>(operation, shape, rows.place());
  auto columns = rows.transpose(-2, -1);
  if constexpr (ComplexNumber<T>) {
    columns = ndfuse::eval(ndfuse::conj(rows)).transpose(-2, -1);
  }
  index_t height = size;
  if constexpr (std::same_as<P, Cpu>) {
    const bool are_few = size <= few_variables && rows.shape(-1) >= 1024;
    height = are_few ? 1 : round_up(divide_up(size, 8), 96);
  }
  for (index_t top = 0; top < size; top += height) {
    const index_t bottom = smaller(top + height, size);
    write_product<HostBlas>(
        narrow_view(rows, last - 1, top, bottom - top), narrow_view(columns, last, 0, bottom),
        narrow_view(narrow_view(products, last - 1, top, bottom - top), last, 0, bottom));
  }
  return products;
}

template <class HostBlas, class T, class P>
NDArray<T, DDim, P> covariance_matrices(const char* operation,
                                        const NDArray<T, DDim, P>& deviations, double divisor,
                                        bool correlates) {
  const auto products = lower_products<HostBlas>(operation, deviations);
  auto results = allocate_array<T>(operation, products.shape(), products.place());
  if (results.size() != 0) {
    const index_t size = results.shape(-1);
    const index_t run = run_length<P>(size);
    const math::CovarianceMatrix<T> item{lanes_in(products),
                                         lanes_in(results),
                                         size,
                                         run,
                                         static_cast<part_t<T>>(larger(divisor, 0.0)),
                                         correlates};
    Backend<P>::for_each(results.size() / run, 8 * run, item, results.place());
  }
  return results;
}

// The shape type of the result. One vector gives one number, as in NumPy.
template <class X, class... Y>
constexpr auto covariance_dim() {
  if constexpr (X::static_rank == 1) {
    return Dim<2 * sizeof...(Y)>{};
  } else {
    return dim_of<X>{};
  }
}

template <class T, class Wide, class P, class X, class... Y>
auto covariance_result(const NDArray<Wide, DDim, P>& matrices, const X& x, const Y&... /*y*/) {
  const auto result = converted_result<T>(matrices);
  return NDArray<T, decltype(covariance_dim<X, Y...>()), P>(
      x.rank() == 1 && sizeof...(Y) == 0 ? result.reshape(DDim{}) : result);
}

template <class HostBlas, class... Xs>
auto cov_of(const CovOptions& options, const Xs&... operands) {
  using T = real_t<common_t<Xs...>>;
  require_numbers<T>();
  const auto variables =
      variables_of<compute_t<common_real_t<Xs...>>>("cov", options.rowvar, operands...);
  const double ddof = options.ddof.value_or(options.bias ? 0 : 1);
  const auto finish = [&](const auto& deviations, double divisor) {
    return covariance_result<T>(covariance_matrices<HostBlas>("cov", deviations, divisor, false),
                                operands...);
  };
  if (options.fweights.given || options.aweights.given) {
    const ObservationWeights observed(options, variables.shape(-1), ddof);
    return finish(weighted_deviations_of<HostBlas>(variables, observed), observed.divisor);
  }
  return finish(deviations_of(variables), static_cast<double>(variables.shape(-1)) - ddof);
}

template <class HostBlas, class... Xs>
auto corrcoef_of(const CorrcoefOptions& options, const Xs&... operands) {
  using T = real_t<common_t<Xs...>>;
  require_numbers<T>();
  const auto deviations = deviations_of(
      variables_of<compute_t<common_real_t<Xs...>>>("corrcoef", options.rowvar, operands...));
  if (deviations.size() != 0) {
    // Scaled to at most 1, deviations of any size have products that are in range.
    deviations.assign(deviations / (ndfuse::max)(ndfuse::abs(deviations), -1, keepdims));
  }
  return covariance_result<T>(covariance_matrices<HostBlas>("corrcoef", deviations, 1, true),
                              operands...);
}

}  // namespace detail::inline NDFUSE_BUILD

inline namespace NDFUSE_BUILD {

/// The covariance of each pair of variables, for a matrix or for each of a stack of them.
template <Expression X, class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto cov(const X& x, const CovOptions& options = {}) {
  return detail::cov_of<HostBlas>(options, x);
}

/// The variables of `y` follow those of `x`.
template <Expression X, Expression Y, class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto cov(const X& x, const Y& y, const CovOptions& options = {}) {
  return detail::cov_of<HostBlas>(options, x, y);
}

/// Pearson's coefficient for each pair of variables. It lies in [-1, 1], or is NaN if either
/// variable is constant.
template <Expression X, class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto corrcoef(const X& x, const CorrcoefOptions& options = {}) {
  return detail::corrcoef_of<HostBlas>(options, x);
}

template <Expression X, Expression Y, class HostBlas = detail::BlasOfThisFile>
[[nodiscard]] auto corrcoef(const X& x, const Y& y, const CorrcoefOptions& options = {}) {
  return detail::corrcoef_of<HostBlas>(options, x, y);
}

}  // namespace NDFUSE_BUILD
}  // namespace ndfuse
