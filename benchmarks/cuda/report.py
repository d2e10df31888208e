"""Prints the GPU benchmark's table and summary, writes its CSV, and judges the speed targets."""

import csv
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from statistics import geometric_mean

# The targets are for the main suite on an H100. Speed is the better PyTorch's time over ndfuse's.
MEAN_TARGET = 1.15
FLOOR_TARGET = 0.8
# Times vary by about this much between machines of one kind, so a miss within it is no failure.
MARGIN = 0.05

HEADING = f"{'microseconds':36}{'ndfuse':>9}{'eager':>9}{'compiled':>9}{'copy':>8}{'speed':>7}"


@dataclass(frozen=True)
class Result:
    """Times are in microseconds. `copy` is what a device copy takes to move as many bytes."""

    suite: str
    family: str
    workload: str
    ndfuse: float
    eager: float
    compiled: float | None
    copy: float
    error: float
    right: bool

    @property
    def speed(self) -> float:
        return min(self.eager, self.compiled or self.eager) / self.ndfuse


def table_row(result: Result) -> str:
    compiled = "-" if result.compiled is None else f"{result.compiled:.1f}"
    remark = "" if result.right else f"  WRONG by {result.error:.1e}"
    return (
        f"  {result.workload:34}{result.ndfuse:9.1f}{result.eager:9.1f}{compiled:>9}"
        f"{result.copy:8.1f}{result.speed:7.2f}{remark}"
    )


def write_csv(path: Path, results: list[Result]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow([*(field.name for field in fields(Result)), "speed"])
        for result in results:
            cells = [*asdict(result).values(), result.speed]
            writer.writerow(f"{cell:.5g}" if isinstance(cell, float) else cell for cell in cells)


def mean_speed(results: list[Result]) -> float:
    return geometric_mean(result.speed for result in results)


def print_means(suite: str, results: list[Result]) -> None:
    print(f"\nSpeed in geometric mean, {suite} suite")
    for family in dict.fromkeys(result.family for result in results):
        members = [result for result in results if result.family == family]
        print(f"  {f'{family} ({len(members)})':20}{mean_speed(members):6.2f}")
    over_eager = geometric_mean(result.eager / result.ndfuse for result in results)
    print(
        f"  {f'all ({len(results)})':20}{mean_speed(results):6.2f}, and {over_eager:.2f} over eager"
    )
    for result in sorted(results, key=lambda result: result.speed):
        if result.speed < FLOOR_TARGET:
            print(f"  under {FLOOR_TARGET}: {result.workload}, {result.speed:.2f}")


def judge_target(subject: str, speed: float, target: float) -> bool:
    passed = speed >= target * (1 - MARGIN)
    shortfall = f"within {MARGIN:.0%}" if passed else "MISSED"
    print(
        f"Target of {target} for {subject}: {speed:.3f}, {'met' if speed >= target else shortfall}"
    )
    return passed


def summarise(results: list[Result], main_count: int, *, with_compiled: bool) -> bool:
    """Whether every answer is right and no target is missed.

    The mean's target needs all `main_count` workloads of the main suite. Both need torch.compile.
    """
    for suite in dict.fromkeys(result.suite for result in results):
        print_means(suite, [result for result in results if result.suite == suite])
    wrong = sum(not result.right for result in results)
    print(f"\n{len(results) - wrong} answers are right and {wrong} wrong")

    main = [result for result in results if result.suite == "main"]
    if not main or not with_compiled:
        print("The targets are not judged: they need the main suite and torch.compile")
        return wrong == 0
    slowest = min(main, key=lambda result: result.speed)
    passed = judge_target(f"the slowest ({slowest.workload})", slowest.speed, FLOOR_TARGET)
    if len(main) == main_count:
        passed &= judge_target("the mean", mean_speed(main), MEAN_TARGET)
    else:
        print(f"The mean's target is not judged: {len(main)} of {main_count} workloads ran")
    return passed and wrong == 0
