#include "call.hpp"

void differential::add_normalization() {
  const auto floats = Types<float>{} + Types<double, bfloat16>{};
  const auto single = Types<float>{} + Types<float16>{};

  GIVES("normalize", single, nd::normalize(x, {.axis = c.integer(1), .p = c.real(2)}));
  GIVES("norm", (Types<float>{} + Types<double, complex64>{}),
        nd::norm(x, {.axis = c.integer(1), .p = c.real(2)}), nd::norm(x));
  GIVES("softmax", single, nd::softmax(x, c.integer(1)));
  GIVES("log_softmax", floats, nd::log_softmax(x, c.integer(1)));
  GIVES("cosine_similarity", single,
        nd::cosine_similarity(x, like(x, c, 1), {.axis = c.integer(2)}));
  GIVES("layer_norm", single, nd::layer_norm(x, like(x, c, 1), like(x, c, 2)));
  GIVES("rms_norm", floats, nd::rms_norm(x, like(x, c, 1)));
  GIVES("group_norm", single, nd::group_norm(x, c.integer(3), like(x, c, 1), like(x, c, 2)));
  GIVES("instance_norm", single, nd::instance_norm(x, like(x, c, 1), like(x, c, 2)));
  GIVES("batch_norm", single,
        nd::batch_norm(x, like(x, c, 3), like(x, c, 4), like(x, c, 1), like(x, c, 2)));
}
