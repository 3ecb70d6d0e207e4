#!/usr/bin/env python3
"""Runs PyTorch jobs under its three allocators and under Millpond, and prints a table of medians.

It needs torch, torchvision, transformers and the millpond package. Each allocator has a process,
which runs every job once to warm up. Then they take turns, so that drift falls on all alike.
A turn is a cold run, which starts with an empty allocator, and a warm one after it. "control" is
the default in a second process: its distance from 1 shows how far the times can be trusted.
"""

import argparse
import json
import os
import random
import statistics
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

HERE = Path(__file__).resolve().parent
SETTINGS = {
    "default": "",
    "control": "",
    "expandable": "expandable_segments:True",
    "async": "backend:cudaMallocAsync",
    "millpond": "",
}
CORES = sorted(os.sched_getaffinity(0))
TIMED_CORE_COUNT = 4
LARGEST_JOB_BYTES = 15 << 30
TIGHT_JOB = "streams_infer"
TIGHT_LIMIT = 1.1
ROW = "{:<24} {:<15}" + " {:>7} {:>6} {:>6} {:>6} {:>5}" * 2 + "  {}"
COLUMNS = ("Spread", "Time", "MiB", "Calls")
TITLES = ("Cold s", *COLUMNS, "Warm s", *COLUMNS)

Run = dict[str, float]


class Worker:
    def __init__(self, allocator: str, jobs: Path) -> None:
        self.allocator = allocator
        variables = {"PYTORCH_CUDA_ALLOC_CONF": SETTINGS[allocator], "PYTHONHASHSEED": "0"}
        self.process = subprocess.Popen(
            [sys.executable, HERE / "worker.py", jobs, allocator],
            env=os.environ | variables,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )

    def report_end(self) -> NoReturn:
        sys.exit(f"The process for {self.allocator} ended with status {self.process.wait()}.")

    def ask(self, request: str) -> None:
        try:
            print(request, file=self.process.stdin, flush=True)
        except BrokenPipeError:
            self.report_end()

    def answer(self) -> Any:
        line = self.process.stdout.readline() if self.process.stdout else ""
        if not line:
            self.report_end()
        return json.loads(line)

    def finish(self) -> None:
        self.process.communicate()
        if self.process.returncode != 0:
            self.report_end()

    def confine(self, cores: list[int]) -> None:
        for thread in Path(f"/proc/{self.process.pid}/task").iterdir():
            with suppress(ProcessLookupError):
                os.sched_setaffinity(int(thread.name), cores)

    def run(self, request: str) -> Run:
        """Cores differ in speed, above all in a virtual machine, so all are timed on the same."""
        self.confine(CORES[-TIMED_CORE_COUNT:])
        self.ask(request)
        run = dict(self.answer())
        self.confine(CORES)
        return run


def median(runs: list[Run], name: str) -> float:
    return statistics.median(run[name] for run in runs)


def figures(runs: list[Run], default_runs: list[Run], state: str) -> list[str]:
    times = [run[f"{state}_seconds"] for run in runs]
    seconds = statistics.median(times)
    return [
        f"{seconds:.3f}",
        f"{(max(times) - min(times)) / seconds:.0%}",
        f"{seconds / median(default_runs, f'{state}_seconds'):.3f}",
        f"{median(runs, f'{state}_bytes') / 2**20:.0f}",
        f"{median(runs, f'{state}_calls'):.0f}",
    ]


def print_rows(job: str, runs_of: dict[str, list[Run]]) -> None:
    for allocator, runs in runs_of.items():
        numbers = [run[name] for run in runs for name in ("cold_result", "warm_result")]
        results = sorted({f"{number:.8g}" for number in numbers}, key=float)
        row = ROW.format(
            job,
            allocator,
            *figures(runs, runs_of["default"], "cold"),
            *figures(runs, runs_of["default"], "warm"),
            results[0] if len(results) == 1 else f"{results[0]} to {results[-1]}",
        )
        print(row, flush=True)


def warm_up(job: str, workers: list[Worker], device_bytes: int) -> None:
    """A first run is mostly the host's work, so as many go at once as the GPU has room for."""
    at_once = max(1, device_bytes // LARGEST_JOB_BYTES)
    for start in range(0, len(workers), at_once):
        group = workers[start : start + at_once]
        for worker in group:
            worker.ask(job)
        for worker in group:
            worker.answer()


def compare(job: str, workers: dict[str, Worker], repeats: int) -> dict[str, list[Run]]:
    runs_of: dict[str, list[Run]] = {allocator: [] for allocator in workers}
    for turn in range(repeats):
        # What one has just returned to the driver must not always slow the same other.
        for allocator in random.Random(turn).sample(list(workers), len(workers)):
            runs_of[allocator].append(workers[allocator].run(job))
    if job == TIGHT_JOB:
        limit = int(TIGHT_LIMIT * runs_of["millpond"][-1]["peak_request"])
        tight = [workers["millpond"].run(f"{job} {limit}") for _ in range(repeats)]
        runs_of[f"limit {limit >> 20} MiB"] = tight
    return runs_of


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="JOB", help="the jobs to run; all by default")
    parser.add_argument("--jobs", type=Path, default=HERE / "jobs.py", help="a file with JOBS")
    parser.add_argument("--repeats", type=int, default=3, help="timed runs of each")
    options = parser.parse_args()
    if options.repeats < 1:
        parser.error("--repeats must be at least 1")

    workers = {allocator: Worker(allocator, options.jobs) for allocator in SETTINGS}
    (known, device_bytes), *_ = [worker.answer() for worker in workers.values()]
    if unknown := [name for name in options.names if name not in known]:
        parser.error(f"there is no job {unknown[0]}; there are {', '.join(known)}")
    print(ROW.format("Job", "Allocator", *TITLES, "Result"))
    for job in options.names or known:
        warm_up(job, list(workers.values()), device_bytes)
        print_rows(job, compare(job, workers, options.repeats))
    for worker in workers.values():
        worker.finish()


if __name__ == "__main__":
    main()
