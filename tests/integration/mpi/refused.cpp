// Calls that do not take a Sharded. The first error on each line must match its comment.
#if defined(MISTAKE)
#include <iostream>
#include <vector>

// These come before mpi.hpp, which must then add to their overloads.
#include <ndfuse/einsum.hpp>
#include <ndfuse/linalg.hpp>
#include <ndfuse/nn.hpp>
#if __has_include(<fftw3.h>)
#include <ndfuse/fft.hpp>
#endif

#include <ndfuse/mpi.hpp>

namespace nd = ndfuse;

#define GUESS(...) static_cast<void>(__VA_ARGS__)

void refused(const nd::mpi::Sharded<float>& s, const nd::NDArray<float>& x) {
  GUESS(nd::sort(s));                                 // sort does not take a Sharded
  GUESS(nd::sort(s, {.axis = 0}));                    // sort does not take a Sharded
  GUESS(nd::cumulative_sum(s + 1, 0));                // cumulative_sum does not take a Sharded
  GUESS(nd::reshape(s, {2, 3}));                      // reshape does not take a Sharded
  GUESS(nd::pad(s, {{0, 0}, {1, 2}}, {.value = 1}));  // pad does not take a Sharded
  GUESS(nd::unique_values(s));                        // unique_values does not take a Sharded
  GUESS(nd::one_hot<float>(s, 3));                    // one_hot does not take a Sharded
  GUESS(nd::concatenate({s, x}, 1));                  // concatenate does not take a Sharded
  GUESS(nd::stack(std::vector{s, s}));                // stack does not take a Sharded
  GUESS(nd::split<2>(s));                             // split does not take a Sharded
  GUESS(nd::eval(s, s));                              // eval does not take a Sharded with further
  GUESS(nd::layer_norm(x, s));                        // of a plain array does not take a Sharded
  GUESS(nd::matmul<double>(s, x));                    // for its sums does not take a Sharded
  GUESS(nd::matmul(s, x, x));                         // into an array does not take a Sharded
  GUESS(nd::matmul(s.local(), s.transpose()));        // split along its columns
  GUESS(s.slice(0));                                  // each_shard
  GUESS(s.reshape({2, 3}));                           // each_shard
  GUESS(s(0, 0));                                     // s.local
  GUESS(std::cout << s);                              // gather

  GUESS(nd::linear(s, x, x));                                      // linear does not take a Sharded
  GUESS(nd::conv2d(s, x, {.stride = {1, 2}, .padding = "same"}));  // conv2d does not take
  GUESS(nd::scaled_dot_product_attention(x, x, s, {.is_causal = true}));  // does not take
  GUESS(nd::einsum("ij,jk", x, s));                     // einsum does not take a Sharded
  GUESS(nd::linalg::solve(x, s));                       // solve does not take a Sharded
  GUESS(nd::linalg::svd(s, {.full_matrices = false}));  // svd does not take a Sharded
  GUESS(nd::linalg::outer(s, s));                       // outer does not take a Sharded
  GUESS(nd::fft::rfft(s, {.axis = 1, .n = 8}));         // rfft does not take a Sharded
  GUESS(nd::interp(x, s, x));                           // interp does not take a Sharded
  GUESS(nd::trapezoid(s, {.dx = 2, .axis = 0}));        // trapezoid does not take a Sharded
  GUESS(nd::cov(s, {.rowvar = false, .ddof = 1}));      // cov does not take a Sharded
  GUESS(nd::histogram(s, s));                           // for its bins
}
#endif
