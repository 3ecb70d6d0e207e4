#!/usr/bin/env python3
"""Runs the OpenCV pipeline in each of its modes and under `millpond run`, and prints a table of
medians. It fails if a run fails or if the checksums differ.
"""

import argparse
import re
import shlex
import statistics
import subprocess
import sys
from pathlib import Path

BUILD = Path(__file__).resolve().parent.parent.parent / "build"
ROW = "{:<14} {:>9} {:>17} {:>8} {:>12} {:>8}  {}"
TITLES = ("Mode", "Frames/s", "Range", "Speed", "Of prealloc", "Peak MB", "Checksum")

# The NAME=VALUE pairs of the program's output.
Result = dict[str, str]


def commands(options: argparse.Namespace) -> dict[str, list[str]]:
    def pipeline(mode: str) -> list[str]:
        return [str(options.program.resolve()), mode, str(options.frames), str(options.threads)]

    return {
        "default": pipeline("default"),
        "millpond run": [options.millpond, "run", "--", *pipeline("default")],
        "prealloc": pipeline("prealloc"),
        "pooled": pipeline("pooled"),
        "bound": pipeline("bound"),
    }


def run(command: list[str], seconds: float) -> Result:
    try:
        process = subprocess.run(
            command, capture_output=True, text=True, timeout=seconds, check=False
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        sys.exit(f"{shlex.join(command)}: {error}")
    result = dict(re.findall(r"(\w+)=(\S+)", process.stdout))
    if process.returncode != 0 or "checksum" not in result:
        heading = f"{shlex.join(command)}: no result, exit status {process.returncode}"
        sys.exit(f"{heading}\n{process.stderr}".rstrip())
    return result


def values(results: list[Result], name: str) -> list[float]:
    return [float(result[name]) for result in results]


def print_table(runs: dict[str, list[Result]]) -> None:
    rates = {mode: values(results, "fps") for mode, results in runs.items()}
    medians = {mode: statistics.median(rates[mode]) for mode in runs}
    print(ROW.format(*TITLES))
    for mode, results in runs.items():
        row = ROW.format(
            mode,
            f"{medians[mode]:.1f}",
            f"{min(rates[mode]):.1f} to {max(rates[mode]):.1f}",
            f"{medians[mode] / medians['default']:.2f}x",
            f"{medians[mode] / medians['prealloc']:.0%}",
            f"{statistics.median(values(results, 'peak_over_start_mb')):.0f}",
            " ".join(sorted({result["checksum"] for result in results})),
        )
        print(row)


def count(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--program", type=Path, default=BUILD / "bench/opencv/opencv_pipeline", help="the pipeline")
    add("--millpond", default=str(BUILD / "bin/millpond"), help="the millpond command")
    add("--frames", type=count, default=10, help="frames for each thread")
    add("--threads", type=count, default=8, help="threads, each with a stream")
    add("--repeats", type=count, default=5, help="runs of each mode")
    add("--timeout", type=float, default=120, help="seconds that one run may take")
    return parser


def main() -> None:
    options = make_parser().parse_args()
    runs: dict[str, list[Result]] = {}
    # The modes take turns, so that a drift in the machine's speed falls on all alike.
    for _ in range(options.repeats):
        for mode, command in commands(options).items():
            runs.setdefault(mode, []).append(run(command, options.timeout))
    print_table(runs)
    if len({result["checksum"] for results in runs.values() for result in results}) > 1:
        sys.exit("The checksums differ.")


if __name__ == "__main__":
    main()
