"""Follows one thread through a kernel, and counts the instructions that it executes.

The thread has its real position and the launch's real arguments, so every branch on shapes, strides
and alignment goes the way that it does on a GPU. Branches on elements follow typical data. Other
threads are taken to hold the same data as this one: a shuffle or a vote returns the thread's own
value, and shared memory gives back what the thread last stored there.
"""

from collections.abc import Callable
from dataclasses import dataclass

from . import integers, reals
from .listing import INSTRUCTION_BYTES, Instruction
from .registers import Registers, signed

# Where sm_90 keeps a kernel's arguments in constant memory, and the address of those arguments.
ARGUMENTS_OFFSET = 0x210
ARGUMENTS_POINTER_OFFSET = 0x198
ARGUMENTS_ADDRESS = 1 << 60
# A word that is 1 in a launch of clusters. Only such a launch reaches the code that reads it.
CLUSTERS_OFFSET = 0x140

MOST_INSTRUCTIONS = 10**6
SIZES = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "128": 16}
OPERATIONS = integers.OPERATIONS | reals.OPERATIONS
SYNCHRONISATION = {
    *("BSSY", "BSYNC", "BREAK", "WARPSYNC", "YIELD", "NOP", "DEPBAR", "MEMBAR", "ERRBAR"),
    *("CCTL", "CGAERRBAR", "UCGABAR_ARV", "UCGABAR_WAIT"),
}

# Gives the bytes of global memory at an address, as an integer.
Memory = Callable[[int, int], int]


@dataclass(frozen=True)
class Launch:
    kernel: str
    blocks: int
    threads: int
    arguments: bytes

    def constants(self) -> bytes:
        memory = bytearray(ARGUMENTS_OFFSET) + self.arguments
        for place, extent in enumerate((self.threads, 1, 1, self.blocks, 1, 1)):
            memory[4 * place : 4 * place + 4] = extent.to_bytes(4, "little")
        memory[CLUSTERS_OFFSET] = 1
        pointer = slice(ARGUMENTS_POINTER_OFFSET, ARGUMENTS_POINTER_OFFSET + 8)
        memory[pointer] = ARGUMENTS_ADDRESS.to_bytes(8, "little")
        return bytes(memory)


class Thread:
    def __init__(self, launch: Launch, block: int, thread: int, memory: Memory) -> None:
        self.executed = 0  # As in Nsight Compute, this includes those whose guard is false.
        self.moved_bytes = 0  # To and from global memory, through the caches.
        self._arguments = launch.arguments
        self._registers = Registers(launch.constants())
        self._position = {"SR_CTAID.X": block, "SR_TID.X": thread, "SR_LANEID": thread % 32}
        self._memory = memory
        self._stack: dict[int, int] = {}
        self._shared: dict[int, int] = {}
        self._has_read_shared = False
        self._vote = False

    def run(self, program: list[Instruction]) -> None:
        registers = self._registers
        place = 0
        while self.executed < MOST_INSTRUCTIONS:
            instruction = program[place]
            opcode, operands = instruction.opcode, instruction.operands
            self.executed += 1
            place += 1
            # If this thread does not store to shared memory, another stores the same data.
            is_active = registers.flag(instruction.guard) or opcode == "STS"
            # BRA.DIV is taken only where the lanes of a warp have parted.
            if not is_active or "DIV" in instruction.modifiers:
                continue
            if opcode == "EXIT":
                if all(map(registers.flag, operands)):
                    return
            elif opcode in ("BRA", "CALL"):
                if all(map(registers.flag, operands[:-1])):
                    place = int(operands[-1], 0) // INSTRUCTION_BYTES
            elif opcode == "RET":
                place = registers.integer(operands[0]) // INSTRUCTION_BYTES
            elif opcode not in SYNCHRONISATION:
                self._execute(instruction)
        raise RuntimeError(f"a thread did not end within {MOST_INSTRUCTIONS} instructions")

    def _execute(self, instruction: Instruction) -> None:
        registers = self._registers
        opcode, operands = instruction.opcode, instruction.operands
        if operation := OPERATIONS.get(opcode.removeprefix("U")):
            operation(registers, instruction.modifiers, *operands)
        elif opcode in ("LD", "LDG", "LDS", "LDL"):
            self._load(instruction)
        elif opcode in ("ST", "STG", "STS", "STL"):
            self._store(instruction)
        elif opcode in ("S2R", "S2UR"):
            registers.set_integer(operands[0], self._position.get(operands[1], 0))
        elif opcode == "SHFL":
            registers.set_integer(operands[1], registers.integer(operands[2]))
        elif opcode in ("VOTE", "VOTEU"):
            registers.set_flag(operands[-2], registers.flag(operands[-1]))
        elif opcode == "BAR":
            self._vote = registers.flag(operands[-1])
        elif opcode == "B2R":
            registers.set_flag(operands[-1], self._vote)
        else:
            raise RuntimeError(f"the instruction {opcode} is not modelled")

    @staticmethod
    def _size(instruction: Instruction) -> int:
        return next((SIZES[name] for name in instruction.modifiers if name in SIZES), 4)

    def _load(self, instruction: Instruction) -> None:
        to, source = instruction.operands
        address, size = self._registers.address(source), self._size(instruction)
        places = range(address, address + size)
        if instruction.opcode == "LDL":
            data = bytes(self._stack.get(place, 0) for place in places)
        elif instruction.opcode == "LDS":
            data = self._read_shared(places)
        elif address >= ARGUMENTS_ADDRESS:
            data = self._arguments[address - ARGUMENTS_ADDRESS :][:size]
        else:
            data = self._memory(address, size).to_bytes(size, "little")
            self.moved_bytes += size
        value = int.from_bytes(data, "little")
        value = signed(value, 8 * size) if {"S8", "S16"} & {*instruction.modifiers} else value
        self._registers.set_integer(to, value, max(size // 4, 1))

    def _read_shared(self, places: range) -> bytes:
        """Shared memory is taken to be copies of the record that this thread last stored."""
        self._has_read_shared = True
        record = [byte for _, byte in sorted(self._shared.items())] or [0]
        return bytes(record[place % len(record)] for place in places)

    def _store(self, instruction: Instruction) -> None:
        to, source = instruction.operands
        address, size = self._registers.address(to), self._size(instruction)
        value = self._registers.integer(source, max(size // 4, 1))
        data = {address + place: value >> 8 * place & 0xFF for place in range(size)}
        if instruction.opcode == "STL":
            self._stack |= data
        elif instruction.opcode == "STG":
            self.moved_bytes += size
        else:
            self._shared = data if self._has_read_shared else self._shared | data
            self._has_read_shared = False
