import ctypes

import numpy as np
import torch
from inputs import Case, case, real_type, tensor, widened
from library import BFLOAT16, name_of, rounded
from torch.nn import functional


def operands_for(name, source):
    return source.operands(getattr(getattr(np, name), "nin", 1))


def as_stored(result, dtype):
    """NumPy computes bfloat16 as float32."""
    result = np.asarray(result)
    return rounded(result, dtype) if result.dtype == np.float32 and dtype.metadata else result


@case("add", "subtract", "negative", "positive", "copysign", "floor", "ceil", "trunc", "round")
@case("conj", "real", "imag", "floor_divide", "remainder")
@case("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
@case("isnan", "isinf", "isfinite", "signbit", "bitwise_invert")
@case("bitwise_and", "bitwise_or", "bitwise_xor", "bitwise_left_shift", "bitwise_right_shift")
@case("logical_and", "logical_or", "logical_xor", "logical_not")
def exact(name, source):
    operands = operands_for(name, source)
    return Case(operands, as_stored(getattr(np, name)(*operands), source.dtype), signed_zeros=True)


@case("multiply", "square", "sign", "abs")
def exact_unless_complex(name, source):
    operands = operands_for(name, source)
    expected = as_stored(getattr(np, name)(*operands), source.dtype)
    return Case(operands, expected, ulps=4 * (source.dtype.kind == "c"))


@case("maximum", "minimum", "clip")
def extremes(name, source):
    operands = source.operands(3 if name == "clip" else 2)
    return Case(operands, rounded(getattr(np, name)(*operands), source.dtype))


@case("fma")
def fma(_, source):
    operands = source.operands(3)
    if source.dtype.kind == "i":
        return Case(operands, operands[0] * operands[1] + operands[2])
    # NumPy has no fused multiply-add, so the C library's is the reference.
    real = np.ctypeslib.as_ctypes_type(source.dtype)
    symbol = "fmaf" if source.dtype == np.float32 else "fma"
    fused = ctypes.CFUNCTYPE(real, real, real, real)((symbol, ctypes.CDLL(None)))
    return Case(operands, np.vectorize(fused, otypes=[source.dtype])(*operands), signed_zeros=True)


@case("divide", "reciprocal", "sqrt", "cbrt", "pow", "hypot", "logaddexp", "angle")
@case("exp", "exp2", "expm1", "log", "log2", "log10", "log1p")
@case("sin", "cos", "tan", "asin", "acos", "atan", "atan2")
@case("sinh", "cosh", "tanh", "asinh", "acosh", "atanh")
def elementary(name, source):
    operands = operands_for(name, source)
    if name == "pow" and source.dtype.kind in "iu":
        operands = (operands[0], np.asarray(operands[1] & 63))
        return Case(operands, np.pow(*operands))
    dtype = real_type(source.dtype)
    precise = getattr(np, name)(*map(widened, operands))
    expected = rounded(precise, operands[0].real.dtype if name == "angle" else dtype)
    if dtype.kind == "c":
        return Case(operands, expected, ulps=64 if name == "pow" else 8, floor=name == "log1p")
    ulps = 0 if name in ("divide", "reciprocal", "sqrt") and dtype.itemsize < 8 else 3
    return Case(operands, expected, ulps, floor=name == "logaddexp", signed_zeros=True)


@case("rsqrt", "relu", "sigmoid", "silu", "erf", "gelu", "gelu_tanh")
def activation(name, source):
    (x,) = source.operands(1)
    if name.startswith(("gelu", "silu")):
        # At an infinity, PyTorch's answer is NaN or depends on its instruction set.
        x = rounded(np.clip(x, -1e30, 1e30), source.dtype)
    if name.startswith("gelu"):
        expected = functional.gelu(tensor(x), approximate="tanh" if "tanh" in name else "none")
    else:
        expected = (getattr(torch, name, None) or getattr(functional, name))(tensor(x))
    floor = {"gelu": 1, "gelu_tanh": 1, "sigmoid": 1e-30, "silu": 1e-28}.get(name, 0)
    if name.startswith(("gelu", "silu")):
        expected[tensor(x) == -np.inf] = 0  # A float16 is still infinite after the clip.
    return Case((x,), rounded(expected.numpy(), source.dtype), 4, floor)


@case("nextafter")
def nextafter(_, source):
    a, b = source.operands(2)
    if name_of(source.dtype) != "bfloat16":
        return Case((a, b), np.nextafter(a, b))
    expected = torch.nextafter(tensor(a).bfloat16(), tensor(b).bfloat16())
    return Case((a, b), rounded(expected.float().numpy(), BFLOAT16))


@case("make_complex")
def make_complex(_, source):
    a, b = source.operands(2)
    expected = np.empty(np.broadcast(a, b).shape, np.result_type(a, np.complex64))
    expected.real, expected.imag = a, b
    return Case((a, b), expected)


@case("astype")
def astype(_, source):
    (x,) = source.operands(1)
    dtypes = (np.dtype(np.float16), BFLOAT16, np.dtype(bool), np.dtype(np.complex128))
    return Case((x,), [rounded(x, dtype) for dtype in dtypes], signed_zeros=True)


@case("where")
def where(_, source):
    a, b = source.operands(2)
    mask = source.mask(source.broadcastable(a.shape))
    return Case((a, b, mask), np.where(mask, a, b), signed_zeros=True)


@case("where_less")
def where_less(_, source):
    a, b, c = source.operands(3)
    return Case((a, b, c), np.where(a < b, a, c), signed_zeros=True)


@case("less_than_int64")
def less_than_int64(_, source):
    (a,) = source.operands(1)
    b = np.asarray(a.astype(np.int64) + source.rng.integers(-1, 2, a.shape))
    return Case((a, b), a < b)


@case("masked_fill")
def masked_fill(_, source):
    (x,) = source.operands(1)
    mask = source.mask(source.broadcastable(x.shape))
    return Case((x, mask), np.where(mask, 7, x))


@case("isclose")
def isclose(_, source):
    a, b = source.operands(2)
    b = b if source.flag() else a.copy()
    equal_nan = source.flag()
    close = np.isclose(widened(a), widened(b), rtol=0.25, atol=0.5, equal_nan=equal_nan)
    return Case((a, b, equal_nan), [close, np.all(close), np.array_equal(a, b)])
