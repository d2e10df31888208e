"""Judges the workloads' kernels with no GPU, by the instructions they execute for each byte.

scripts/check/instructions builds the folder that this reads. It exits with 1 if a kernel spills, or
if a workload reaches the limit and is not in OVER_THE_LIMIT, or gets worse than is recorded there.
"""

import argparse
import ctypes
import random
import re
import sys
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import torch
from formula_library import Formula
from instructions.chart import draw
from instructions.listing import Instruction, Resources, disassemble, read_resources
from instructions.thread import ARGUMENTS_OFFSET, Launch, Thread
from suites import WORKLOADS
from workload import EAGER_FAMILIES, Workload

# An H100 issues about 10 instructions in the time that it moves a byte.
LIMIT = 9
SAMPLED_THREADS = 64

# The workloads that are known to reach the limit, and the count that each must stay under.
OVER_THE_LIMIT = {
    "pow": 10,
    "normalize 3": 11.5,
    "silu(group_norm) bf16": 16,
    "logsumexp bf16 32000": 11.5,
    "nearest of 64 centres": 115,
    "layer_norm f16 4099": 17,
    "centre NCHW channels f16": 14.5,
    "softmax f16 77": 16.5,
    "softmax across memory, 3000": 10,
    "sum of rows of 33": 9.5,
    "mean over 7 x 7 f16": 15,
}


@dataclass(frozen=True)
class Recording:
    """What the host code of one call asked the device to do."""

    workload: Workload
    launches: list[Launch]
    operands: list[tuple[range, torch.dtype]]  # The addresses of each, and its type.
    least_bytes: int  # Of the operands and the result.

    def read(self, address: int, size: int) -> int:
        """Operands hold typical numbers. Temporaries hold statistics, which must be positive."""
        for span, dtype in self.operands:
            if address in span:
                data = typical_bytes(dtype, positive=False)
                start = (address - span.start) % len(data)
                break
        else:
            is_double = self.operands[0][1] == torch.float64
            data = typical_bytes(torch.float64 if is_double else torch.float32, positive=True)
            start = address % len(data)
        return int.from_bytes(data[start : start + size], "little")


@cache
def typical_bytes(dtype: torch.dtype, *, positive: bool) -> bytes:
    # A prime number of 16-byte packs, so that no stride keeps meeting the same few.
    count = 4099 * 16 // dtype.itemsize
    generator = torch.Generator().manual_seed(0)
    if dtype.is_floating_point:
        values = torch.randn(count, generator=generator)
    else:
        values = torch.randint(256, (count,), generator=generator)
    return bytes((values.abs() + 1 if positive else values).to(dtype).view(torch.uint8).tolist())


def record(workload: Workload, library: Path, resources: dict[str, Resources]) -> Recording:
    launches = []

    def on_launch(kernel: bytes, blocks: int, threads: int, arguments: int) -> None:
        size = resources[kernel.decode()].constant_bytes - ARGUMENTS_OFFSET
        launches.append(Launch(kernel.decode(), blocks, threads, ctypes.string_at(arguments, size)))

    types = (ctypes.c_char_p, ctypes.c_uint, ctypes.c_uint, ctypes.c_void_p)
    callback = ctypes.CFUNCTYPE(None, *types)(on_launch)
    hook = ctypes.c_void_p.in_dll(ctypes.CDLL(str(library.resolve())), "ndfuse_on_launch")
    hook.value = ctypes.cast(callback, ctypes.c_void_p).value

    # The operands are never touched, so they take addresses and no memory.
    operands = [torch.empty(each.shape, dtype=each.dtype) for each in workload.operands]
    Formula(library, workload.peer.__name__, operands).repeat(1)
    result = workload.peer(*(operand.to("meta") for operand in operands))
    spans = [(range(x.data_ptr(), x.data_ptr() + x.nbytes), x.dtype) for x in operands]
    return Recording(workload, launches, spans, sum(x.nbytes for x in (*operands, result)))


def totals(recording: Recording, programs: dict[str, list[Instruction]]) -> tuple[float, float]:
    """The instructions of all threads of all launches, and the bytes that they load and store."""
    executed = moved = 0.0
    chance = random.Random(0)
    for launch in recording.launches:
        share = launch.blocks * launch.threads / SAMPLED_THREADS
        for sample in range(SAMPLED_THREADS):
            # The samples are spread evenly over the threads of a block.
            place = int((sample + chance.random()) * launch.threads / SAMPLED_THREADS)
            thread = Thread(launch, chance.randrange(launch.blocks), place, recording.read)
            thread.run(programs[launch.kernel])
            executed += thread.executed * share
            moved += thread.moved_bytes * share
    return executed, moved


def measure(
    recording: Recording, programs: dict[str, list[Instruction]], resources: dict[str, Resources]
) -> float:
    """Prints the workload's row, and returns its instructions for each byte."""
    name = recording.workload.name
    per_byte, traffic = (total / recording.least_bytes for total in totals(recording, programs))
    used = [resources[launch.kernel] for launch in recording.launches]
    print(
        f"{name:36} {per_byte:12.1f} {traffic:8.2f} {len(used):9} "
        f"{max(each.registers for each in used):10} {sum(each.spilled_bytes for each in used):8}"
    )
    return per_byte


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with formulas.so, its objects and their logs")
    parser.add_argument("pattern", nargs="?", default="", help="selects by suite/family/name")
    parser.add_argument("--chart", type=Path, help="the SVG file to draw the counts in")
    arguments = parser.parse_args()

    resources = read_resources(arguments.folder)
    # Algorithms branch on what other threads found, and products are cuBLAS's.
    recordings = [
        record(workload, arguments.folder / "formulas.so", resources)
        for workload in WORKLOADS
        if workload.family not in EAGER_FAMILIES and re.search(arguments.pattern, workload.title)
    ]
    kernels = {launch.kernel for recording in recordings for launch in recording.launches}
    programs = disassemble(arguments.folder, kernels)

    faults = [] if recordings else ["No workload matches the pattern"]
    print(f"{'':36} instr./byte  traffic  launches  registers  spilled")
    families: dict[str, list[float]] = {}
    for recording in recordings:
        workload = recording.workload
        per_byte = measure(recording, programs, resources)
        families.setdefault(workload.family, []).append(per_byte)
        limit = OVER_THE_LIMIT.get(workload.name, LIMIT)
        if per_byte >= limit:
            faults.append(f"{workload.name} is not under {limit} instructions a byte")
    if arguments.chart:
        draw(families, LIMIT, arguments.chart)
    faults += [f"{name} spills" for name, used in resources.items() if used.spilled_bytes]
    print("\n".join(faults) or f"None of the {len(resources)} kernels spills")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
