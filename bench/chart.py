#!/usr/bin/env python3
"""Draws the README's chart from the CSV file of millpond-bench. It needs Matplotlib."""

import argparse
import csv
from pathlib import Path
from typing import Any

from matplotlib import rcParams
from matplotlib.figure import Figure

PANELS = {
    "pair": "One size",
    "churn": "800 live blocks",
    "threads": "8 threads",
    "handoff": "Freed by another thread",
}
# Fastest last. cudaMalloc is left out, because its bar would hide the others.
ALLOCATORS = ("cudaMallocAsync", "CUB", "RMM pool", "RMM arena", "PyTorch", "Millpond")
OURS = "#1b6ca8"
THEIRS = "#a9b4bd"


def draw_panel(axes: Any, title: str, times: dict[str, int]) -> None:
    values = [times.get(name, 0) for name in ALLOCATORS]
    colours = [OURS if name == "Millpond" else THEIRS for name in ALLOCATORS]
    bars = axes.barh(ALLOCATORS, values, color=colours)
    labels = [f"{value:,}" if value else "not measured" for value in values]
    axes.bar_label(bars, labels, padding=3)
    axes.set_title(title, loc="left", fontsize="medium", fontweight="bold")
    axes.set_xlim(0, 1.35 * max(*values, 1))
    axes.set_xticks([])
    axes.tick_params(length=0)
    axes.spines[["top", "right", "bottom"]].set_visible(False)


def draw(rows: list[dict[str, str]]) -> Figure:
    figure = Figure(figsize=(10, 2.6), layout="constrained")
    panels = figure.subplots(1, len(PANELS), sharey=True)
    for axes, (benchmark, title) in zip(panels, PANELS.items(), strict=True):
        chosen = [row for row in rows if row["benchmark"] == benchmark]
        draw_panel(axes, title, {row["allocator"]: int(row["nanoseconds"]) for row in chosen})
    panels[0].invert_yaxis()
    figure.supxlabel(
        f"Nanoseconds for one allocation and one free on an {rows[0]['device']}. "
        "Each panel has its own scale.",
        fontsize="medium",
    )
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("times", type=Path, help="what millpond-bench --csv wrote")
    parser.add_argument("chart", type=Path, help="the picture to write, such as chart.svg")
    options = parser.parse_args()
    try:
        rows = list(csv.DictReader(options.times.read_text().splitlines()))
    except OSError as error:
        parser.error(str(error))
    if not rows:
        parser.error(f"{options.times} holds no times")
    # Equal times give an equal file, and its text stays text.
    rcParams.update({"svg.hashsalt": "millpond", "svg.fonttype": "none"})
    draw(rows).savefig(options.chart, metadata={"Date": None})


if __name__ == "__main__":
    main()
