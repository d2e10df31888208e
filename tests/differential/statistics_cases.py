import numpy as np
from inputs import Case, case, real_type, widened
from library import rounded

MODES = ("full", "same", "valid")


def with_gaps(source, x):
    """With no NaN, a few, or so many that whole chunks and slices have nothing else."""
    if source.dtype.kind in "fc":
        gap = complex(1, np.nan) if source.dtype.kind == "c" and source.flag() else np.nan
        x[source.mask(x.shape, source.rng.choice([0, 0.1, 0.6, 0.999]))] = gap
    return x


def size_of(x):
    return float(np.abs(widened(x[np.isfinite(x)])).max(initial=0))


def increasing(source, count):
    """Uneven steps, which every type holds exactly."""
    steps = source.rng.integers(1, 4, count) * (0.25 if source.dtype.kind == "f" else 1)
    return rounded(np.cumsum(steps) - (5 if source.dtype.kind != "u" else 0), source.dtype)


@case("nansum", "nanmean", "nanvar", "nanstd")
def nan_moments(name, source):
    x = with_gaps(source, source.plain(source.shape()))
    axes = source.axes(x)
    if source.dtype.kind == "i":
        return Case((x, axes), np.nansum(x, axes))
    options = {"ddof": 1} if name == "nanvar" else {}
    precise = np.asarray(getattr(np, name)(widened(x), axes, **options))
    dtype = x.real.dtype if name in ("nanvar", "nanstd") else source.dtype
    count = x.size / max(precise.size, 1) if name == "nansum" else 1
    return Case((x, axes), rounded(precise, dtype), 4, size_of(x) * count**0.5)


@case("nanprod", "nancumprod", "nancumsum")
def nan_totals(name, source):
    shape = source.shape(1)
    x = source.whole(shape)
    if "prod" in name:
        # Factors of size 1, and a few of 2, so that every partial product is exact.
        x = source.rng.choice([1, -1], shape) * (1 + source.mask(shape, 4 / (x.size + 1)))
    x = with_gaps(source, rounded(x, source.dtype))
    if name == "nanprod":
        axes = source.axes(x)
        return Case((x, axes), np.nanprod(x, axes))
    axis = source.axis(x)
    return Case((x, axis), [getattr(np, name)(x, axis), getattr(np, name)(x)])


@case("nanmax", "nanmin")
def nan_extremes(name, source):
    x = with_gaps(source, source.varied(source.shape(least_extent=1), 0.1))
    axes = source.axes(x)
    return Case((x, axes), rounded(getattr(np, name)(x, axes), source.dtype))


@case("nanargmax", "nanargmin")
def nan_locations(name, source):
    shape = source.shape(1, least_extent=1)
    x = with_gaps(source, source.whole(shape) if source.flag() else source.plain(shape))
    axis = source.axis(x)
    np.moveaxis(x, axis, 0)[source.between(0, shape[axis] - 1), ...] = 1
    return Case((x, axis), [getattr(np, name)(x, axis), getattr(np, name)(x)])


@case("nanmedian", "nanquantile", "quantiles")
def nan_quantiles(name, source):
    x = with_gaps(source, source.plain(source.shape(1, least_extent=1, most_rank=3)))
    axes = source.axes(x) or (0,)
    q = np.array([1.0, 0, *source.rng.random(source.rng.choice([0, 2, 20]))])
    wide = x.astype(np.float64)
    if name == "nanmedian":
        precise = [np.nanmedian(wide, axes)]
    elif name == "nanquantile":
        precise = [np.nanquantile(wide, q, axes), np.nanquantile(wide, 0.3, axes, keepdims=True)]
    else:
        precise = [np.quantile(wide, q, axes), np.quantile(wide, [0.3], axes, keepdims=True)]
    return Case((x, axes, q), [rounded(each, real_type(x.dtype)) for each in precise], 4, 4)


@case("average")
def average(_, source):
    x = source.plain(source.shape(1, least_extent=1))
    axes = source.axes(x)
    shape = (x.shape[axes[0]],) if len(axes) == 1 and source.flag() else x.shape
    weights = np.abs(source.plain(shape)) + 1
    precise = np.average(widened(x), axes, widened(weights))
    return Case((x, weights, axes), rounded(precise, real_type(x.dtype)), 4, size_of(x))


@case("histogram")
def histogram(_, source):
    shape = source.shape()
    x = source.whole(shape) if source.flag() else source.plain(shape)
    bins, weights = source.rng.choice([1, 3, 12, 1000]), source.rng.integers(-9, 9, shape) / 4
    weights = np.asarray(weights)

    def edges_for(*range_):
        """Correctly rounded, which NumPy's own are not."""
        first, last = widened(np.histogram_bin_edges(x.astype(np.float64), 1, *range_))
        steps = np.arange(bins + 1)
        return rounded(
            np.float64((first * (bins - steps) + last * steps) / bins), real_type(x.dtype)
        )

    edges = edges_for()
    density = np.histogram(x, edges_for((-1, 3)).astype(np.float64), density=True)[0]
    weighted = np.histogram(x, edges, weights=weights)[0]
    return Case((x, int(bins), weights), [np.histogram(x, edges)[0], edges, density, weighted], 2)


@case("histogram_edges", "digitize")
def given_edges(name, source):
    shape = source.shape()
    x = source.whole(shape) if source.flag() else source.varied(shape)
    count = source.between(2 if name == "histogram_edges" else 0, 40)
    edges = np.sort(source.whole(count) if source.flag() else source.plain(count))
    if name == "histogram_edges":
        return Case((x, edges), np.histogram(x, edges)[0])
    edges, right = edges[:: source.rng.choice([1, -1])], source.flag()
    return Case((x, edges, right), np.digitize(x, edges, right))


@case("cov", "corrcoef")
def covariances(name, source):
    stack = source.rng.choice([0, 1, 3], source.between(0, 1))
    variables = source.rng.choice([0, 1, 2, 5, 17, 200])
    x = source.plain((*stack, variables, source.rng.choice([0, 1, 3, 67, 300])))
    rowvar, bias = source.flag(), source.flag()
    options = {"bias": bias} if name == "cov" else {}
    expected = np.empty((*stack, variables, variables), np.complex128)
    for at in np.ndindex(*stack):
        expected[at] = getattr(np, name)(x[at], **options) if x[at].size else np.nan
    expected = rounded(expected if x.dtype.kind == "c" else expected.real, x.dtype)
    return Case((x if rowvar else x.mT, rowvar, bias), expected, 8, 8 if name == "cov" else 1)


@case("cov_weighted")
def weighted_covariances(_, source):
    count = source.rng.choice([5, 67, 700])
    x, y = (source.plain((3, count) if source.flag() else count) for _ in range(2))
    ddof, frequencies = source.between(0, 2), source.rng.integers(1, 4, count)
    weights = np.abs(source.plain(count)) + 2
    expected = np.cov(x, y, ddof=ddof, fweights=frequencies, aweights=weights)
    return Case((x, y, ddof, frequencies, weights), rounded(expected, x.dtype), 8, 8)


@case("interp", "interp_complex")
def interp(name, source):
    count = source.rng.choice([1, 2, 9, 70, 1000])
    xp, fp = increasing(source, count), source.plain(count)
    x = source.rng.uniform(xp[0] - 3, xp[-1] + 3, source.shape())
    # On a grid, so that some lie on knots, and none is rounded by a period.
    x = rounded(np.round(np.asarray(x) * 16) / 16, source.dtype)
    if x.ndim and source.flag():
        x.sort()
    if name == "interp_complex":
        fp = fp + 1j * source.plain(count)
        return Case((x, xp, fp), rounded(np.interp(x, xp, fp, left=1), fp.dtype), 4, size_of(fp))
    expected = [np.interp(x, xp, fp, **each) for each in ({}, {"left": -7, "right": 9})]
    expected += [np.interp(x, xp, fp, period=4096)]
    return Case((x, xp, fp), [rounded(e, real_type(x.dtype)) for e in expected], 4, size_of(fp))


@case("gradient")
def gradient(_, source):
    order = source.between(1, 2)
    x = source.plain(tuple(np.clip(source.shape(1), order + 1, 70)))
    axis = source.axis(x)
    at = increasing(source, x.shape[axis])
    precise = [np.array(np.gradient(widened(x), 0.5, edge_order=order))]
    precise += [np.gradient(widened(x), widened(at), axis=axis, edge_order=order)]
    expected = [rounded(each, real_type(x.dtype)) for each in precise]
    return Case((x, at, axis, order), expected, 4, 8 * size_of(x))


@case("trapezoid")
def trapezoid(_, source):
    y = source.whole(source.shape(1))
    axis = source.axis(y)
    x = source.whole(y.shape) if source.flag() else increasing(source, y.shape[axis])
    precise = [np.trapezoid(y, dx=3, axis=axis), np.trapezoid(y, x, axis=axis)]
    return Case((y, x, axis), [rounded(each, real_type(y.dtype)) for each in precise])


@case("convolve", "correlate")
def convolve(name, source):
    lengths = source.rng.choice([1, 2, 5, 16, 40, 64, 131, 300, 1100], 2)
    a, v = (source.whole(length) for length in lengths)
    if source.dtype.kind == "c":
        a, v = a + 1j * source.whole(a.shape), v + 1j * source.whole(v.shape)
    elif source.dtype.kind == "b":
        a = source.mask(a.shape, 0.05)
    mode = source.between(0, 2)
    return Case((a, v, mode), getattr(np, name)(a, v, MODES[mode]))


def cosine_distance(a, b):
    return 1 - (a * b).sum(-1) / np.sqrt((a * a).sum(-1) * (b * b).sum(-1))


def minkowski(a, b, p):
    return np.abs(a - b).max(-1) if np.isinf(p) else (np.abs(a - b) ** p).sum(-1) ** (1 / p)


# SciPy's definitions, in the order of nd::Metric.
METRICS = (
    lambda a, b: minkowski(a, b, 2),
    lambda a, b: ((a - b) ** 2).sum(-1),
    lambda a, b: minkowski(a, b, 1),
    lambda a, b: minkowski(a, b, np.inf),
    lambda a, b: minkowski(a, b, 2),
    cosine_distance,
    lambda a, b: cosine_distance(a - a.mean(-1, keepdims=True), b - b.mean(-1, keepdims=True)),
    lambda a, b: (a != b).mean(-1),
)


@case("cdist")
def cdist(_, source):
    stack = tuple(source.rng.choice([0, 1, 2, 3], source.between(0, 2)))
    size = source.rng.choice([1, 3, 8, 21, 300])
    counts = source.rng.choice([0, 1, 3, 16, 37] if size < 300 else [2, 9], 2)
    values = source.whole if source.flag() else source.plain
    a, b = (
        values((*stack, counts[0], size)),
        values((*source.broadcastable(stack), counts[1], size)),
    )
    metric, p = source.number % len(METRICS), float(source.rng.choice([0.5, 1, 3, np.inf]))
    pairs = a.astype(np.float64)[..., None, :], b.astype(np.float64)[..., None, :, :]
    precise = [METRICS[metric](*pairs), minkowski(*pairs, p)]
    return Case((a, b, metric, p), [rounded(each, real_type(a.dtype)) for each in precise], 16, 1)


@case("windows")
def windows(_, source):
    count = (0, 1, 2, 3, 8, 255)[source.number % 6]
    symmetric, beta = source.flag(), float(source.rng.choice([0, 5, 8.6, 14, 40]))
    length = count if symmetric or count == 1 else count + 1
    precise = [f(length) for f in (np.hanning, np.hanning, np.hamming, np.blackman, np.bartlett)]
    precise += [np.kaiser(length, beta)]
    expected = [rounded(each[:count], source.dtype) for each in precise]
    return Case((source.plain(count), symmetric, beta), expected, 16, 1)
