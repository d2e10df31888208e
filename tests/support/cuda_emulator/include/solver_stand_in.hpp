// Stands in for the class of ndfuse/backend/cuda/solvers/cusolver.hpp. Each routine copies its
// matrices to the host, calls LAPACK on them, and copies them back.
#pragma once

#include <vector>

#include <ndfuse/backend/cpu/solvers/lapack.hpp>
#include <ndfuse/backend/cuda/algorithms/block.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_solvers {

// Defines a routine whose arguments are those of LAPACK's, for each of `count` matrices.
#define NDFUSE_ON_THE_HOST(name)                                                       \
  template <class... Arguments>                                                        \
  const int* name(const Arguments&... arguments) {                                     \
    return run([](auto& lapack, const auto&... each) { return lapack.name(each...); }, \
               to_host(arguments)...);                                                 \
  }

template <class T>
class Routines {
 public:
  Routines(index_t most_matrices, const Cuda& place)
      : place_(place), statuses_(most_matrices, place) {}

  index_t count = 0;

  NDFUSE_ON_THE_HOST(factor_lu)
  NDFUSE_ON_THE_HOST(solve)
  NDFUSE_ON_THE_HOST(solve_factored)
  NDFUSE_ON_THE_HOST(factor_cholesky)
  NDFUSE_ON_THE_HOST(factor_qr)
  NDFUSE_ON_THE_HOST(form_q)
  NDFUSE_ON_THE_HOST(decompose_hermitian)
  NDFUSE_ON_THE_HOST(decompose_general)
  NDFUSE_ON_THE_HOST(decompose_singular)
  NDFUSE_ON_THE_HOST(multiply)

 private:
  // An argument on the host. Those that are not matrices are the same for every call.
  template <class Option>
  struct Plain {
    Option value;

    [[nodiscard]] Option at(index_t /*matrix*/) const { return value; }
    void copy_back(const Routines& /*routines*/) const {}
  };

  template <class U>
  struct Copied {
    DenseMatrices<U> original;
    std::vector<U> elements;

    DenseMatrices<U> at(index_t matrix) {
      DenseMatrices<U> copy = original;
      copy.data = elements.data();
      return copy.from(matrix);
    }

    void copy_back(const Routines& routines) const {
      routines.copy(original.data, elements.data(), std::ssize(elements));
    }
  };

  struct CopiedFactor : Copied<T> {
    bool is_adjoint;

    DenseFactor<T> at(index_t matrix) { return {Copied<T>::at(matrix), is_adjoint}; }
  };

  template <class Option>
  [[nodiscard]] Plain<Option> to_host(const Option& option) const {
    return {option};
  }

  template <class U>
  [[nodiscard]] Copied<U> to_host(const DenseMatrices<U>& matrices) const {
    std::vector<U> elements(to_size(count * matrices.step));
    copy(elements.data(), matrices.data, std::ssize(elements));
    return {matrices, std::move(elements)};
  }

  [[nodiscard]] CopiedFactor to_host(const DenseFactor<T>& factor) const {
    return {to_host(factor.matrices), factor.is_adjoint};
  }

  template <class U>
  void copy(U* to, const U* from, index_t elements) const {
    cuda_runtime::copy(to, place_, from, place_, elements * size_of<U>);
    cuda_runtime::synchronize_stream(place_);
  }

  template <class Routine, class... Arguments>
  const int* run(Routine routine, Arguments... arguments) {
    ScratchArena arena;
    fortran::Lapack<T> lapack(arena);
    std::vector<int> statuses(to_size(count));
    for (index_t matrix = 0; matrix < count; ++matrix) {
      if constexpr (std::is_void_v<decltype(routine(lapack, arguments.at(matrix)...))>) {
        routine(lapack, arguments.at(matrix)...);
      } else {
        statuses[to_size(matrix)] = routine(lapack, arguments.at(matrix)...);
      }
    }
    (arguments.copy_back(*this), ...);
    copy(statuses_.data(), statuses.data(), count);
    return statuses_.data();
  }

  Cuda place_;
  cuda_algorithms::Scratch<int> statuses_;
};

#undef NDFUSE_ON_THE_HOST

}  // namespace ndfuse::detail::inline NDFUSE_BUILD::cuda_solvers
