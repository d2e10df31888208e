"""Draws the instructions for each byte of every workload, as a row of dots for each family."""

from pathlib import Path

from matplotlib import pyplot, ticker


def draw(families: dict[str, list[float]], limit: float, path: Path) -> None:
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ndfuse", "font.size": 9})
    chart, axes = pyplot.subplots(figsize=(7, 2.6), layout="constrained")
    for row, counts in enumerate(families.values()):
        # Neighbours are staggered, so that none hides another.
        heights = [row + (at % 5 - 2) / 8 for at in range(len(counts))]
        colours = ["#2a7ab0" if count < limit else "#c8552b" for count in sorted(counts)]
        axes.scatter(sorted(counts), heights, s=16, c=colours)
    axes.set_yticks(range(len(families)), list(families))
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter(ticker.FormatStrFormatter("%g"))
    axes.set_xlabel(f"Instructions for each byte. Under {limit}, memory can set a kernel's speed")
    axes.axvline(limit, color="black", linewidth=0.8)
    axes.invert_yaxis()
    chart.savefig(path, metadata={"Date": None, "Creator": None, "Format": None, "Type": None})
