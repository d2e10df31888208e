// The built-in kernel of matmul, at sizes that the emulator would take too long over.
#include "support/host_products.hpp"

TEST_CASE("matmul is right across tiles, blocks and threads") {
  test::Random random(76);
  test::check_large_products(random);
  test::check_complex_products<float>(random);
}
