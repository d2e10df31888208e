// A library of its own, because xtensor needs an older xsimd than ndfuse does.
#include <xtensor/containers/xarray.hpp>
#include <xtensor/core/xmath.hpp>
#include <xtensor/core/xnoalias.hpp>

#include "xtensor.hpp"

float bench::add_in_xtensor(int times) {
  const xt::xarray<float> p = xt::ones<float>({4, 4});
  const xt::xarray<float> q = p;  // NOLINT(performance-unnecessary-copy-initialization)
  xt::xarray<float> s = p;
  for (int turn = 0; turn < times; ++turn) {
    xt::noalias(s) = p + q;
    __asm__ volatile("" : : "r"(&p), "r"(&q), "r"(&s) : "memory");
  }
  return xt::sum<float>(s)();
}
