// A long formula needs little more stack than a short one.
#if defined(__linux__)
#include <algorithm>
#include <cstddef>
#include <utility>

#include <pthread.h>

#include "support/arrays.hpp"

namespace long_formulas {

using Floats = nd::NDArray<float>;

// Halving keeps the compiler's recursion short. The tree is as deep as it has terms.
template <int Terms, class Sum>
auto add_terms(Sum&& sum, const Floats& x) {
  if constexpr (Terms == 1) {
    return std::forward<Sum>(sum) + x;
  } else {
    return add_terms<Terms - Terms / 2>(add_terms<Terms / 2>(std::forward<Sum>(sum), x), x);
  }
}

TEST_CASE("a formula of 200 terms runs on a stack of 128 KiB") {
#if !defined(__OPTIMIZE__)
  SKIP("an unoptimised kernel has a frame for each term");
#endif
  if (nd::detail::address_sanitizer_is_on) {
    SKIP("AddressSanitizer pads every frame");
  }
  static bool is_right = false;
  const auto run = [](void* /*argument*/) -> void* {
    is_right = true;
    for (const nd::index_t columns : {4, 3000}) {
      const Floats x = nd::ones<float>({3, columns});
      const auto sum = add_terms<199>(x, x);
      is_right = is_right && std::ranges::count(nd::eval(sum), 200.0F) == x.size() &&
                 sum.slice(1, 1).item() == 200;
    }
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_t thread{};
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, std::size_t{128} * 1024);
  REQUIRE(pthread_create(&thread, &attributes, run, nullptr) == 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  CHECK(is_right);
}

}  // namespace long_formulas
#endif
