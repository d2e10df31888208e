// Two sides of beside_numpy.py: each solver through ndfuse, and as direct calls of LAPACK.
//
// A direct call has every advantage. Its matrices are column-major already, its memory and
// workspace are made beforehand, and it checks nothing. It only copies its input, which LAPACK
// overwrites.
#include <algorithm>
#include <cmath>
#include <functional>
#include <string_view>
#include <vector>

#include <cblas.h>
#include <lapacke.h>

#include <ndfuse/linalg.hpp>

namespace nd = ndfuse;
namespace la = nd::linalg;

// A stack of matrices, and a vector for each. beside_numpy.py has the same layout.
struct Problem {
  const char* name;
  const double* a;
  const double* a_by_columns;
  const double* b;
  int count;
  int rows;
  int columns;
};

namespace {

using Array = nd::NDArray<double>;

// A job returns one number of its last result, to compare with NumPy's.
using Job = std::function<double()>;

double last(const Array& result) { return result.data()[result.size() - 1]; }

Job ndfuse_job(const Problem& p) {
  const bool is_one = p.count == 1;
  const auto a =
      nd::wrap(p.a, is_one ? nd::DDim(p.rows, p.columns) : nd::DDim(p.count, p.rows, p.columns));
  const auto b = nd::wrap(p.b, is_one ? nd::DDim(p.rows) : nd::DDim(p.count, p.rows, 1));
  const std::pair<std::string_view, Job> jobs[] = {
      {"solve", [=] { return last(la::solve(a, b)); }},
      {"inv", [=] { return last(la::inv(a)); }},
      {"slogdet", [=] { return last(la::slogdet(a).logabsdet); }},
      {"cholesky", [=] { return last(la::cholesky(a)); }},
      {"qr", [=] { return last(la::qr(a).r); }},
      {"eigh", [=] { return last(la::eigh(a).eigenvalues); }},
      {"eig", [=] { return la::eig(a).eigenvalues.data()[0].real(); }},
      {"svd", [=] { return last(la::svd(a, {.full_matrices = false}).s); }},
      {"lstsq", [=] { return last(la::lstsq(a, b).solution); }},
      {"pinv", [=] { return last(la::pinv(a)); }}};
  return std::ranges::find(jobs, p.name, &std::pair<std::string_view, Job>::first)->second;
}

class DirectCalls {
 public:
  explicit DirectCalls(const Problem& problem)
      : problem_(problem), m_(problem.rows), n_(problem.columns) {}

  double operator()() {
    double result = 0;
    for (std::size_t matrix = 0; matrix < static_cast<std::size_t>(problem_.count); ++matrix) {
      std::copy_n(problem_.a_by_columns + matrix * a_.size(), a_.size(), a_.data());
      result = (this->*routine_)(problem_.b + matrix * b_.size());
    }
    return result;
  }

 private:
  using Routine = double (DirectCalls::*)(const double* b);

  static Routine named(std::string_view name) {
    const std::pair<std::string_view, Routine> routines[] = {
        {"solve", &DirectCalls::solve},     {"inv", &DirectCalls::inv},
        {"slogdet", &DirectCalls::slogdet}, {"cholesky", &DirectCalls::cholesky},
        {"qr", &DirectCalls::qr},           {"eigh", &DirectCalls::eigh},
        {"eig", &DirectCalls::eig},         {"svd", &DirectCalls::svd},
        {"lstsq", &DirectCalls::lstsq},     {"pinv", &DirectCalls::pinv}};
    return std::ranges::find(routines, name, &std::pair<std::string_view, Routine>::first)->second;
  }

  double solve(const double* b) {
    std::copy_n(b, m_, b_.data());
    LAPACK_dgesv(&n_, &one_, a_.data(), &n_, integers_.data(), b_.data(), &n_, &status_);
    return b_.back();
  }

  double inv(const double* /*b*/) {
    LAPACK_dgetrf(&n_, &n_, a_.data(), &n_, integers_.data(), &status_);
    LAPACK_dgetri(&n_, a_.data(), &n_, integers_.data(), work_.data(), &work_size_, &status_);
    return a_.back();
  }

  double slogdet(const double* /*b*/) {
    LAPACK_dgetrf(&n_, &n_, a_.data(), &n_, integers_.data(), &status_);
    double sum = 0;
    for (std::size_t index = 0; index < a_.size(); index += b_.size() + 1) {
      sum += std::log(std::abs(a_[index]));
    }
    return sum;
  }

  double cholesky(const double* /*b*/) {
    LAPACK_dpotrf("L", &n_, a_.data(), &n_, &status_);
    return a_.back();
  }

  double qr(const double* /*b*/) {
    LAPACK_dgeqrf(&m_, &n_, a_.data(), &m_, values_.data(), work_.data(), &work_size_, &status_);
    const double corner = a_[a_.size() - static_cast<std::size_t>(m_ - n_) - 1];
    LAPACK_dorgqr(&m_, &n_, &n_, a_.data(), &m_, values_.data(), work_.data(), &work_size_,
                  &status_);
    return corner;
  }

  double eigh(const double* /*b*/) {
    const auto integers = static_cast<int>(integers_.size());
    LAPACK_dsyevd("V", "L", &n_, a_.data(), &n_, values_.data(), work_.data(), &work_size_,
                  integers_.data(), &integers, &status_);
    return values_.back();
  }

  double eig(const double* /*b*/) {
    LAPACK_dgeev("N", "V", &n_, a_.data(), &n_, values_.data(), b_.data(), u_.data(), &n_,
                 vt_.data(), &n_, work_.data(), &work_size_, &status_);
    return values_[0];
  }

  double svd(const double* /*b*/) {
    LAPACK_dgesdd("S", &m_, &n_, a_.data(), &m_, values_.data(), u_.data(), &m_, vt_.data(), &n_,
                  work_.data(), &work_size_, integers_.data(), &status_);
    return values_.back();
  }

  double lstsq(const double* b) {
    const double cutoff = -1;
    int rank = 0;
    std::copy_n(b, m_, b_.data());
    LAPACK_dgelsd(&m_, &n_, &one_, a_.data(), &m_, b_.data(), &m_, values_.data(), &cutoff, &rank,
                  work_.data(), &work_size_, integers_.data(), &status_);
    return b_[values_.size() - 1];
  }

  double pinv(const double* b) {
    svd(b);
    for (std::size_t column = 0; column < vt_.size(); column += values_.size()) {
      for (std::size_t row = 0; row < values_.size(); ++row) {
        vt_[column + row] /= values_[row];
      }
    }
    cblas_dgemm(CblasColMajor, CblasTrans, CblasTrans, n_, m_, n_, 1, vt_.data(), n_, u_.data(), m_,
                0, a_.data(), n_);
    return a_.back();
  }

  static std::vector<double> doubles(int count) {
    return std::vector<double>(static_cast<std::size_t>(count));
  }

  Problem problem_;
  Routine routine_ = named(problem_.name);
  int m_;
  int n_;
  int one_ = 1;
  int status_ = 0;
  int work_size_ = 5 * n_ * n_ + 300 * (m_ + n_) + 5000;  // More than any of them asks for.
  std::vector<double> a_ = doubles(m_ * n_);
  std::vector<double> b_ = doubles(m_);
  std::vector<double> u_ = doubles(m_ * n_);
  std::vector<double> vt_ = doubles(n_ * n_);
  std::vector<double> values_ = doubles(n_);
  std::vector<double> work_ = doubles(work_size_);
  std::vector<int> integers_ = std::vector<int>(64 * values_.size());
};

std::vector<Job>& prepared_jobs() {
  static std::vector<Job> jobs;
  return jobs;
}

}  // namespace

// Makes job 0, which is ndfuse's, and job 1, which is the direct one.
extern "C" void prepare(const Problem* problem) {
  prepared_jobs() = {ndfuse_job(*problem), DirectCalls(*problem)};
}

extern "C" double run(int job, int repeats) {
  const Job& chosen = prepared_jobs().at(static_cast<std::size_t>(job));
  double result = 0;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    result = chosen();
  }
  return result;
}
