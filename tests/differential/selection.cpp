#include "call.hpp"

void differential::add_selection() {
  const auto ordered = Types<float, int64_t>{} + Types<double, float16, int8_t, uint32_t, bool>{};
  const auto moved = Types<float>{} + Types<uint8_t, complex128>{};
  const auto added = Types<float>{} + Types<float16, int8_t, complex64>{};

  ENTRY("sort", ordered,
        const nd::SortOptions options{.axis = c.integer(1), .descending = c.flag(2)};
        c.give(nd::sort(x, options), nd::argsort(x, options)));
  ENTRY("topk", ordered,
        const auto [values, indices] =
            nd::topk(x, c.integer(3), {.axis = c.integer(1), .largest = c.flag(2)});
        c.give(values, indices));
  GIVES("searchsorted", ordered, nd::searchsorted(x, like(x, c, 1), {.right = c.flag(2)}));
  ENTRY("unique", (Types<float>{} + Types<int8_t, complex64>{}), const auto all = nd::unique_all(x);
        c.give(all.values, all.indices, all.inverse_indices, all.counts, nd::unique_values(x),
               nd::unique_counts(x).counts, nd::unique_inverse(x).inverse_indices));
  ENTRY(
      "nonzero", (Types<bool>{} + Types<float>{}), c.give(nd::flatnonzero(x));
      for (const auto& indices : nd::nonzero(x)) { c.give(indices); });

  GIVES("argwhere", (Types<bool>{} + Types<float>{}), nd::argwhere(x));
  GIVES("one_hot", (Types<int64_t>{} + Types<uint8_t>{}), nd::one_hot(x, c.integer(1)),
        nd::one_hot<float16>(x, c.integer(1)));
  GIVES("listed_indices", Types<float>{}, nd::take(x, c.list(1), -1), nd::take(x, c.integer(1), -1),
        nd::take(x, c.list(1)), nd::index(x.transpose(), {c.list(1), 0}));

  GIVES("take", moved, nd::take(x, c.array<int32_t>(1), c.integer(2)),
        nd::take(x, c.array<int32_t>(1)));
  GIVES("take_along_axis", moved, nd::take_along_axis(x, c.array<int64_t>(1), c.integer(2)));
  GIVES("index", moved, nd::index(x, {c.array<int64_t>(1), c.array<int64_t>(2)}));
  GIVES("masked_select", moved, nd::masked_select(x, c.array<bool>(1)));

  ENTRY("put", moved, nd::put(x, c.array<int32_t>(1), like(x, c, 3), c.integer(2)); c.give(x));
  ENTRY("index_add", added, nd::index_add(x, c.array<int32_t>(1), like(x, c, 3), c.integer(2));
        c.give(x));
  ENTRY("put_along_axis", moved,
        nd::put_along_axis(x, c.array<int64_t>(1), like(x, c, 3), c.integer(2));
        c.give(x));
  ENTRY("scatter_add", added, nd::scatter_add(x, c.array<int64_t>(1), like(x, c, 3), c.integer(2));
        c.give(x));
  ENTRY("index_put", moved,
        nd::index_put(x, {c.array<int64_t>(1), c.array<int64_t>(2)}, like(x, c, 3));
        c.give(x));
  ENTRY("masked_put", moved, nd::masked_put(x, c.array<bool>(1), like(x, c, 2)); c.give(x));
  GIVES("bincount", (Types<int32_t>{} + Types<uint8_t, uint64_t>{}), nd::bincount(x, c.integer(2)),
        nd::bincount(x, c.array<float>(1)));
}
