"""Turns the suite's results into the table and the chart of docs/internals/performance.md."""

import argparse
import json
import re
import statistics
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from matplotlib import pyplot, ticker

PEERS = {
    "eigen": "Eigen",
    "xtensor": "xtensor",
    "onednn": "oneDNN",
    "pytorch": "PyTorch",
    "pytorch_compiled": "torch.compile",
}
CONTENDERS = {"ndfuse": "ndfuse", **PEERS, "hand_written": "xsimd loop", "memcpy": "memcpy"}
FORMULAS = {
    "add": "x + y",
    "arithmetic": "x * y + x * 2 - y",
    "scale_shift": "x * w + b",
    "add_transposed": "x + y.T",
    "image": "uint8 HWC to float CHW",
    "add_layer_norm": "layer_norm(x + y)",
}
LEAST_HEADLINE_SPEED = 0.9
LEAST_SWEEP_SPEED = 0.8


@dataclass
class Result:
    group: str
    label: str
    microseconds: dict[str, float]

    @property
    def best_peer(self) -> str:
        # Of the peers, only xtensor has both kinds of rank.
        if self.group.startswith("tiny"):
            return "xtensor"
        return min(PEERS.keys() & self.microseconds.keys(), key=self.microseconds.__getitem__)

    @property
    def speed(self) -> float:
        """Above 1, ndfuse is faster than the best peer."""
        return self.microseconds[self.best_peer] / self.microseconds["ndfuse"]


def label_of(op: str, shape: str, axis: str) -> str:
    extents = " x ".join(f"{int(extent):,}" for extent in shape.split("x"))
    return f"{FORMULAS.get(op, op)}, {extents}" + (f", axis {axis}" if axis else "")


def read_results(paths: list[Path]) -> list[Result]:
    results = []
    for path in paths:
        runs = json.loads(path.read_text())["benchmarks"]
        for run in sorted(runs, key=lambda run: run["family_index"]):
            if run.get("error_occurred"):
                raise SystemExit(f"{run['name']}: {run['error_message']}")
            name = re.match(r"(.+)/(\w+)/(\d+(?:x\d+)+)(?:/axis(\d))?", run["name"])
            if name and run.get("aggregate_name") == "median":
                times = {key: run[key] for key in (*CONTENDERS, "ndfuse_o2") if key in run}
                results.append(Result(name[1], label_of(*name.groups("")[1:]), times))
    return results


def figure(microseconds: float | None) -> str:
    if microseconds is None:
        return ""
    return f"{float(f'{microseconds:.3g}'):,g}"


def table(header: list[str], rows: list[list[str]]) -> str:
    lines = ["| " + " | ".join(row) + " |" for row in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines)


def marked(speed: float, least: float) -> str:
    return f"**{speed:.2f}**" if speed < least else f"{speed:.2f}"


def headline_table(results: list[Result]) -> str:
    rows = [
        [
            result.label,
            marked(result.speed, LEAST_HEADLINE_SPEED),
            *(figure(result.microseconds.get(key)) for key in CONTENDERS),
        ]
        for result in results
    ]
    mean = statistics.geometric_mean(result.speed for result in results)
    rows.append(["Geometric mean", f"{mean:.2f}", *[""] * len(CONTENDERS)])
    return table(["Workload", "Speed", *CONTENDERS.values()], rows)


def sweep_table(groups: dict[str, list[Result]]) -> str:
    rows = []
    for group, results in groups.items():
        worst = min(results, key=lambda result: result.speed)
        below = sum(result.speed < LEAST_SWEEP_SPEED for result in results)
        rows.append(
            [
                group.split("/")[1].replace("_", " ") + (", 4 x 4" if "tiny" in group else ""),
                f"{statistics.geometric_mean(result.speed for result in results):.2f}",
                f"{below} of {len(results)}",
                f"{marked(worst.speed, LEAST_SWEEP_SPEED)}: {worst.label}, "
                f"beside {PEERS[worst.best_peer]}",
            ]
        )
    return table(["Sweep", "Geometric mean", f"Below {LEAST_SWEEP_SPEED}", "Worst"], rows)


def draw(results: list[Result], path: Path) -> None:
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ndfuse", "font.size": 9})
    chart, axes = pyplot.subplots(figsize=(7, 5), layout="constrained")
    bars = axes.barh(
        [result.label for result in results],
        [result.speed - 1 for result in results],
        left=1,
        color=["#2a7ab0" if result.speed >= 1 else "#c8552b" for result in results],
    )
    axes.bar_label(bars, [f"{r.speed:.2f} {PEERS[r.best_peer]}" for r in results], padding=3)
    axes.set_xscale("log", base=2)
    speeds = [1, *(result.speed for result in results)]
    axes.set_xlim(min(speeds) / 1.7, max(speeds) * 1.7)
    axes.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axes.set_xlabel("ndfuse's speed over the best peer's")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    chart.savefig(path, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})


def replace_section(page: str, name: str, text: str) -> str:
    before, start, rest = page.partition(f"<!-- {name} -->\n")
    _, end, after = rest.partition(f"<!-- end of {name} -->")
    if not end:
        raise SystemExit(f"the page has no place for the {name}")
    return f"{before}{start}{text}\n{end}{after}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("page", type=Path)
    parser.add_argument("results", type=Path, nargs="+", help="Google Benchmark's JSON")
    arguments = parser.parse_args()
    groups: dict[str, list[Result]] = defaultdict(list)
    for result in read_results(arguments.results):
        groups[result.group].append(result)
    headlines = groups.pop("headline")
    page = replace_section(arguments.page.read_text(), "workloads", headline_table(headlines))
    groups["sweep/all of those at `-O2`"] = [
        replace(
            result, microseconds=result.microseconds | {"ndfuse": result.microseconds["ndfuse_o2"]}
        )
        for group, results in groups.items()
        if group.startswith("sweep")
        for result in results
    ]
    groups = dict(sorted(groups.items(), key=lambda item: item[0].startswith("tiny")))
    page = replace_section(page, "sweeps", sweep_table(groups))
    draw(headlines, arguments.page.with_suffix(".svg"))
    arguments.page.write_text(page)


if __name__ == "__main__":
    main()
