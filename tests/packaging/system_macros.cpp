// Each public header compiles after the macros of other libraries, and leaves them as they were.
#include "packaging/system_macros.hpp"

// CMake writes this file. It includes each public header, and tests the macros after each.
#include "public_headers.hpp"

namespace nd = ndfuse;

int main() {
  const nd::NDArray<float> x = {{1, 1}, {3, 3}};
  const Bool is_right = (nd::max)(x) == max(2.0f, 3.0f) && nd::sum(nd::softmax(x)) == 2.0f;
  return is_right == True ? Success : 1;
}
