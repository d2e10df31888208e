// ndfuse compiles after the lower-case macros of <windows.h> and of Qt.

// libstdc++ removes min and max the first time it is included, which would leave nothing to test.
#include <cstddef>

// NOLINTBEGIN(readability-identifier-naming)
#define min(a, b) (((a) < (b)) ? (a) : (b))
#define max(a, b) (((a) > (b)) ? (a) : (b))
#define near
#define far
#define small char
#define interface struct
#define signals public
#define slots
#define emit
// NOLINTEND(readability-identifier-naming)

#include <ndfuse/csv.hpp>
#include <ndfuse/dlpack.hpp>
#include <ndfuse/mdspan.hpp>
#include <ndfuse/ndfuse.hpp>
#include <ndfuse/npz.hpp>
#include <ndfuse/safetensors.hpp>

#if !defined(min) || !defined(max)
#error "ndfuse must leave the user's macros as it found them"
#endif

namespace nd = ndfuse;

int main() {
  const nd::NDArray<float> x = {{1, 1}, {3, 3}};
  const bool is_right = (nd::max)(x) == max(2.0f, 3.0f) && nd::sum(nd::softmax(x)) == 2.0f;
  return is_right ? 0 : 1;
}
