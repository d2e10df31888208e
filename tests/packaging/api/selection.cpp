// The record of sorting, indexing, joining and the functions that give views.
#include <tuple>
#include <vector>

#include "packaging/api/record.hpp"

namespace record::selection {

using Matrix = Array<float, 2>;
using Vector = Array<float, 1>;
using Positions = Array<index_t, 1>;

GIVES(nd::sort(x, 0), Matrix);
GIVES(nd::sort(x, nd::SortOptions{.axis = 0, .descending = true}), Matrix);
GIVES(nd::topk(x, 2, 0).values, Matrix);
GIVES(nd::argsort(x, 0), Array<index_t, 2>);
GIVES(nd::topk(x, 2).indices, Array<index_t, 2>);
GIVES(nd::topk(v, 2, nd::TopkOptions{.axis = 0, .largest = false}),
      nd::TopkResult<Vector, Positions>);
GIVES(nd::searchsorted(v, v, nd::SearchOptions{.right = true}), Positions);
GIVES(nd::bincount(i, 4), Positions);
GIVES(nd::flatnonzero(x), Positions);
GIVES(nd::unique_all(v).inverse_indices, Positions);
GIVES(nd::unique_all(v).counts, Positions);
GIVES(nd::searchsorted(v, 1), index_t);
GIVES(nd::bincount(i, v), Array<double, 1>);
GIVES(nd::unique_values(x), Vector);
GIVES(nd::unique_counts(v), nd::UniqueCountsResult<Vector, Positions>);
GIVES(nd::unique_inverse(v), nd::UniqueInverseResult<Vector, Positions>);
GIVES(nd::unique_all(v), nd::UniqueAllResult<Vector, Positions, Positions>);

GIVES(nd::take(x, i, 0), Matrix);
GIVES(nd::take_along_axis(x, n, 0), Matrix);
GIVES(nd::take(x, i), Vector);
GIVES(nd::index(x, {i, i}), Array<float, any_rank>);
GIVES(nd::masked_select(x, mask), Array<float, any_rank>);
GIVES(nd::nonzero(x), std::vector<Positions>);
GIVES(nd::put(x, i, v, 0), void);
GIVES(nd::index_add(x, i, 1, 0), void);
GIVES(nd::put_along_axis(x, n, x), void);
GIVES(nd::scatter_add(x, n, x, 0), void);
GIVES(nd::index_put(x, {i, i}, 0), void);
GIVES(nd::masked_put(x, mask, 0), void);

GIVES(nd::concatenate({x, x}, 1), Matrix);
GIVES(nd::concat(std::tuple(x, x)), Matrix);
GIVES(nd::stack({v, v}), Matrix);
GIVES(nd::repeat(x, 2, 0), Matrix);
GIVES(nd::repeat(x, i, 0), Matrix);
GIVES(nd::roll(x, 1), Matrix);
GIVES(nd::roll(x, {1, 2}, {0, 1}), Matrix);
GIVES(nd::pad(x, 1, nd::PadOptions<float>{.mode = nd::PadMode::constant, .value = 1}), Matrix);
GIVES(nd::pad(x, {1, 2}, {.mode = nd::PadMode::edge}), Matrix);
GIVES(nd::pad(x, {{0, 0}, {1, 2}}, {.mode = nd::PadMode::reflect}), Matrix);
GIVES(nd::repeat(x, 2), Vector);
GIVES(nd::tile(x, {2, 1}), Array<float, any_rank>);

GIVES(nd::reshape(v, {2, -1}), Matrix);
GIVES(nd::permute_dims(x, {1, 0}), Matrix);
GIVES(nd::expand_dims(v, 0), Matrix);
GIVES(nd::matrix_transpose(x), Matrix);
GIVES(nd::moveaxis(x, 0, 1), Matrix);
GIVES(nd::flip(x), Matrix);
GIVES(nd::flip(x, {0}), Matrix);
GIVES(nd::ravel(x), Vector);
GIVES(nd::squeeze(x, 0), Vector);
GIVES(nd::diagonal(x, 1), Vector);
GIVES(nd::broadcast_to(v, {2, 2}), Array<const float, 2>);
GIVES(nd::sliding_window_view(x, 2), Array<const float, any_rank>);
GIVES(nd::sliding_window_view(x, {2}, {0}), Array<const float, any_rank>);
GIVES(nd::unstack(x, 1), std::vector<Vector>);
GIVES(nd::broadcast_arrays(x, v), std::tuple<Array<const float, 2>, Array<const float, 2>>);
GIVES(nd::meshgrid(v, v), std::tuple<Array<const float, 2>, Array<const float, 2>>);
GIVES(nd::meshgrid(nd::MeshgridOptions{.matrix_indexing = true}, v, v),
      std::tuple<Array<const float, 2>, Array<const float, 2>>);

}  // namespace record::selection
