"""einsum, with random subscripts from the whole of its grammar."""

import numpy as np
from inputs import Case, case, widened
from library import rounded

LETTERS = list("aZbYc")


def random_problem(source, count):
    """Subscripts, and the shapes of that many operands."""
    extents = {letter: source.between(1, 4) for letter in LETTERS}
    for letter in source.rng.permutation(LETTERS)[: source.between(0, 2)]:
        extents[letter] = int(source.rng.choice([0, 7, 7, 17, 17, 40]))
    stack = tuple(source.between(1, 3) for _ in range(source.between(0, 2)))
    terms, shapes = [], []
    for _ in range(count):
        term = list(source.rng.choice(LETTERS, source.between(0, 3)))
        single = source.rng.choice(LETTERS * 4 + ["none"] * 60)
        shape = [1 if letter == single else extents[letter] for letter in term]
        if source.between(0, 2) == 0:
            at = source.between(0, len(term))
            term.insert(at, "...")
            shape[at:at] = source.broadcastable(stack)
        terms.append("".join(term))
        shapes.append(tuple(shape))
    text = (", " if source.flag() else ",").join(terms)
    if source.between(0, 3):
        kept = [letter for letter in source.rng.permutation(LETTERS) if letter in text]
        kept = kept[: source.between(0, len(kept))]
        kept.insert(source.between(0, len(kept)), "..." if "..." in text else " ")
        text += "->" + "".join(kept)
    return text, shapes


@case("einsum")
def einsum(_, source):
    """Rounding may grow with the sum of the terms' sizes. 16-bit floats round only the result."""
    text, shapes = random_problem(source, 1 + source.number % 4)
    kind = source.dtype.kind
    first, *rest = operands = [
        source.mask(shape, 0.3) if kind == "b" else source.plain(shape) for shape in shapes
    ]
    arguments = (first, tuple(text.encode()), len(rest), *rest)
    if kind not in "fc":
        return Case(arguments, np.einsum(text, *operands))
    wide = [widened(operand) for operand in operands]
    sizes = np.einsum(text, *map(np.abs, wide))
    expected = rounded(np.einsum(text, *wide), source.dtype)
    if source.dtype.itemsize == 2:
        return Case(arguments, expected, 1, sizes / 500)
    return Case(arguments, expected, 8, sizes)


@case("mixed_einsum")
def mixed_einsum(_, source):
    text, shapes = random_problem(source, 2)
    inputs, arrow, result = text.partition("->")
    text = f"{inputs},{arrow}{result}"
    a, b = source.whole(shapes[0]), np.asarray(source.whole(shapes[1]) / 4, np.float32)
    return Case((a, tuple(text.encode()), b, 0.5), np.einsum(text, a, b, np.float32(0.5)))
