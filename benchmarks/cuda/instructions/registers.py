"""One thread's registers, and the operands with which an instruction names them."""

import math
import re
import struct
from collections import defaultdict

WORD = 0xFFFFFFFF
CONSTANT = re.compile(r"c\[0x0\]\[(.*)\]")
REAL_FORMATS = {1: "<f", 2: "<d"}


def signed(value: int, bits: int = 32) -> int:
    value &= (1 << bits) - 1
    return value - (value >> (bits - 1) << bits)


def to_real(bits: int, words: int = 1) -> float:
    return float(struct.unpack(REAL_FORMATS[words], bits.to_bytes(4 * words, "little"))[0])


def to_bits(value: float, words: int = 1) -> int:
    try:
        return int.from_bytes(struct.pack(REAL_FORMATS[words], value), "little")
    except OverflowError:
        return to_bits(math.copysign(math.inf, value), words)


def is_predicate(operand: str) -> bool:
    return operand.lstrip("!U").startswith("P")


class Registers:
    """A value of several words lies in consecutive registers, with its lowest word first."""

    def __init__(self, constants: bytes) -> None:
        self.constants = constants
        self._words: dict[str, int] = defaultdict(int)

    def flag(self, operand: str) -> bool:
        name = operand.lstrip("!")
        return (name.endswith("PT") or self._words[name] != 0) != operand.startswith("!")

    def set_flag(self, operand: str, value: bool) -> None:
        self._words[operand] = value

    def integer(self, operand: str, words: int = 1) -> int:
        """A negated operand is its complement plus one, which may carry out of the word."""
        mask = (1 << 32 * words) - 1
        if operand.lstrip("-")[0].isdigit():
            return int(operand, 0) & mask
        if operand[0] in "-~":
            return (self.integer(operand[1:], words) ^ mask) + (operand[0] == "-")
        if operand.endswith("RZ"):
            return 0
        if constant := CONSTANT.fullmatch(operand):
            start = self.address(constant[1]) & WORD
            return int.from_bytes(self.constants[start : start + 4 * words], "little")
        if words == 1:
            return self._words[operand]
        names = self._consecutive(operand, words)
        return sum(self._words[name] << 32 * place for place, name in enumerate(names))

    def set_integer(self, operand: str, value: int, words: int = 1) -> None:
        if not operand.endswith("RZ"):
            for place, name in enumerate(self._consecutive(operand, words)):
                self._words[name] = value >> 32 * place & WORD

    def real(self, operand: str, words: int = 1) -> float:
        if operand[0] == "-":
            return -self.real(operand[1:], words)
        if operand[0] == "|":
            return abs(self.real(operand.replace("|", ""), words))
        if operand[0] in "RUc":
            return to_real(self.integer(operand, words), words)
        return math.nan if "NAN" in operand else float(operand)

    def set_real(self, operand: str, value: float, words: int = 1) -> None:
        self.set_integer(operand, to_bits(value, words), words)

    def address(self, operand: str) -> int:
        """The sum in the last brackets of an operand such as `desc[UR8][R4.64+0x10]`."""
        total = 0
        for term in operand.rpartition("[")[2].rstrip("]").split("+"):
            name, _, size = term.partition(".")
            words = 2 if size == "64" else 1
            total += signed(self.integer(name, words), 32 * words)
        return total

    @staticmethod
    def _consecutive(first: str, words: int) -> list[str]:
        bank, _, number = first.partition("R")
        return [f"{bank}R{int(number) + place}" for place in range(words)]
