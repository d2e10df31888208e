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


def index_below(choices, seed, draw, position):
    word = (philox(seed, draw, position // 4) >> (32 * (position % 4))) % WORD
    index, rest = divmod(word * choices, WORD)
    if choices < WORD and rest >= WORD % choices:
        return index
    return philox(seed, draw, 2**63 + position) * choices >> 128


def shuffle_start(count, size, seed, draw):
    """Fisher and Yates's swaps, on a dictionary of the positions that have changed."""
    moved = {}
    for step in range(size):
        target = step + index_below(count - step, seed, draw, step)
        moved[step], moved[target] = moved.get(target, target), moved.get(step, step)
    return np.array([moved[step] for step in range(size)], np.int64)


def exponential(seed, draw, position):
    bits = (philox(seed, draw, position // 2) >> (64 * (position % 2))) % 2**64
    return -np.log((bits >> 11 | 1) / 2**53)


@case("sampling")
def sampling(_, source):
    x = source.plain(source.shape(1, least_extent=1))
    seed, axis = source.between(0, 2**62), source.axis(x)
    length, size = x.shape[axis], source.between(0, 200)
    count = size + source.between(1, 2 ** int(source.rng.choice([1, 8, 13, 32, 50])))
    p = source.rng.random(length) * source.mask(length, 0.7)
    p[0] = 0.5
    distinct = source.between(0, np.count_nonzero(p))

    scaled = p / p.max() * 2.0 ** (62 - length.bit_length())
    totals = np.cumsum(scaled.astype(np.int64))
    shares = np.array([fraction(philox(seed, 2, i // 2), i % 2, np.float64) for i in range(size)])
    draws = (shares * float(totals[-1])).astype(np.int64)
    keys = scaled / [exponential(seed, 3, i) for i in range(length)]
    positions = [np.searchsorted(totals, draws, "right"), np.argsort(-keys)[:distinct]]
    positions += [shuffle_start(length, length, seed, draw) for draw in (4, 5)]
    expected = [np.array([index_below(count, seed, 0, i) for i in range(size)], np.int64)]
    expected += [shuffle_start(count, size, seed, 1)]
    expected += [np.take(x, each, axis) for each in positions]
    return Case((x, seed, count, size, axis, p, distinct), expected)
