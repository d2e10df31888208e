import numpy as np
import torch
from inputs import Case, case, real_type, tensor, widened
from library import rounded
from torch.nn import functional


def rarely_special(source, shape):
    """So that some results of a reduction are ordinary, and none depends on the order of a sum."""
    x = source.plain(shape)
    if source.dtype.kind == "f" and source.flag():
        x[source.mask(shape, 2 / (x.size + 1))] = source.rng.choice([np.nan, np.inf, -np.inf])
    return x


@case("sum", "mean", "var", "stddev")
def moments(name, source):
    x = rarely_special(source, source.shape())
    axes = source.axes(x)
    if name == "sum" and source.dtype.kind in "biu":
        return Case((x, axes), x.sum(axes))
    function = {"var": lambda *both: np.var(*both, ddof=1), "stddev": np.std}.get(name)
    precise = np.asarray((function or getattr(np, name))(widened(x), axes))
    dtype = x.real.dtype if function else real_type(source.dtype)
    count = x.size / max(precise.size, 1)
    scale = float(np.abs(x[np.isfinite(x)].astype(complex)).max(initial=0))
    return Case((x, axes), rounded(precise, dtype), 4, scale * (count**0.5 if name == "sum" else 1))


@case("prod", "cumulative_prod", "cumulative_sum")
def totals(name, source):
    shape = source.shape(1)
    x = source.whole(shape)
    if "prod" in name and source.dtype.kind in "fc":
        # Factors of size 1, and a few of 2, so that every partial product is exact.
        units = [1, -1, 1j] if source.dtype.kind == "c" else [1, -1]
        x = source.rng.choice(units, shape) * (1 + source.mask(shape, 4 / (x.size + 1)))
        x = rounded(x, source.dtype)
    if name == "prod":
        axes = source.axes(x)
        return Case((x, axes), x.prod(axes))
    axis, initial = source.axis(x), source.flag()
    return Case((x, axis, initial), getattr(np, name)(x, axis=axis, include_initial=initial))


@case("diff")
def diff(_, source):
    x = source.whole(source.shape(1))
    axis, times = source.axis(x), source.between(0, 3)
    return Case((x, axis, times), np.diff(x, times, axis))


@case("max", "min")
def extremes(name, source):
    x = source.varied(source.shape(least_extent=1), 0.1)
    axes = source.axes(x)
    return Case((x, axes), rounded(getattr(np, name)(x, axes), source.dtype))


@case("argmax", "argmin")
def locations(name, source):
    shape = source.shape(1, least_extent=1)
    x = source.whole(shape) if source.flag() else source.varied(shape, 0.02)
    axis = source.axis(x)
    if name == "argmax":
        return Case((x, axis), np.argmax(x, axis))
    return Case((x, axis), [np.argmin(x, axis, keepdims=True), np.argmin(x)])


@case("any", "all", "count_nonzero")
def truths(name, source):
    shape = source.shape()
    x = source.varied(shape)
    x[source.mask(shape, source.rng.choice([0, 0.5, 0.99]))] = 0
    axes = source.axes(x)
    return Case((x, axes), getattr(np, name)(x, axis=axes))


@case("logsumexp")
def logsumexp(_, source):
    x = rarely_special(source, source.shape(1))
    x *= source.rng.choice([1, 100])
    axes = source.axes(x) or (0,)
    return Case((x, axes), rounded(torch.logsumexp(tensor(x), axes).numpy(), source.dtype), 4, 1)


@case("median", "quantile")
def quantiles(name, source):
    x = source.plain(source.shape(1, least_extent=1))
    if source.dtype.kind == "f" and source.flag():
        x.flat[source.between(0, x.size - 1)] = np.nan
    axes = source.axes(x) or (0,)
    q = 0.5 if name == "median" else float(source.rng.choice([0, 1, source.rng.random()]))
    precise = np.quantile(x.astype(np.float64), q, axes, keepdims=name == "quantile")
    return Case((x, axes, q), rounded(precise, real_type(source.dtype)), 4, 4)


@case("named_options")
def named_options(_, source):
    x = source.whole(source.shape(1, least_extent=1))
    axis, axes, keep = source.axis(x), source.axes(x) or (0,), source.flag()
    expected = [np.max(x, axis)]
    expected += [each(x, axes, keepdims=bool(keep)) for each in (np.max, np.all, np.median)]
    expected += [np.argmin(x, axis, keepdims=bool(keep))]
    expected += [rounded(np.var(widened(x), axis, ddof=1), x.dtype)]
    return Case((x, axis, axes, keep), expected, 4, 4)


@case("normalize", "norm")
def norms(name, source):
    x = source.plain(source.shape(1, least_extent=1))
    axis, p = source.axis(x), float(source.rng.choice([2, 2, 1, 3, np.inf]))
    if name == "normalize":
        expected = rounded(functional.normalize(tensor(x), p, axis).numpy(), source.dtype)
    else:
        both = (torch.linalg.vector_norm(tensor(x), p, axis), torch.linalg.vector_norm(tensor(x)))
        expected = [rounded(norm.numpy(), x.real.dtype) for norm in both]
    return Case((x, axis, p), expected, 8)


@case("softmax", "log_softmax")
def softmax(name, source):
    x = rarely_special(source, source.shape(1))
    axis = source.axis(x)
    return Case((x, axis), rounded(getattr(torch, name)(tensor(x), axis).numpy(), x.dtype), 8, 1)


@case("cosine_similarity")
def cosine_similarity(_, source):
    a = source.plain(source.shape(1))
    b = source.plain(source.broadcastable(a.shape))
    axis = source.axis(a)
    expected = functional.cosine_similarity(tensor(a), tensor(b), axis)
    return Case((a, b, axis), rounded(expected.numpy(), source.dtype), 4, 1)


@case("layer_norm", "rms_norm")
def trailing_norms(name, source):
    x = source.plain(source.shape(1, least_extent=1))
    shape = x.shape[source.between(0, x.ndim - 1) :]
    weight, bias = source.plain(shape), source.plain(shape)
    if name == "layer_norm":
        expected = functional.layer_norm(tensor(x), shape, tensor(weight), tensor(bias))
    else:
        eps = np.finfo(np.result_type(x, np.float32)).eps
        expected = functional.rms_norm(tensor(x), shape, tensor(weight), eps)
    return Case((x, weight, bias), rounded(expected.numpy(), source.dtype), 8, 4)


@case("group_norm", "instance_norm", "batch_norm")
def channel_norms(name, source):
    groups = source.between(1, 4)
    channels = groups * source.between(1, 3)
    x = source.plain((source.between(1, 3), channels, 2, *source.shape(0, 1, 2)))
    weight, bias, mean = (source.plain(channels) for _ in range(3))
    variance = np.abs(source.plain(channels))
    affine = {"weight": tensor(weight), "bias": tensor(bias)}
    if name == "batch_norm":
        more = (mean, variance)
        expected = functional.batch_norm(tensor(x), tensor(mean), tensor(variance), **affine)
    elif name == "group_norm":
        more, expected = (groups,), functional.group_norm(tensor(x), groups, **affine)
    else:
        more, expected = (), functional.instance_norm(tensor(x), **affine)
    return Case((x, weight, bias, *more), rounded(expected.numpy(), source.dtype), 8, 4)
