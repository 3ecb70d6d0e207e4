#!/usr/bin/env python3
"""Runs programs alone and under `millpond run`, checks that their results are equal, and prints
a table of their speeds. It fails if a run fails or is skipped, or if results differ.
"""

import argparse
import os
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent.parent / "build"
EXIT_LINE = re.compile(r"millpond: served (\d+) of (\d+) allocation")
ROW = "{:<24} {:<9} {:>11} {:>11} {:>7}  {:<8} {:>15}  {}"
GRACE_SECONDS = 2
ERROR_LINES_SHOWN = 12
MODES = {"default": [], "no-wait": ["--no-wait"], "fast-copy": ["--fast-copy"]}
# What a program prints besides these is shown in the last column.
MAIN_FIELDS = ("job", "checksum", "iteration_us", "frames_per_second")

# The NAME=VALUE pairs of one line of a program's output.
Result = dict[str, str]


@dataclass
class Program:
    command: list[str]
    # The names of its results. A program with only one need not name it in its output.
    jobs: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    modes: tuple[str, ...] = ("default",)


@dataclass
class Run:
    results: dict[str, Result] = field(default_factory=dict)
    # The hits and allocations of the exit line, which counts for all jobs of the process.
    counts: tuple[int, int] | None = None
    failure: str = ""


def example_programs(options: argparse.Namespace) -> dict[str, list[Program]]:
    def example(name: str, *arguments: int, label: str = "") -> Program:
        return Program([str(options.examples / name), *map(str, arguments)], [label or name])

    def copies(suffix: str) -> Program:
        forms = ("", "_async", "_default", "_2d", "_2d_async")
        jobs = [f"{direction}{form}{suffix}" for form in forms for direction in ("up", "down")]
        command = [str(options.examples / f"pageable_copies{suffix}")]
        return Program(command, jobs, modes=("fast-copy",))

    pipeline = example("pipeline", options.frames)
    pipeline.modes = ("default", "no-wait")
    ways = ("static", "shared", "per_thread", "driver")
    return {
        "pipeline": [pipeline],
        "slow_free": [
            example("slow_free", 1, 2000, label="slow_free, 1 thread"),
            example("slow_free", 6, 300, label="slow_free, 6 threads"),
        ],
        "thrust": [example("thrust_sort", 500)],
        "four_ways": [example(f"four_ways_{way}") for way in ways],
        "copies": [copies(""), copies("_per_thread")],
    }


def torchrun() -> list[str]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    addresses = ["--master-addr=127.0.0.1", "--local-addr=127.0.0.1", f"--master-port={port}"]
    return ["-m", "torch.distributed.run", "--nnodes=1", "--nproc-per-node=1", *addresses]


def python_programs(options: argparse.Namespace) -> dict[str, list[Program]]:
    def python(jobs: list[str], *launcher: str, **environment: str) -> list[Program]:
        command = [sys.executable, *launcher, str(HERE / "jobs.py"), f"--batch={options.batch}"]
        return [Program(command + jobs, jobs, environment)]

    return {
        "resnet": python(["resnet18_infer", "resnet18_train"], PYTORCH_NO_CUDA_MEMORY_CACHING="1"),
        "torch": python(["cudnn", "cublas", "cufft", "graphs", "shared_tensor"]),
        "cupy": python(["cupy"]),
        "jax": python(["jax"]),
        "nccl": python(["nccl"], *torchrun(), NCCL_SOCKET_IFNAME="lo", GLOO_SOCKET_IFNAME="lo"),
    }


def stop(process: subprocess.Popen[bytes]) -> None:
    """Ends a process and its group, first gently so that torchrun can end its workers."""
    for number in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, subprocess.TimeoutExpired):
            os.killpg(process.pid, number)
            process.wait(GRACE_SECONDS)


def execute(command: list[str], environment: dict[str, str], seconds: float) -> tuple[str, str]:
    """Returns both output streams as one text, and why the command failed if it did."""
    # A file, unlike a pipe, cannot be held open against us by a stray child.
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        try:
            process = subprocess.Popen(
                command,
                env=os.environ | environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        except OSError as error:
            return "", str(error)
        try:
            status = process.wait(seconds)
            failure = f"exit status {status}" if status else ""
        except subprocess.TimeoutExpired:
            failure = f"timed out after {seconds:.0f} s"
        finally:
            if process.returncode is None:
                stop(process)
        output.seek(0)
        return output.read(), failure


def run_program(program: Program, prefix: list[str], seconds: float) -> Run:
    if seconds <= 0:
        return Run(failure="skipped, the time is up")
    command = prefix + program.command
    output, failure = execute(command, program.environment, seconds)
    run = Run(failure=failure)
    for line in output.splitlines():
        result = dict(re.findall(r"(\w+)=(\S+)", line))
        if "checksum" in result:
            run.results[result.get("job", program.jobs[0])] = result
        if match := EXIT_LINE.search(line):
            run.counts = (int(match[1]), int(match[2]))
    if failure or (prefix and not run.counts):
        tail = output.splitlines()[-ERROR_LINES_SHOWN:]
        heading = f"{' '.join(command)}: {failure or 'nothing was counted'}"
        print(heading, *tail, sep="\n    ", file=sys.stderr, flush=True)
    return run


def speed(result: Result) -> tuple[str, float]:
    """Returns the speed as text and as a rate, which is 0 if the program does not time itself."""
    if "frames_per_second" in result:
        rate = float(result["frames_per_second"])
        return f"{rate:.1f} fps", rate
    if "iteration_us" in result:
        return f"{result['iteration_us']} us", 1 / float(result["iteration_us"])
    return "-", 0


def verdict(before: Result, after: Result, counts: tuple[int, int] | None) -> str:
    if not before or not after:
        return "FAILED"
    if before["checksum"] != after["checksum"]:
        return "DIFFERS"
    if not counts:
        return "UNSEEN"
    if "allocations" in after and int(after["allocations"]) != counts[1]:
        return "MISCOUNT"
    return "equal"


def report(job: str, mode: str, alone: Run, wrapped: Run) -> bool:
    """Prints a job's row and returns whether all is well with it."""
    before = alone.results.get(job, {})
    after = wrapped.results.get(job, {})
    before_text, before_rate = speed(before)
    after_text, after_rate = speed(after)
    ratio = f"{after_rate / before_rate:.3f}x" if before_rate and after_rate else "-"
    served = "{}/{}".format(*wrapped.counts) if wrapped.counts else "-"
    outcome = verdict(before, after, wrapped.counts)
    notes = [
        f"{name} {before.get(name, '-')} -> {after.get(name, '-')}"
        for name in before | after
        if name not in MAIN_FIELDS
    ]
    for name, run in (("alone", alone), ("millpond", wrapped)):
        if run.failure:
            notes.append(f"{name}: {run.failure}")
    row = ROW.format(job, mode, before_text, after_text, ratio, outcome, served, ", ".join(notes))
    print(row.rstrip(), flush=True)
    return outcome == "equal" and not alone.failure and not wrapped.failure


def compare(program: Program, options: argparse.Namespace, deadline: float) -> bool:
    def run(prefix: list[str]) -> Run:
        return run_program(program, prefix, min(options.timeout, deadline - time.monotonic()))

    alone = run([])
    passed = True
    for mode in program.modes:
        wrapped = run([options.millpond, "run", *MODES[mode], "--"])
        for job in program.jobs:
            passed &= report(job, mode, alone, wrapped)
    return passed


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("programs", nargs="*", help="what to run, in this order (default: all, as --list shows)")
    add("--list", action="store_true", help="list the programs and their jobs")
    add("--millpond", default=str(BUILD / "bin/millpond"), help="the millpond command")
    add("--examples", type=Path, default=BUILD / "examples/bin", help="the built CUDA examples")
    add("--frames", type=int, default=10, help="frames for each thread of the pipeline")
    add("--batch", type=int, default=16, help="images in a batch")
    add("--timeout", type=float, default=60, help="seconds that one run may take")
    add("--budget", type=float, default=600, help="seconds after which the rest is skipped")
    return parser


def main() -> int:
    parser = make_parser()
    options = parser.parse_args()
    options.examples = options.examples.resolve()
    known = example_programs(options) | python_programs(options)
    if options.list:
        for name, programs in known.items():
            print(f"{name}: {'; '.join(job for program in programs for job in program.jobs)}")
        return 0
    for name in options.programs:
        if name not in known:
            parser.error(f"'{name}' is not one of {', '.join(known)}")

    deadline = time.monotonic() + options.budget
    titles = ("Job", "Mode", "Alone", "Millpond", "Speed", "Output", "Served", "Alone -> Millpond")
    print(ROW.format(*titles), flush=True)
    chosen = [program for name in options.programs or known for program in known[name]]
    outcomes = [compare(program, options, deadline) for program in chosen]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
