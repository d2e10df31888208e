"""Reads what the compiler made of each kernel: its instructions, registers and spills."""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

INSTRUCTION_BYTES = 16
LINE = re.compile(r"^\s+/\*[0-9a-f]{4,}\*/\s+(?:@(\S+) +)?([\w.]+) *(.*?) *;", re.MULTILINE)
SPILLS = re.compile(r"Function properties for (\w+)\s+\d+ bytes stack frame, (\d+) bytes spill")
USAGE = re.compile(r"Function (\w+):\s+REG:(\d+) .*CONSTANT\[0\]:(\d+)")


@dataclass(frozen=True)
class Instruction:
    """`@!P0 ISETP.GE.AND P1, PT, R9, 0x1, PT` has the guard !P0, and the modifiers GE and AND."""

    guard: str
    opcode: str
    modifiers: tuple[str, ...]
    operands: tuple[str, ...]


@dataclass(frozen=True)
class Resources:
    registers: int
    constant_bytes: int  # These end with the kernel's arguments.
    spilled_bytes: int


def parse(text: str) -> list[Instruction]:
    instructions = []
    for guard, name, operands in LINE.findall(text):
        opcode, *modifiers = name.split(".")
        words = operands.replace(".reuse", "").replace(",", " ").split()
        instructions.append(Instruction(guard or "PT", opcode, tuple(modifiers), tuple(words)))
    return instructions


def dump(folder: Path, option: str) -> Iterator[str]:
    for file in sorted(folder.glob("*.o")):
        yield subprocess.check_output(["cuobjdump", option, file], text=True)


def disassemble(folder: Path, kernels: set[str]) -> dict[str, list[Instruction]]:
    """The instructions of these kernels, by their mangled names, from the folder's objects."""
    programs = {}
    for listing in dump(folder, "-sass"):
        for function in listing.split("Function : ")[1:]:
            name, text = function.split("\n", 1)
            if name in kernels:
                programs[name] = parse(text)
    return programs


def read_resources(folder: Path) -> dict[str, Resources]:
    """What each kernel of the folder's objects uses. The logs hold the output of `ptxas -v`."""
    logs = "".join(log.read_text(encoding="utf-8") for log in folder.glob("*.log"))
    spills = dict(SPILLS.findall(logs))
    return {
        name: Resources(int(registers), int(constants), int(spills[name]))
        for name, registers, constants in USAGE.findall("".join(dump(folder, "-res-usage")))
    }
