"""Checks that the library's folders are small, include one another in one direction only, and
leave throwing and catching to one header."""

import argparse
import posixpath
import re
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

# A folder may include itself and the folders before it. "" holds the headers that users include.
ORDER = """
    core core/memory
    shape
    functors functors/math functors/reducers functors/random functors/statistics functors/linalg
    functors/nn
    expr
    plan plan/fft plan/solvers plan/nn
    backend/cpu/simd backend/cpu/threads backend/cpu/kernels backend/cpu/passes
    backend/cpu/algorithms backend/cpu/products backend/cpu/fft backend/cpu/solvers backend/cpu/nn
    backend/cpu
    backend/cuda/runtime backend/cuda/kernels backend/cuda/algorithms backend/cuda/fft backend/cuda
    backend/cuda/solvers backend/cuda/nn
    array
    ops/common ops/elementwise ops/reduce ops/nn ops/index ops/sort ops/shape ops/linalg
    ops/random ops/custom
    ops/einsum ops/fft ops/statistics ops/solvers ops/networks
    dynamic
    io/file io/common io/npy io/npz io/safetensors io/csv io/print
    interop/common interop/dlpack interop/mdspan interop/python
    mpi
    precompiled
"""
LEVELS = {folder: level for level, folder in enumerate([*ORDER.split(), ""])}
MOST_HEADERS = 20
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)[>"]', re.MULTILINE)

# What -fno-exceptions and -fno-rtti refuse. Python's binding libraries need both anyway.
KEYWORD = re.compile(r"\b(?:throw|try|catch|dynamic_cast|typeid)\b")
COMMENT_OR_LITERAL = re.compile(r"""//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""")
MAY_THROW = ("core/exceptions.hpp", "interop/python/", "nanobind.hpp", "pybind11.hpp")


def bare_keywords(root: Path, header: str) -> list[str]:
    code = COMMENT_OR_LITERAL.sub(" ", (root / header).read_text(encoding="utf-8"))
    return [] if header.startswith(MAY_THROW) else sorted(set(KEYWORD.findall(code)))


def included_by(root: Path, header: str) -> Iterator[str]:
    """What `header` includes, with the library's own headers all spelled "ndfuse/..."."""
    for bracket, name in INCLUDE.findall((root / header).read_text(encoding="utf-8")):
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(header), name))
        is_relative = bracket == '"' and (root / beside).is_file()
        yield f"ndfuse/{beside}" if is_relative else posixpath.normpath(name)


def may_include(source: str, target: str) -> bool:
    if source.startswith("backend/cuda") and target.startswith("backend/cpu"):
        return False
    return target in LEVELS and LEVELS[target] <= LEVELS[source]


def find_faults(root: Path) -> list[str]:
    """One line for each broken rule among the headers under `root`."""
    headers = sorted(
        path.relative_to(root).as_posix() for path in root.rglob("*") if path.is_file()
    )
    faults = [
        f"{folder}/ has {count} headers, and {MOST_HEADERS} is the most"
        for folder, count in Counter(map(posixpath.dirname, headers)).items()
        if count > MOST_HEADERS
    ]
    xsimd_users: set[str] = set()
    for header in headers:
        source = posixpath.dirname(header)
        if source not in LEVELS:
            faults.append(f"{header}: the folder {source}/ has no level")
            continue
        faults += [
            f"{header}: use the functions of core/exceptions.hpp in place of {keyword}"
            for keyword in bare_keywords(root, header)
        ]
        for name in included_by(root, header):
            library, _, inner = name.partition("/")
            if library == "xsimd":
                xsimd_users.add(header)
            elif library == "ndfuse" and not may_include(source, posixpath.dirname(inner)):
                faults.append(f"{header}: {source}/ may not include {inner}")
    # nvcc cannot compile xsimd, so there must be one place to hide it.
    if len(xsimd_users) != 1:
        faults.append(f"exactly one header must include xsimd, not {sorted(xsimd_users)}")
    return faults


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the folder include/ndfuse")
    faults = find_faults(parser.parse_args().root)
    print("\n".join(faults) or "Every include points the right way")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
