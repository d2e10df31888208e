// The positions that put elements in order.
#pragma once

#include <ndfuse/array/eval.hpp>
#include <ndfuse/math/ordering.hpp>
#include <ndfuse/ops/views.hpp>

namespace ndfuse::detail::inline NDFUSE_BUILD {

template <class X>
auto order_keys(const char* operation, const X& x, bool descending = false) {
  using T = value_of<X>;
  return apply_call<T>(operation, math::OrderKey<T>::sorting(descending), x);
}

// The keys in a new contiguous array, with `axis` moved to the end.
template <class X>
auto key_rows(const char* operation, const X& x, int axis, bool descending) {
  const Layout moved_layout = moved({x.shape(), x.shape()}, DDim(axis), DDim(-1));
  auto keys = allocate_array<math::key_t<value_of<X>>>(operation, moved_layout.shape, x.place());
  ndfuse::moveaxis(keys, -1, axis).assign(order_keys(operation, x, descending));
  return keys;
}

// Stable. The result lies in memory with `axis` last.
template <class T, class P>
NDArray<index_t, DDim, P> sorting_order(const Readable<T, P>& x, int axis, bool descending) {
  const auto keys = key_rows("sort", x, axis, descending);
  const auto order = allocate_array<index_t>("sort", keys.shape(), x.place());
  if (x.size() != 0) {
    const index_t length = x.shape(axis);
    Backend<P>::sort_rows(keys.data(), order.data(), x.size() / length, length, x.place());
  }
  return ndfuse::moveaxis(order, -1, axis);
}

// The positions of the k smallest keys of each row, for k from 1 to the length of a row.
template <class Key, class P>
NDArray<index_t, DDim, P> smallest_keys(NDArray<Key, DDim, P> keys, index_t k) {
  // A device has threads for short chunks.
  const index_t chunk_size = larger<index_t>(std::same_as<P, Cpu> ? 1 << 16 : 64, 8 * k);
  NDArray<index_t, DDim, P> best;
  do {
    DDim shape = keys.shape();
    const index_t length = shape.at(-1);
    const index_t chunks = larger<index_t>(length / chunk_size, 1);
    shape[shape.rank() - 1] = chunks * k;
    const auto next_keys = allocate_array<Key>("topk", shape, keys.place());
    const auto next = allocate_array<index_t>("topk", shape, keys.place());
    const math::SelectSmallest<Key> select{
        keys.data(), best.data(), next_keys.data(), next.data(), length, chunks, k};
    Backend<P>::for_each(next.size() / k, 4 * length / chunks, select, keys.place());
    keys = next_keys;
    best = next;
  } while (keys.shape(-1) > k);
  return best;
}

// The first k of sorting_order.
template <class T, class P>
NDArray<index_t, DDim, P> leading_order(const Readable<T, P>& x, int axis, bool descending,
                                        index_t k) {
  // One thread keeps each heap, and on a device a large one takes longer than a sort.
  if (k == 0 || (std::same_as<P, Cuda> && k > 1024)) {
    return narrow_view(
        sorting_order(narrow_view(x, axis, 0, k == 0 ? 0 : x.shape(axis)), axis, descending), axis,
        0, k);
  }
  return ndfuse::moveaxis(smallest_keys(key_rows("topk", x, axis, descending), k), -1, axis);
}

}  // namespace ndfuse::detail::inline NDFUSE_BUILD
