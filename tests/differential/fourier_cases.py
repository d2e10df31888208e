"""The Fourier transforms. NumPy computes them in long double."""

import numpy as np
from inputs import Case, case, widened

NORMS = ("backward", "ortho", "forward")
TO_REAL = ("irfft", "hfft", "irfftn", "irfft2")


def signal(source, least_rank):
    """Lengths may be prime, and are short enough for the emulator's transform by definition."""
    shape = source.shape(least_rank)
    return source.plain(tuple(331 if extent > 70 else extent for extent in shape))


def length(name, source, x, axis, is_last):
    """A number of points, and whether the default would serve."""
    extent = x.shape[axis]
    has_default = extent > (1 if is_last and name in TO_REAL else 0)
    return source.between(1, 2 * min(extent, 40) + 2), has_default


def transformed(name, x, arguments, **options):
    """The error of each element may be a few roundings of the largest one."""
    precision = np.float32 if x.dtype in (np.float16, np.float32, np.complex64) else np.float64
    expected = getattr(np.fft, name)(widened(x), norm=NORMS[arguments[0]], **options)
    dtype = precision if name in TO_REAL else np.result_type(precision, np.complex64)
    floor = np.abs(expected).max(initial=0)
    return Case((x, *arguments), expected.astype(dtype), 8, floor)


@case("fft", "ifft", "rfft", "irfft", "hfft", "ihfft")
def along_one_axis(name, source):
    x = signal(source, 1)
    has_axis = source.flag()
    axis = source.axis(x) if has_axis else -1
    if x.shape[axis] == 0:
        x = source.plain(tuple(max(extent, 1) for extent in x.shape))  # NumPy cannot pad nothing.
    n, has_default = length(name, source, x, axis, True)
    has_n = source.flag() or int(not has_default)
    arguments = (source.between(0, 2), has_axis, axis, has_n, n)
    return transformed(name, x, arguments, axis=axis, n=n if has_n else None)


@case("fftn", "ifftn", "rfftn", "irfftn", "fft2", "ifft2", "rfft2", "irfft2")
def along_several_axes(name, source):
    x = signal(source, 2 if name.endswith("2") else 1)
    has_axes = source.flag()
    if has_axes:
        axes = source.axes(x) or (source.axis(x),)
    else:
        axes = tuple(range(-2 if name.endswith("2") else -x.ndim, 0))
    if any(x.shape[axis] == 0 for axis in axes):
        x = source.plain(tuple(max(extent, 1) for extent in x.shape))
    pairs = [length(name, source, x, axis, axis == axes[-1]) for axis in axes]
    s = tuple(n for n, _ in pairs)
    has_s = source.flag() or int(not all(has_default for _, has_default in pairs))
    arguments = (source.between(0, 2), has_axes, axes, has_s, s)
    return transformed(name, x, arguments, axes=axes, s=s if has_s else None)


@case("fftshift", "ifftshift")
def shift(name, source):
    x = source.varied(source.shape(1))
    axes = source.axes(x) or (0,)
    function = getattr(np.fft, name)
    return Case((x, axes), [function(x), function(x, axes)], signed_zeros=True)


@case("fftfreq", "rfftfreq")
def frequencies(name, source):
    n = source.between(1, 4 if source.flag() else 1000)
    step = float(source.rng.normal())
    return Case((source.plain(()), n, step), getattr(np.fft, name)(n, step))
