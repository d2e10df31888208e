import numpy as np
import torch
from inputs import Case, case
from library import rounded


@case("reshape", "permute_dims", "broadcast_to", "expand_dims", "squeeze", "moveaxis", "flip")
def views(name, source):
    x = source.plain(source.shape())
    axes = source.axes(x)
    order = tuple(source.rng.permutation(x.ndim).tolist())
    arguments = {
        "reshape": (x.shape[::-1],),
        "permute_dims": (order,),
        "broadcast_to": ((2, *(extent if extent != 1 else 3 for extent in x.shape)),),
        "expand_dims": (source.between(-x.ndim - 1, x.ndim),),
        "squeeze": (tuple(axis for axis in axes if x.shape[axis] == 1),),
        "moveaxis": (axes, order[: len(axes)]),
        "flip": (axes,),
    }[name]
    plain = {"reshape": np.ravel, "squeeze": np.squeeze, "flip": np.flip}.get(name)
    return Case((x, *arguments), [getattr(np, name)(x, *arguments), *([plain(x)] if plain else [])])


@case("sliding_window_view")
def sliding_window_view(_, source):
    x = source.plain(source.shape(1, least_extent=1))
    axes = source.axes(x) or (0,)
    window = tuple(source.between(1, min(x.shape[axis], 4)) for axis in axes)
    return Case((x, window, axes), np.lib.stride_tricks.sliding_window_view(x, window, axes))


@case("unstack")
def unstack(_, source):
    x = source.plain(source.shape(3))
    axis = source.axis(x)
    return Case((x, axis), list(np.unstack(x, axis=axis)))


@case("broadcast_arrays")
def broadcast_arrays(_, source):
    operands = source.operands(2)
    return Case(operands, list(np.broadcast_arrays(*operands)))


@case("meshgrid")
def meshgrid(_, source):
    vectors = [source.plain(source.between(0, 5)) for _ in range(3)]
    matrix = source.flag()
    return Case((*vectors, matrix), list(np.meshgrid(*vectors, indexing="ij" if matrix else "xy")))


@case("matrices")
def matrices(_, source):
    x, k = source.varied(source.shape(2)), source.between(-6, 6)
    expected = [np.tril(x, k), np.triu(x, k), np.linalg.diagonal(x, offset=k), x.mT]
    return Case((x, k), expected)


@case("concatenate", "stack")
def joins(name, source):
    a = source.plain(source.shape(1))
    axis, shape = source.axis(a), list(a.shape)
    if name == "concatenate":
        shape[axis] = source.between(0, 4)
    b = source.plain(shape)
    return Case((a, b, axis), getattr(np, name)([a, b, a] if name != "stack" else [a, b], axis))


@case("stacks")
def stacks(_, source):
    a = source.plain(source.shape())
    b = source.plain(a.shape)
    joins = (np.hstack, np.vstack, np.column_stack, np.dstack)
    return Case((a, b), [join([a, b]) for join in joins])


@case("mixed_parts")
def mixed_parts(_, source):
    x = source.plain(source.shape(1))
    axis, shape = source.axis(x), list(x.shape)
    shape[axis] = source.between(0, 4)
    other = source.rng.integers(0, 256, shape, np.uint8)
    return Case((x, other, axis), np.concatenate([other, x + x, x], axis))


@case("split")
def split(_, source):
    x = source.plain(source.shape(3, least_extent=1))
    cuts = tuple(source.between(-7, 7) for _ in range(source.between(0, 4)))
    count, axis = source.between(1, 7), source.axis(x)
    parts = [*np.split(x, cuts, axis), *np.array_split(x, count, axis), *np.vsplit(x, cuts)]
    parts += [*np.hsplit(x, cuts), *np.dsplit(x, x.shape[2]), *x]
    return Case((x, cuts, count, axis), parts)


@case("transpose")
def transpose(_, source):
    x = source.plain(source.shape(1))
    order = tuple(source.rng.permutation(x.ndim).tolist())
    first, last = sorted((source.axis(x), source.axis(x)), key=lambda axis: axis % x.ndim)
    merged = torch.flatten(torch.from_numpy(x), first, last).numpy()
    expected = [x.T, np.transpose(x, order), x.swapaxes(first, last), x.flatten(), merged]
    return Case((x, order, first, last), expected)


@case("diag")
def diag(_, source):
    x = source.varied([source.between(0, 40) for _ in range(source.between(1, 2))])
    offset = source.between(-6, 6)
    return Case((x, offset), np.diag(x, offset))


@case("nan_to_num")
def nan_to_num(_, source):
    x = source.varied(source.shape(1))
    if x.dtype.kind == "c":
        x.imag = source.rng.choice([1, np.nan, np.inf, -np.inf], x.shape)
        x.real = source.rng.permutation(x.imag)
    return Case((x,), [np.nan_to_num(x), np.nan_to_num(x, nan=1, posinf=2, neginf=3)])


@case("tile")
def tile(_, source):
    x = source.plain(source.shape(most_rank=3))
    counts = tuple(source.between(0, 3) for _ in range(source.between(0, 3)))
    return Case((x, counts), np.tile(x, counts))


@case("repeat")
def repeat(_, source):
    x = source.plain(source.shape(1))
    count, axis = source.between(0, 3), source.axis(x)
    counts = source.rng.integers(0, 3, x.shape[axis], np.int32)
    expected = [np.repeat(x, count, axis), np.repeat(x, count), np.repeat(x, counts, axis)]
    return Case((x, count, axis, counts), expected)


@case("roll")
def roll(_, source):
    x = source.plain(source.shape(1))
    axes = source.axes(x) or (0, 0)
    shifts = tuple(source.between(-80, 80) for _ in (axes if source.flag() else [0]))
    return Case((x, shifts, axes), [np.roll(x, shifts, axes), np.roll(x, shifts[0])])


@case("pad")
def pad(_, source):
    mode = source.between(0, 4)
    x = source.plain(source.shape(1, least_extent=min(mode, 1), most_rank=3))
    before, after = (source.rng.integers(0, 12, x.ndim).tolist() for _ in range(2))
    repeating = [{"mode": name} for name in ("edge", "reflect", "symmetric", "wrap")]
    options = [{"constant_values": 7}, *repeating][mode]
    expected = np.pad(x, list(zip(before, after, strict=True)), **options)
    return Case((x, before, after, mode), expected)


@case("creation")
def creation(_, source):
    x = source.plain(source.shape())
    rows, columns, k = source.between(0, 9), source.between(0, 70), source.between(-9, 9)
    made = [np.eye(rows, columns, k), np.linspace(k, 3, rows), np.arange(k, columns, 2)]
    made += [np.full_like(x, 3), np.zeros_like(x), np.ones_like(x)]
    made += [np.linspace(np.longdouble(k), 3, rows, endpoint=False)]
    return Case((x, (rows, columns, k)), [rounded(each, x.dtype) for each in made], 1, 4)
