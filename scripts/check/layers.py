"""Checks that the library's folders include one another in one direction only."""

import argparse
import posixpath
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# A folder may include itself and the folders of lower level. The back ends share a level, so
# neither includes the other. "" holds the headers that users include.
LEVELS = {
    "core": 0,
    "layout": 1,
    "memory": 2,
    "math": 3,
    "expr": 4,
    "cpu": 5,
    "cuda": 5,
    "array": 6,
    "ops": 7,
    "io": 8,
    "": 9,
}
INCLUDE = re.compile(r'^\s*#\s*include\s*([<"])([^>"]+)[>"]', re.MULTILINE)


def folder_of(header: str) -> str:
    """The first folder of a path inside the library, or "" for a header at its top."""
    return header.partition("/")[0] if "/" in header else ""


def included_by(root: Path, header: str) -> Iterator[str]:
    """What `header` includes, with the library's own headers all spelled "ndfuse/..."."""
    for bracket, name in INCLUDE.findall((root / header).read_text(encoding="utf-8")):
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(header), name))
        is_relative = bracket == '"' and (root / beside).is_file()
        yield f"ndfuse/{beside}" if is_relative else posixpath.normpath(name)


def may_include(source: str, target: str) -> bool:
    return source == target or (target in LEVELS and LEVELS[target] < LEVELS[source])


def find_faults(root: Path) -> list[str]:
    """One line for each broken rule among the headers under `root`."""
    faults: list[str] = []
    xsimd_users: set[str] = set()
    for path in sorted(path for path in root.rglob("*") if path.is_file()):
        header = path.relative_to(root).as_posix()
        source = folder_of(header)
        if source not in LEVELS:
            faults.append(f"{header}: the folder {source}/ has no level")
            continue
        for name in included_by(root, header):
            library, _, inner = name.partition("/")
            if library == "xsimd":
                xsimd_users.add(header)
            elif library == "ndfuse" and not may_include(source, folder_of(inner)):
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
