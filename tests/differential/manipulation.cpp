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

template <class... Lists>
void give_all(const differential::Call& call, const Lists&... lists) {
  const auto give_list = [&](const auto& list) {
    for (const auto& part : list) {
      call.give(part);
    }
  };
  (give_list(lists), ...);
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
  GIVES("stacks", viewed, nd::hstack({x, like(x, c, 1)}), nd::vstack({x, like(x, c, 1)}),
        nd::column_stack({x, like(x, c, 1)}), nd::dstack({x, like(x, c, 1)}));
  GIVES("mixed_parts", viewed, nd::concatenate({c.array<uint8_t>(1), x + x, x}, c.integer(2)));
  ENTRY("split", viewed, const nd::index_t axis = c.integer(3);
        give_all(c, nd::split(x, c.list(1), axis), nd::array_split(x, c.integer(2), axis),
                 nd::vsplit(x, c.list(1)), nd::hsplit(x, c.list(1)), nd::dsplit(x, x.shape(2)),
                 nd::rows(x)));
  GIVES("transpose", viewed, nd::transpose(x), nd::transpose(x, c.list(1)),
        nd::transpose(x, c.integer(2), c.integer(3)), nd::flatten(x),
        nd::flatten(x, c.integer(2), c.integer(3)));
  GIVES("diag", copied, nd::diag(x, c.integer(1)));
  GIVES("nan_to_num", (Types<float>{} + Types<float16, complex64>{}), nd::nan_to_num(x),
        nd::nan_to_num(x, {.nan = 1, .posinf = 2, .neginf = 3}));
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
               nd::ones_like(x), nd::linspace<T>(n[2], 3, n[0], {.endpoint = false}, x.place())));
  ENTRY("generator", (Types<float>{} + Types<double>{}),
        using T = typename std::decay_t<decltype(x)>::value_type;
        nd::Generator generator(c.integer(1)); c.give(generator.uniform<T>(x.shape(), x.place()));
        c.give(generator.normal<T>(x.shape(), x.place()));
        c.give(generator.integers(x.shape(), -5, c.integer(2), x.place()));
        c.give(generator.permutation(x.size(), x.place())));
  ENTRY("sampling", viewed, nd::Generator generator(c.integer(1));
        const nd::index_t size = c.integer(3);
        c.give(generator.choice(c.integer(2), size, {}, x.place()));
        c.give(generator.choice(c.integer(2), size, {.replace = false}, x.place()));
        const auto p = c.array<double>(5); const nd::index_t axis = c.integer(4);
        c.give(generator.choice(x, size, {.p = p, .axis = axis}));
        c.give(generator.choice(x, c.integer(6), {.replace = false, .p = p, .axis = axis}));
        c.give(generator.permutation(x, axis)); generator.shuffle(x, axis); c.give(x));
}
