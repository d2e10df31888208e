// Arrays, formulas and errors pass between a variant and its caller. This file is both: it is
// dispatched, and is also compiled once in the ordinary way.
#include <cstdio>
#include <string>

#include <ndfuse/ndfuse.hpp>

#include "expect.hpp"

namespace nd = ndfuse;
using Array = nd::NDArray<float>;

const char* variant();
int lanes();
Array added(const Array& x, const Array& y);
void double_in_place(const Array& x);

#if defined(NDFUSE_INSTRUCTION_SET)

const char* variant() { return NDFUSE_INSTRUCTION_SET; }
int lanes() { return xsimd::batch<float>::size; }
Array added(const Array& x, const Array& y) { return x + y; }
void double_in_place(const Array& x) { x.assign(x + x); }

#else

namespace {

template <class Error, class Function>
bool throws(const Function& function) {
  try {
    function();
  } catch (const Error&) {
    return true;
  }
  return false;
}

}  // namespace

int main(int /*count*/, char** arguments) {
  const std::string wanted = arguments[1];
  expect(variant() == wanted, "the chosen variant runs");
  expect(wanted != "avx2" || lanes() == 8, "AVX2 has 8 lanes");
  expect(wanted != "avx512" || lanes() == 16, "AVX-512 has 16 lanes");

  // The second size is enough for threads.
  for (const nd::index_t size : {37, 300'000}) {
    const Array x = nd::empty<float>({size});
    for (nd::index_t index = 0; index < size; ++index) {
      x.data()[index] = static_cast<float>(index);
    }
    const Array theirs = added(x, x);
    const Array ours = x + theirs;
    for (nd::index_t index = 0; index < size; ++index) {
      expect(ours.data()[index] == static_cast<float>(3 * index), "both sides can add");
    }

    expect(throws<nd::ShapeError>([&] { added(x, nd::empty<float>({2})); }), "errors arrive");
    const auto formula = x + x;
    double_in_place(x);
    expect(throws<nd::Error>([&] { const Array stale = formula; }),
           "a variant's write makes the caller's formula stale");
  }
  std::puts(variant());
}

#endif
