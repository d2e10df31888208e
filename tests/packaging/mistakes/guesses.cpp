// Spellings of NumPy's and PyTorch's that ndfuse refuses. The first error on each GUESS line must
// match its comment. The second argument is the remedy, which must compile.
#include <vector>

#include <ndfuse/ndfuse.hpp>

namespace nd = ndfuse;

#if defined(MISTAKE)
#define GUESS(mistake, remedy) static_cast<void> mistake
#else
#define GUESS(mistake, remedy) static_cast<void> remedy
#endif

// clang-format off
void guesses(const nd::NDArray<float>& a, const nd::NDArray<bool>& m, nd::Generator& g) {
  GUESS((m && m), (m & m));  // combined by &
  GUESS((a > 0 || true), ((a > 0) | true));  // nd::logical_or
  GUESS((a.T), (a.transpose()));  // a.transpose
  GUESS((a.sum({0, 1})), (nd::sum(a, {0, 1})));  // nd::sum
  GUESS(((a + a).mean()), (nd::mean(a + a)));  // nd::mean
  GUESS(((a + a).clone()), (nd::eval(a + a)));  // nd::eval
  GUESS((a.astype<float>()), (nd::astype<float>(a)));  // nd::astype
  GUESS((a.size(0)), (a.shape(0)));  // a.shape
  GUESS((a(nd::all, 0)), (a.slice(nd::all, 0)));  // a.slice
  GUESS((a.slice(m)), (a.slice(0)));  // nd::masked_select
  GUESS((a.view({2, 3})), (a.reshape({2, 3})));  // a.reshape
  GUESS((a.view(2, 3)), (a.reshape({2, 3})));  // a.reshape
  GUESS((a.permute(1, 0)), (a.permute({1, 0})));  // a.permute
  GUESS((a.transpose({1, 0})), (a.permute({1, 0})));  // a.permute
  GUESS((a.transpose(2, 0, 1)), (a.permute({2, 0, 1})));  // a.permute
  GUESS((nd::array<float>({{1, 2}, {3, 4}})), (nd::NDArray<float>{{1, 2}, {3, 4}}));  // nd::NDArray
  GUESS((nd::zeros<float>(2, 3)), (nd::zeros<float>({2, 3})));  // in braces
  GUESS((nd::cat({a, a}, 1)), (nd::concatenate({a, a}, 1)));  // nd::concatenate
  GUESS((nd::hstack(a, a)), (nd::hstack({a, a})));  // in braces
  GUESS((nd::std(a)), (nd::stddev(a)));  // nd::stddev
  GUESS((nd::where(m)), (nd::argwhere(m)));  // nd::argwhere
  GUESS((nd::sum(a, {.dim = 1})), (nd::sum(a, {.axis = 1})));  // .axis = 1
  GUESS((nd::norm(a, 1)), (nd::norm(a, {.p = 1})));  // name the option
  GUESS((nd::round(a, 2)), (nd::round(a * 100) / 100));  // nd::round
  GUESS((nd::pad(a, 1, "wrap")), (nd::pad(a, 1)));  // nd::PadMode
  GUESS((nd::inverse(a)), (a));  // nd::linalg::inv
  GUESS((a.slice({1, 3})), (a.slice(nd::range(1, 3))));  // nd::range
  GUESS((a[nd::range(3)]), (a.slice(nd::range(3))));  // a.slice
  GUESS((g.random({2})), (g.uniform<float>({2})));  // generator.uniform
  GUESS((g.choice(std::vector{1, 2}, 1)), (g.choice(nd::wrap(std::vector{1, 2}), 1)));  // nd::wrap
  GUESS((g.normal({2, 3})), (g.normal<float>({2, 3})));  // name the element type
  GUESS((g.integers(0, 6, {3})), (g.integers({3}, 0, 6)));  // the shape comes first
}
// clang-format on

// The refused names give way to a user's own.
namespace own {

inline int power(const nd::NDArray<const float>& /*base*/, double /*exponent*/) { return 0; }

inline int calls(const nd::NDArray<float>& a) {
  const int by_lookup = power(a, 2);
  using nd::power;
  using own::power;
  return by_lookup + power(a, 2);
}

}  // namespace own
