"""What the floating instructions compute, closely enough to decide a kernel's branches."""

import math
import struct
from collections.abc import Callable
from functools import partial

from .integers import COMPARISONS, Modifiers, set_outcome
from .registers import Registers, signed, to_bits, to_real

SPECIAL_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "EX2": lambda x: 2.0 ** min(x, 200),
    "LG2": lambda x: math.log2(x) if x > 0 else -math.inf,
    "RCP": lambda x: 1 / x if x != 0 else math.inf,
    "RSQ": lambda x: x**-0.5 if x > 0 else math.inf,
    "SQRT": lambda x: abs(x) ** 0.5,
}
ROUNDINGS: dict[str, Callable[[float], int]] = {
    "TRUNC": math.trunc,
    "FLOOR": math.floor,
    "CEIL": math.ceil,
}


def words_of(modifiers: Modifiers, *wide: str) -> int:
    return 2 if {*wide} & {*modifiers} else 1


def half_bits(value: float) -> int:
    return int.from_bytes(struct.pack("<e", max(min(value, 65504), -65504)), "little")


def arithmetic(
    formula: Callable[..., float],
    words: int,
    registers: Registers,
    modifiers: Modifiers,
    *operands: str,
) -> None:
    to, *inputs = operands
    value = formula(*(registers.real(operand, words) for operand in inputs))
    for scale in {"M2", "M4", "M8", "D2", "D4", "D8"} & {*modifiers}:
        value *= int(scale[1]) ** (1 if scale[0] == "M" else -1)
    if "SAT" in modifiers:
        value = min(max(value, 0), 1)
    if "RM" in modifiers and words == 1 and value > 0 and to_real(to_bits(value)) > value:
        value = to_real(to_bits(value) - 1)
    registers.set_real(to, value, words)


def compare(words: int, registers: Registers, modifiers: Modifiers, *operands: str) -> None:
    """A relation that ends in U also holds where either number is NaN."""
    a, b = (registers.real(operand, words) for operand in operands[2:4])
    relation = {"MAX": "GE", "MIN": "LE"}.get(modifiers[0], modifiers[0])
    if math.isnan(a) or math.isnan(b):
        holds = relation == "NAN" or relation.endswith("U")
    elif relation in ("NAN", "NUM"):
        holds = relation == "NUM"
    else:
        holds = COMPARISONS[relation[:2]](a, b)
    set_outcome(registers, modifiers, operands, holds)


def compare_to_real(registers: Registers, modifiers: Modifiers, to: str, *operands: str) -> None:
    """FSET.BF gives the outcome of a comparison as 1.0 or 0.0."""
    compare(1, registers, modifiers[1:], "Poutcome", "PT", *operands)
    registers.set_real(to, float(registers.flag("Poutcome")))


def select(registers: Registers, _: Modifiers, to: str, *operands: str) -> None:
    a, b, takes_first = operands
    chosen = a if registers.flag(takes_first) else b
    # A plain register is copied, since it may be half of a double.
    if chosen[0] in "RU":
        registers.set_integer(to, registers.integer(chosen))
    else:
        registers.set_real(to, registers.real(chosen))


def extreme(registers: Registers, _: Modifiers, to: str, *operands: str) -> None:
    *numbers, takes_least = operands
    choose = min if registers.flag(takes_least) else max
    registers.set_real(to, choose(map(registers.real, numbers)))


def special_function(registers: Registers, modifiers: Modifiers, to: str, source: str) -> None:
    """With 64H, it estimates the upper word of a double from the upper word of another."""
    function = SPECIAL_FUNCTIONS[modifiers[0].removesuffix("64H")]
    if not modifiers[0].endswith("64H"):
        registers.set_real(to, function(registers.real(source)))
        return
    value = to_real(registers.integer(source) << 32, 2) if "R" in source else float(source)
    registers.set_integer(to, to_bits(function(value), 2) >> 32)


def check_division(registers: Registers, _: Modifiers, to: str, *operands: str) -> None:
    """Tells whether a quotient needs the slow routine, which extreme exponents do."""
    sizes = [abs(registers.real(operand)) for operand in operands]
    registers.set_flag(to, not all(2**-100 < size < 2**100 for size in sizes))


def rounded(registers: Registers, modifiers: Modifiers, source: str) -> float:
    value = registers.real(source, words_of(modifiers, "F64"))
    rounding = next((ROUNDINGS[name] for name in modifiers if name in ROUNDINGS), round)
    return rounding(value) if math.isfinite(value) else value


def round_to_whole(registers: Registers, modifiers: Modifiers, to: str, source: str) -> None:
    registers.set_real(to, rounded(registers, modifiers, source), words_of(modifiers, "F64"))


def to_integer(registers: Registers, modifiers: Modifiers, to: str, source: str) -> None:
    value = rounded(registers, modifiers, source)
    whole = int(value) if math.isfinite(value) else 0
    registers.set_integer(to, whole, words_of(modifiers, "S64", "U64"))


def from_integer(registers: Registers, modifiers: Modifiers, to: str, source: str) -> None:
    size = next((name for name in modifiers if name[0] in "SU"), "S32")
    bits = int(size[1:])
    name, _, byte = source.partition(".B")
    value = registers.integer(name, 2 if bits == 64 else 1) >> 8 * int(byte or 0)
    value = signed(value, bits) if size[0] == "S" else value % (1 << bits)
    registers.set_real(to, value, words_of(modifiers, "F64"))


def convert(registers: Registers, modifiers: Modifiers, to: str, source: str) -> None:
    to_type, from_type = modifiers[:2]
    value = registers.real(source, words_of((from_type,), "F64"))
    if to_type in ("F16", "BF16"):
        registers.set_integer(to, narrowed(value, modifiers))
    else:
        registers.set_real(to, value, words_of((to_type,), "F64"))


def narrowed(value: float, modifiers: Modifiers) -> int:
    return to_bits(value) >> 16 if "BF16" in modifiers else half_bits(value)


def narrow_pair(registers: Registers, modifiers: Modifiers, to: str, *operands: str) -> None:
    high, low = (narrowed(registers.real(operand), modifiers) for operand in operands)
    registers.set_integer(to, high << 16 | low)


def widen_half(registers: Registers, _: Modifiers, to: str, _zero: str, source: str) -> None:
    """The compiler converts a float16 with HADD2.F32, by adding it to zero."""
    name, _dot, part = source.partition(".")
    bits = registers.integer(name) >> (16 if part == "H1_H1" else 0) & 0xFFFF
    registers.set_real(to, struct.unpack("<e", bits.to_bytes(2, "little"))[0])


def load_halves(registers: Registers, _: Modifiers, to: str, *operands: str) -> None:
    """The compiler loads a constant with HFMA2.MMA, as 0 * 0 plus two float16."""
    high, low = (half_bits(registers.real(operand)) for operand in operands[2:])
    registers.set_integer(to, high << 16 | low)


OPERATIONS: dict[str, Callable[..., None]] = {
    "FADD": partial(arithmetic, lambda a, b: a + b, 1),
    "FMUL": partial(arithmetic, lambda a, b: a * b, 1),
    "FFMA": partial(arithmetic, lambda a, b, c: a * b + c, 1),
    "DADD": partial(arithmetic, lambda a, b: a + b, 2),
    "DMUL": partial(arithmetic, lambda a, b: a * b, 2),
    "DFMA": partial(arithmetic, lambda a, b, c: a * b + c, 2),
    "FSETP": partial(compare, 1),
    "DSETP": partial(compare, 2),
    "FSET": compare_to_real,
    "FSEL": select,
    "FMNMX": extreme,
    "MUFU": special_function,
    "FCHK": check_division,
    "FRND": round_to_whole,
    "F2I": to_integer,
    "I2F": from_integer,
    "I2FP": from_integer,
    "F2F": convert,
    "F2FP": narrow_pair,
    "HADD2": widen_half,
    "HFMA2": load_halves,
}
