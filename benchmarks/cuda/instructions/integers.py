"""What the integer and logical instructions compute.

Each function takes the registers, the instruction's modifiers and its operands. An instruction on
uniform registers, such as UIMAD, computes what its plain form does.
"""

import operator
from collections.abc import Callable
from typing import Any

from .registers import WORD, Registers, is_predicate, signed

Modifiers = tuple[str, ...]

COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "EQ": operator.eq,
    "NE": operator.ne,
    "LT": operator.lt,
    "LE": operator.le,
    "GT": operator.gt,
    "GE": operator.ge,
}


def split(registers: Registers, operands: tuple[str, ...]) -> tuple[list[str], list[str], int]:
    """The predicates that take a sum's carries, its terms, and the sum of the carries into it."""
    places = [place for place, operand in enumerate(operands) if not is_predicate(operand)]
    first, end = places[0], places[-1] + 1
    carry = sum(map(registers.flag, operands[end:]))
    return list(operands[:first]), list(operands[first:end]), carry


def set_sum(registers: Registers, to: str, carries: list[str], total: int, words: int = 1) -> None:
    registers.set_integer(to, total, words)
    for place, carry in enumerate(carries):
        registers.set_flag(carry, total >> 32 * words > place)


def number(registers: Registers, modifiers: Modifiers, operand: str) -> int:
    value = registers.integer(operand)
    return value & WORD if "U32" in modifiers else signed(value)


def add(registers: Registers, _: Modifiers, to: str, *operands: str) -> None:
    carries, terms, carry = split(registers, operands)
    set_sum(registers, to, carries, sum(map(registers.integer, terms)) + carry)


def multiply_add(registers: Registers, modifiers: Modifiers, to: str, *operands: str) -> None:
    carries, (a, b, c), carry = split(registers, operands)
    product = number(registers, modifiers, a) * number(registers, modifiers, b)
    words = 2 if "WIDE" in modifiers or "HI" in modifiers else 1
    total = product % (1 << 32 * words) + registers.integer(c, words) + carry
    if "HI" in modifiers:
        set_sum(registers, to, carries, total >> 32)
    else:
        set_sum(registers, to, carries, total, words)


def shift_add(registers: Registers, modifiers: Modifiers, to: str, *operands: str) -> None:
    carries, (low, addend, *high, bits), carry = split(registers, operands)
    value = registers.integer(low.lstrip("-~"))
    value = signed(value) if "SX32" in modifiers else value
    value |= registers.integer(high[0].lstrip("-~")) << 32 if high else 0
    value = value << int(bits, 0) >> (32 if "HI" in modifiers else 0) & WORD
    value = (value ^ WORD) + (low[0] == "-") if low[0] in "-~" else value
    set_sum(registers, to, carries, value + registers.integer(addend) + carry)


def funnel_shift(registers: Registers, modifiers: Modifiers, to: str, *operands: str) -> None:
    low, bits, high = map(registers.integer, operands)
    value = high << 32 | low
    value = signed(value, 64) if {"S32", "S64"} & {*modifiers} else value
    size = 64 if {"U64", "S64"} & {*modifiers} else 32
    bits = bits % size if "W" in modifiers else min(bits, size)
    value = value << bits if "L" in modifiers else value >> bits
    registers.set_integer(to, value >> (32 if "HI" in modifiers else 0))


def truth_table(table: int, a: int, b: int, c: int) -> int:
    result = 0
    for row in range(8):
        if table >> row & 1:
            result |= (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result & WORD


def bitwise(registers: Registers, _: Modifiers, *operands: str) -> None:
    flags, (to, a, b, c, table), _carry = split(registers, operands)
    result = truth_table(int(table, 0), *map(registers.integer, (a, b, c)))
    registers.set_integer(to, result)
    for flag in flags:
        registers.set_flag(flag, result != 0)


def logical(registers: Registers, _: Modifiers, *operands: str) -> None:
    inputs = [int(registers.flag(operand)) for operand in operands[2:5]]
    for to, table in zip(operands[:2], operands[5:], strict=True):
        registers.set_flag(to, truth_table(int(table, 0), *inputs) & 1 == 1)


def set_outcome(
    registers: Registers, modifiers: Modifiers, operands: tuple[str, ...], holds: bool
) -> None:
    """A comparison sets two predicates, to its outcome and the opposite, joined with a third."""
    joins = {"AND": operator.and_, "OR": operator.or_, "XOR": operator.xor}
    join = next(joins[name] for name in modifiers if name in joins)
    other = registers.flag(operands[4])
    registers.set_flag(operands[0], join(holds, other))
    registers.set_flag(operands[1], join(not holds, other))


def compare(registers: Registers, modifiers: Modifiers, *operands: str) -> None:
    a, b = (number(registers, modifiers, operand) for operand in operands[2:4])
    lower_words_decide = "EX" in modifiers and a == b
    holds = registers.flag(operands[5]) if lower_words_decide else COMPARISONS[modifiers[0]](a, b)
    set_outcome(registers, modifiers, operands, holds)


def select(registers: Registers, _: Modifiers, to: str, *operands: str) -> None:
    a, b, takes_first = operands
    registers.set_integer(to, registers.integer(a if registers.flag(takes_first) else b))


def extreme(registers: Registers, modifiers: Modifiers, to: str, *operands: str) -> None:
    *numbers, takes_least = operands
    choose = min if registers.flag(takes_least) else max
    registers.set_integer(to, choose(number(registers, modifiers, each) for each in numbers))


def add_then_extreme(registers: Registers, modifiers: Modifiers, to: str, *operands: str) -> None:
    a, b, c, takes_least = operands
    total = registers.integer(a) + registers.integer(b)
    extreme(registers, modifiers, to, hex(total & WORD), c, takes_least)


def permute_bytes(registers: Registers, _: Modifiers, to: str, *operands: str) -> None:
    low, choices, high = map(registers.integer, operands)
    source = (high << 32 | low).to_bytes(8, "little")
    result = 0
    for place in range(4):
        choice = choices >> 4 * place
        byte = source[choice & 7]
        result |= ((byte >> 7) * 0xFF if choice & 8 else byte) << 8 * place
    registers.set_integer(to, result)


def move(registers: Registers, modifiers: Modifiers, to: str, source: str) -> None:
    """Also loads from constant memory, whose modifier gives the size."""
    words = 2 if "64" in modifiers else 1
    value = registers.integer(source, words)
    for size in {"U8", "S8", "U16", "S16"} & {*modifiers}:
        bits = int(size[1:])
        value = signed(value, bits) if size[0] == "S" else value % (1 << bits)
    registers.set_integer(to, value, words)


def clear(registers: Registers, modifiers: Modifiers, to: str, _source: str) -> None:
    registers.set_integer(to, 0, 1 if "32" in modifiers else 2)


def magnitude(registers: Registers, _: Modifiers, to: str, source: str) -> None:
    registers.set_integer(to, abs(signed(registers.integer(source))))


def save_predicates(registers: Registers, _: Modifiers, to: str, *operands: str) -> None:
    others, mask = map(registers.integer, operands[1:])
    flags = sum(registers.flag(f"P{bit}") << bit for bit in range(7))
    registers.set_integer(to, others & ~mask | flags & mask)


def restore_predicates(registers: Registers, _: Modifiers, *operands: str) -> None:
    flags, mask = map(registers.integer, operands[1:])
    for bit in range(7):
        if mask >> bit & 1:
            registers.set_flag(f"P{bit}", flags >> bit & 1 == 1)


OPERATIONS: dict[str, Callable[..., None]] = {
    "IADD3": add,
    "VIADD": add,
    "IMAD": multiply_add,
    "LEA": shift_add,
    "SHF": funnel_shift,
    "LOP3": bitwise,
    "PLOP3": logical,
    "ISETP": compare,
    "SEL": select,
    "VIMNMX": extreme,
    "VIMNMX3": extreme,
    "VIADDMNMX": add_then_extreme,
    "PRMT": permute_bytes,
    "MOV": move,
    "R2UR": move,
    "LDC": move,
    "CS2R": clear,
    "IABS": magnitude,
    "P2R": save_predicates,
    "R2P": restore_predicates,
}
