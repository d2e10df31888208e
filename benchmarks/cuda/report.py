"""Prints the CUDA benchmark's times as a table, with each target met or missed.

Exits with 1 if a target is missed or a time of ndfuse's is absent. The targets are for an H100.
"""

import argparse
import csv
import sys
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

# Milliseconds by who ran ("ndfuse", "eager" or "compiled") and operation, at one shape.
Times = dict[tuple[str, str], float]

# How many arrays of the full shape each operation reads or writes. A copy moves two.
ARRAYS_MOVED = {"add": 3, "normalize": 2, "layer_norm": 2, "softmax": 2, "add_layer_norm": 3}

# The least share of the copy's bandwidth, speed over eager and speed over compiled.
PLAIN_TARGETS = (0.85, 1.0, 1.0)
FUSED_TARGETS = (None, 1.5, None)


def read_times(lines: Iterable[str]) -> dict[tuple[int, int], Times]:
    shapes: dict[tuple[int, int], Times] = {}
    for who, operation, rows, columns, milliseconds in csv.reader(lines):
        shapes.setdefault((int(rows), int(columns)), {})[who, operation] = float(milliseconds)
    return shapes


def judge(times: Times, operation: str) -> list[tuple[float | None, str]]:
    """Each of the three ratios, if it was measured, and its verdict, if it has a target."""
    copy = times["ndfuse", "copy"] * ARRAYS_MOVED[operation] / 2
    peers = (copy, times.get(("eager", operation)), times.get(("compiled", operation)))
    targets = FUSED_TARGETS if operation == "add_layer_norm" else PLAIN_TARGETS
    verdicts: list[tuple[float | None, str]] = []
    for peer, target in zip(peers, targets, strict=True):
        ratio = None if peer is None else peer / times["ndfuse", operation]
        if target is None:
            verdicts.append((ratio, ""))
        elif ratio is None:
            verdicts.append((ratio, "not run"))
        else:
            verdicts.append((ratio, "met" if ratio >= target else "MISSED"))
    return verdicts


def print_shape(rows: int, columns: int, times: Times) -> Counter[str]:
    """Returns how often each verdict came."""
    tally: Counter[str] = Counter()
    headings = "".join(f"   {text:14}" for text in ("of the copy", "over eager", "over compiled"))
    print(f"\n{f'{rows} x {columns}':16}{'ms':>9}{'GB/s':>7}{headings}".rstrip())
    for operation, arrays in {"copy": 2, **ARRAYS_MOVED}.items():
        if ("ndfuse", operation) not in times or ("ndfuse", "copy") not in times:
            print(f"{operation:16} not measured")
            tally["absent"] += 1
            continue
        milliseconds = times["ndfuse", operation]
        bandwidth = arrays * rows * columns * 4 / milliseconds / 1e6
        line = f"{operation:16}{milliseconds:9.4f}{bandwidth:7.0f}"
        for ratio, verdict in judge(times, operation) if operation != "copy" else []:
            line += f"   {'-' if ratio is None else f'{ratio:.3f}':>6} {verdict:7}"
            tally[verdict] += 1
        print(line.rstrip())
    return tally


def report(lines: Iterable[str]) -> int:
    shapes = read_times(lines)
    if not shapes:
        print("There are no times to report")
        return 1
    print("Targets: 0.85 of the copy's bandwidth, and a speed of 1 over each PyTorch mode;")
    print("for add_layer_norm, a speed of 1.5 over eager.")
    tally: Counter[str] = Counter()
    for (rows, columns), times in shapes.items():
        tally += print_shape(rows, columns, times)
    print(f"\n{tally['met']} targets met, {tally['MISSED']} missed, {tally['not run']} not run")
    return 1 if tally["MISSED"] or tally["absent"] else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("times", type=Path, help="the CSV from the benchmark and torch_times.py")
    return report(parser.parse_args().times.read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    sys.exit(main())
