import numpy as np
import torch
from inputs import Case, case


def stable_order(x, axis, descending):
    """By PyTorch, which has a stable descending sort but not every unsigned type."""
    wide = torch.from_numpy(x.astype(np.float64 if x.dtype.kind == "f" else np.int64))
    return torch.argsort(wide, dim=axis, descending=bool(descending), stable=True).numpy()


@case("sort", "topk")
def sort(name, source):
    x = source.varied(source.shape(1))
    axis, descending = source.axis(x), source.flag()
    k = x.shape[axis]
    if name == "topk":
        k = source.between(0, min(k, 9) if source.flag() else k)
    order = stable_order(x, axis, descending).take(np.arange(k), axis)
    expected = [np.take_along_axis(x, order, axis), order]
    return Case((x, axis, descending, k), expected, signed_zeros=True)


@case("searchsorted")
def searchsorted(_, source):
    ordered = np.sort(source.varied(source.shape(1, most_rank=1)))
    values, right = source.varied(source.shape()), source.flag()
    expected = np.searchsorted(ordered, values, "right" if right else "left")
    return Case((ordered, values, right), expected)


@case("unique")
def unique(_, source):
    x = source.varied(source.shape())
    values, indices, inverse, counts = np.unique_all(x)
    return Case((x,), [values, indices, inverse, counts, values, counts, inverse])


@case("nonzero")
def nonzero(_, source):
    x = source.varied(source.shape(1))
    x[source.mask(x.shape, source.rng.choice([0, 0.5, 0.999]))] = 0
    return Case((x,), [np.flatnonzero(x), *np.nonzero(x)])


def written(x, where, values, adds):
    wide = x.astype(np.float32 if x.dtype == np.float16 else x.dtype)
    if adds:
        # NumPy 2.5 reads out of bounds when it broadcasts the values itself.
        np.add.at(wide, where, np.broadcast_to(values, np.shape(wide[where])).copy())
    else:
        wide[where] = values
    return wide.astype(x.dtype)


def values_for(source, selected):
    return source.whole(source.broadcastable(np.shape(selected)))


@case("take", "put", "index_add")
def on_axis(name, source):
    x = source.whole(source.shape(1, least_extent=1, most_rank=3))
    axis = source.axis(x)
    shape = source.shape(most_rank=2) if x.size < 100 else (3, 2)
    indices = source.indices(shape, x.shape[axis], np.int32)
    taken = np.take(x, indices, axis)
    if name == "take":
        return Case((x, indices, axis), [taken, np.take(x, indices)])
    values = values_for(source, taken)
    where = (*[slice(None)] * (axis % x.ndim), indices)
    return Case((x, indices, axis, values), written(x, where, values, name == "index_add"))


@case("take_along_axis", "put_along_axis", "scatter_add")
def along_axis(name, source):
    x = source.whole(source.shape(1, least_extent=1))
    axis = source.axis(x)
    shape = [extent if source.between(0, 3) else 1 for extent in x.shape]
    shape[axis] = source.between(0, 9)
    indices = source.indices(shape, x.shape[axis])
    taken = np.take_along_axis(x, indices, axis)
    if name == "take_along_axis":
        return Case((x, indices, axis), taken)
    values = values_for(source, taken)
    where = list(np.indices(x.shape, sparse=True))
    where[axis] = indices
    expected = written(x, tuple(where), values, name == "scatter_add")
    return Case((x, indices, axis, values), expected)


@case("index", "index_put")
def points(name, source):
    x = source.whole(source.shape(2, least_extent=1))
    shape = source.shape(most_rank=2)
    where = tuple(source.indices(source.broadcastable(shape), extent) for extent in x.shape[:2])
    if name == "index":
        return Case((x, *where), x[where])
    values = values_for(source, x[where])
    return Case((x, *where, values), written(x, where, values, False))


@case("masked_select", "masked_put")
def masked(name, source):
    x = source.plain(source.shape())
    mask = source.mask(x.shape[: source.between(0, x.ndim)])
    if name == "masked_select":
        return Case((x, mask), x[mask])
    values = values_for(source, x[mask])
    return Case((x, mask, values), written(x, mask, values, False))


@case("bincount")
def bincount(_, source):
    x = np.abs(source.plain(source.shape(1, most_rank=1)))
    weights, least = source.rng.normal(size=x.shape).astype(np.float32), source.between(0, 200)
    bins = x.astype(np.int64)
    expected = [np.bincount(bins, minlength=least), np.bincount(bins, weights).astype(np.float64)]
    return Case((x, weights, least), expected)


@case("argwhere")
def argwhere(_, source):
    x = source.whole(source.shape())
    return Case((x,), np.argwhere(x))


@case("one_hot")
def one_hot(_, source):
    x = np.asarray(source.rng.integers(0, 6, source.shape())).astype(source.dtype)
    classes = -1 if x.size and source.flag() else source.between(6, 9)
    expected = torch.nn.functional.one_hot(torch.from_numpy(x).long(), classes).numpy()
    return Case((x, classes), [expected, expected.astype(np.float16)])


@case("listed_indices")
def listed_indices(_, source):
    x = source.plain(source.shape(2, least_extent=1))
    listed = source.indices(source.between(1, 5), x.shape[-1]).tolist()
    expected = [x[..., listed], x[..., listed[0]], np.take(x, listed), x.T[listed, 0]]
    return Case((x, listed), expected)
