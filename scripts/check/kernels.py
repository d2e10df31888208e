"""Checks that a CUDA file's kernels spill no registers, and that the hot ones move 16 bytes."""

import argparse
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

# Each hot expression: a word that tells its kernel's name from those of the later ones, and how
# many arrays it reads.
HOT = {
    "layer_norm(x + r, w, b)": ("Standardize", 4),
    "softmax(x * s + mask)": ("Softmax", 2),
    "normalize(x)": ("Normalize", 1),
    "layer norm from mean, sqrt": ("Sqrt", 1),
    "x + r": ("Add", 2),
}
WIDE_ACCESS = r"\b{}\.global[.\w:]*\.(?:v4\.[bfsu]32|v2\.[bfsu]64)\b"
RESOURCES = re.compile(
    r"Function properties for (?P<name>\w+)\s+(?P<stack>\d+) bytes stack frame, "
    r"(?P<spills>\d+) bytes spill stores.*(?:\n.*Used (?P<registers>\d+) registers)?"
)


@dataclass
class Function:
    name: str
    registers: int
    stack_bytes: int
    spilled_bytes: int
    wide_loads: int
    wide_stores: int


def compile_functions(source: Path, architecture: str) -> list[Function]:
    """What ptxas reports for each device function of `source`, and what its PTX holds."""
    include = Path(__file__).parents[2] / "include"
    with tempfile.TemporaryDirectory() as folder:
        command = [os.environ.get("CUDACXX", "nvcc"), str(source.resolve()), f"-I{include}"]
        command += ["-std=c++20", "--expt-relaxed-constexpr", "--Werror=all-warnings"]
        command += [f"-arch={architecture}", "-cubin", "--keep", "-Xptxas=-v"]
        result = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
        if result.returncode != 0:
            sys.exit(result.stdout + result.stderr)
        ptx = next(Path(folder).glob("*.ptx")).read_text(encoding="utf-8")

    bodies = dict(re.findall(r"\.entry (\w+)\((.*?)^\}$", ptx, re.MULTILINE | re.DOTALL))
    functions = [
        Function(
            name=found["name"],
            registers=int(found["registers"] or 0),
            stack_bytes=int(found["stack"]),
            spilled_bytes=int(found["spills"]),
            wide_loads=len(re.findall(WIDE_ACCESS.format("ld"), bodies.get(found["name"], ""))),
            wide_stores=len(re.findall(WIDE_ACCESS.format("st"), bodies.get(found["name"], ""))),
        )
        for found in RESOURCES.finditer(result.stdout + result.stderr)
    ]
    if unreported := set(bodies) - {function.name for function in functions}:
        sys.exit(f"ptxas reported nothing on {sorted(unreported)}")
    return functions


def inspect(functions: list[Function], architecture: str) -> list[str]:
    """Prints a row for each hot kernel, and returns a line for each fault."""
    faults = [f"{f.name} spills {f.spilled_bytes} bytes" for f in functions if f.spilled_bytes]
    packed = [f for f in functions if "map_kernel" in f.name and "PackedWalk" in f.name]
    print(f"{architecture:28} registers  stack  spilled  16-byte loads  stores")
    for expression, (word, arrays) in HOT.items():
        kernels = [kernel for kernel in packed if word in kernel.name]
        packed = [kernel for kernel in packed if word not in kernel.name]
        if not kernels:
            faults.append(f"{expression} has no packed kernel")
        for kernel in kernels:
            print(
                f"  {expression:26} {kernel.registers:9} {kernel.stack_bytes:6} "
                f"{kernel.spilled_bytes:8} {kernel.wide_loads:14} {kernel.wide_stores:7}"
            )
            if kernel.wide_stores == 0 or kernel.wide_loads < arrays * kernel.wide_stores:
                faults.append(f"{expression} does not move every array 16 bytes at a time")
    return [f"{architecture}: {fault}" for fault in faults]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("source", type=Path, help="a .cu file")
    parser.add_argument("architectures", nargs="+", help="such as sm_90")
    arguments = parser.parse_args()
    faults: list[str] = []
    for architecture in arguments.architectures:
        faults += inspect(compile_functions(arguments.source, architecture), architecture)
    print("\n".join(faults) or "No kernel spills, and the hot ones move 16 bytes at a time")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
