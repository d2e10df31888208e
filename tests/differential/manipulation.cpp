#include <array>

#include "call.hpp"

namespace {

std::vector<std::array<nd::index_t, 2>> pairs(const nd::DDim& firsts, const nd::DDim& seconds) {
  std::vector<std::array<nd::index_t, 2>> both(firsts.size());
  for (std::size_t index = 0; index < both.size(); ++index) {
    both[index] = {firsts[index], seconds[index]};
  }
  return both;
}

}  // namespace

void differential::add_manipulation() {
  const auto viewed = Types<float>{} + Types<>{};
  const auto copied = Types<float>{} + Types<uint8_t, complex128>{};

  GIVES("reshape", viewed, nd::reshape(x, c.list(1)), nd::ravel(x));
  GIVES("permute_dims", viewed, nd::permute_dims(x, c.list(1)));
  GIVES("broadcast_to", viewed, nd::broadcast_to(x, c.list(1)));
  GIVES("expand_dims", viewed, nd::expand_dims(x, c.integer(1)));
  GIVES("squeeze", viewed, nd::squeeze(x, c.list(1)), nd::squeeze(x));
  GIVES("moveaxis", viewed, nd::moveaxis(x, c.list(1), c.list(2)));
  GIVES("flip", viewed, nd::flip(x, c.list(1)), nd::flip(x));
  GIVES("sliding_window_view", viewed, nd::sliding_window_view(x, c.list(1), c.list(2)));
  ENTRY("unstack", viewed, for (const auto& part : nd::unstack(x, c.integer(1))) { c.give(part); });
  ENTRY("broadcast_arrays", viewed, const auto [a, b] = nd::broadcast_arrays(x, like(x, c, 1));
        c.give(a, b));
  ENTRY("meshgrid", viewed,
        const auto [a, b, d] =
            nd::meshgrid({.matrix_indexing = c.flag(3)}, x, like(x, c, 1), like(x, c, 2));
        c.give(a, b, d));
  GIVES("matrices", copied, nd::tril(x, c.integer(1)), nd::triu(x, c.integer(1)),
        nd::diagonal(x, c.integer(1)), nd::matrix_transpose(x));

  GIVES("concatenate", copied, nd::concatenate({x, like(x, c, 1), x}, c.integer(2)));
  GIVES("stack", copied, nd::stack({x, like(x, c, 1)}, c.integer(2)));
  GIVES("tile", copied, nd::tile(x, c.list(1)));
  GIVES("repeat", copied, nd::repeat(x, c.integer(1), c.integer(2)), nd::repeat(x, c.integer(1)),
        nd::repeat(x, c.array<int32_t>(3), c.integer(2)));
  GIVES("roll", copied, nd::roll(x, c.list(1), c.list(2)), nd::roll(x, c.integer(1)));
  GIVES("pad", copied,
        nd::pad(x, pairs(c.list(1), c.list(2)),
                {.mode = static_cast<nd::PadMode>(c.integer(3)), .value = 7}));

  ENTRY("creation", (Types<float>{} + Types<float16, complex128>{}),
        using T = typename std::decay_t<decltype(x)>::value_type;
        const nd::DDim n = c.list(1);
        c.give(nd::eye<T>(n[0], n[1], n[2], x.place()), nd::linspace<T>(n[2], 3, n[0], x.place()),
               nd::arange<T>(n[2], n[1], 2, x.place()), nd::full_like(x, 3), nd::zeros_like(x),
               nd::ones_like(x)));
  ENTRY("generator", (Types<float>{} + Types<double>{}),
        using T = typename std::decay_t<decltype(x)>::value_type;
        nd::Generator generator(c.integer(1)); c.give(generator.uniform<T>(x.shape(), x.place()));
        c.give(generator.normal<T>(x.shape(), x.place()));
        c.give(generator.integers(x.shape(), -5, c.integer(2), x.place()));
        c.give(generator.permutation(x.size(), x.place())));
}
