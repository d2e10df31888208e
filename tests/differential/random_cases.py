"""The generator's stream, restated from its description in the manual."""

import numpy as np
from inputs import Case, case

WORD = 2**32


def philox(seed, draw, block):
    """As one integer of 128 bits, with the first word lowest."""
    a, b, c, d = block % WORD, block // WORD, draw % WORD, draw // WORD
    first_key, second_key = seed % WORD, seed // WORD
    for _ in range(10):
        (high_a, low_a), (high_c, low_c) = (
            divmod(0xD2511F53 * a, WORD),
            divmod(0xCD9E8D57 * c, WORD),
        )
        a, b, c, d = high_c ^ b ^ first_key, low_c, high_a ^ d ^ second_key, low_a
        first_key, second_key = (first_key + 0x9E3779B9) % WORD, (second_key + 0xBB67AE85) % WORD
    return a | b << 32 | c << 64 | d << 96


def fraction(block, index, dtype):
    info = np.finfo(dtype)
    digits = info.nmant + 1
    return ((block >> (index * info.bits)) % 2**info.bits >> (info.bits - digits)) / 2**digits


def normal(block, index):
    radius = np.sqrt(-2 * np.log(np.longdouble(1 - fraction(block, 0, np.float64))))
    angle = np.longdouble((fraction(block, 1, np.float64) - 0.5) * (np.pi / 2))
    mirrors = block >> 64
    size = np.sin(angle) if mirrors % 2 == index else np.cos(angle)
    return radius * size * (-1 if mirrors >> (1 + index) & 1 else 1)


@case("generator")
def generator(_, source):
    x = source.plain(source.shape(2))
    seed, high = source.between(0, 2**62), source.between(0, 2 ** source.between(1, 62))
    each, per_block = range(x.size), 16 // x.itemsize
    uniform = [fraction(philox(seed, 0, i // per_block), i % per_block, x.dtype) for i in each]
    normals = [normal(philox(seed, 1, i // 2), i % 2) for i in each]
    integers = [(philox(seed, 2, i) * (high + 5) >> 128) - 5 for i in each]
    keys = [philox(seed, 3, i) * (2**64 - 1) >> 128 for i in each]
    expected = [np.array(values, x.dtype).reshape(x.shape) for values in (uniform, normals)]
    expected += [np.array(integers, np.int64).reshape(x.shape)]
    expected += [np.argsort(np.array(keys, np.uint64), stable=True)]
    return Case((x, seed, high), expected, 4)
