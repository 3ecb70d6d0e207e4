#!/usr/bin/env python3
"""Checks `millpond explain` on a GPU: that it names each cause that examples/cuda/stalls.cu stages,
that its advice cures the stall, and what recording costs a job. It fails if a check does.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
BUILD = HERE.parent / "build"
TOLERANCE = 0.1
CURED_SECONDS = 0.001
TIMEOUT_SECONDS = 120
# Each cause, and its blocker.
CAUSES = {
    "own_stream": "long_kernel",
    "event": "long_kernel",
    "legacy_stream": "long_kernel",
    "busy_gpu": "long_kernel",
    "other_process": "stalls",
    "loading": "long_kernel",
    "full_queue": "long_kernel",
}


def output_of(*command: object) -> str:
    words = [str(word) for word in command]
    run = subprocess.run(words, capture_output=True, text=True, timeout=TIMEOUT_SECONDS, check=True)
    return run.stdout


def number_in(text: str, pattern: str) -> float:
    match = re.search(pattern, text, re.MULTILINE)
    if not match:
        raise ValueError(f"'{pattern}' is missing from: {text}")
    return float(match[1])


def explain(millpond: Path, *program: object) -> tuple[str, Any]:
    """Returns what was printed, and the report."""
    with tempfile.TemporaryDirectory() as folder:
        output = output_of(millpond, "explain", "-o", Path(folder) / "run.mpr", "--", *program)
        report = output_of(millpond, "report", "--json", *Path(folder).iterdir())
    return output, json.loads(report)


def stage(options: argparse.Namespace, *arguments: str) -> tuple[float, Any]:
    """Returns the seconds that the program says it waited, and the report."""
    output, report = explain(options.millpond, options.stalls, *arguments)
    return number_in(output, r"wait_us=([\d.]+)") / 1e6, report


def error_of(cause: str, waited: float, report: Any, blocker: str) -> float:
    """How far the parts are from the wait, or 1 if the cause or the blocker is wrong."""
    stalls = [stall for process in report["processes"] for stall in process["stalls"]]
    stall = min(stalls, key=lambda each: abs(each["wait_seconds"] - waited), default=None)
    if (
        not stall
        or stall["cause"] != cause
        or not re.search(blocker, json.dumps(stall["blocker"]))
        or cause not in [finding["key"] for finding in report["findings"]]
    ):
        print(f"{cause}: waited {waited} s, and the nearest stall is {stall}", file=sys.stderr)
        return 1
    parts = stall["parts"]
    error = float(abs(parts[f"{cause}_seconds"] + parts["own_run_seconds"] - waited) / waited)
    if error > TOLERANCE:
        print(f"{cause}: waited {waited} s, and the parts are {parts}", file=sys.stderr)
    return error


def check_cause(options: argparse.Namespace, cause: str) -> bool:
    runs = [stage(options, cause) for _ in range(options.runs)]
    errors = [error_of(cause, *run, f'"name": "{CAUSES[cause]}"') for run in runs]
    right = sum(error <= TOLERANCE for error in errors)
    cured, report = stage(options, cause, "cured")
    waited = statistics.median(seconds for seconds, _ in runs)
    print(
        f"{cause:<14} right in {right} of {options.runs}, off by {max(errors):.1%} at most; "
        f"{waited * 1e3:.2f} ms, and {cured * 1e3:.2f} ms with {len(report['findings'])} findings "
        "once cured",
        flush=True,
    )
    return right == options.runs and cured < CURED_SECONDS and not report["findings"]


def check_clean(options: argparse.Namespace) -> bool:
    findings = sum(len(stage(options, "clean")[1]["findings"]) for _ in range(options.runs))
    print(f"{'clean':<14} {findings} findings in {options.runs} runs", flush=True)
    return findings == 0


def check_framework(options: argparse.Namespace) -> bool:
    output, report = explain(options.millpond, sys.executable, HERE / "framework_stalls.py")
    passed = True
    for cause in ("own_stream", "legacy_stream", "busy_gpu"):
        waits = [float(text) / 1e6 for text in re.findall(rf"^{cause} (\S+)", output, re.MULTILINE)]
        errors = [error_of(cause, wait, report, '"library": "PyTorch"') for wait in waits]
        right = sum(error <= TOLERANCE for error in errors)
        print(f"{cause:<14} behind PyTorch: right in {right} of {len(waits)}", flush=True)
        passed &= 0 < right == len(waits)
    cured = number_in(output, r"^cured (\S+)") / 1e6
    print(f"{cured * 1e3:.2f} ms on a non-blocking stream of high priority", flush=True)
    return passed


def time_job(server: subprocess.Popen[str]) -> float:
    assert server.stdin and server.stdout
    print(file=server.stdin, flush=True)
    return number_in(server.stdout.readline(), r"([\d.]+) s$")


def check_job(options: argparse.Namespace) -> bool:
    def start(*prefix: object) -> subprocess.Popen[str]:
        words = [str(word) for word in (*prefix, sys.executable, HERE / "repeat.py", *options.job)]
        return subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    with tempfile.TemporaryDirectory() as folder:
        plain = start()
        explained = start(options.millpond, "explain", "-o", Path(folder) / "run.mpr", "--")
        pairs = []
        for _ in range(1 + options.runs):
            pairs.append((time_job(plain), time_job(explained)))
            print("alone {} s, recorded {} s".format(*pairs[-1]), flush=True)
        plain.communicate()
        print(*explained.communicate()[0].splitlines()[:2], sep="\n")
    alone, recorded = (statistics.median(times) for times in zip(*pairs[1:], strict=True))
    print(f"after the first: alone {alone} s, recorded {recorded} s, {recorded / alone - 1:+.1%}")
    return bool(recorded <= (1 + TOLERANCE) * alone)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--millpond", type=Path, default=BUILD / "bin/millpond", help="the millpond command")
    add("--stalls", type=Path, default=BUILD / "examples/bin/stalls", help="the built example")
    add("--runs", type=int, default=10, help="runs of each")
    add("--causes", nargs="+", choices=CAUSES, default=list(CAUSES), help="the causes to stage")
    add("--framework", action="store_true", help="stage stalls behind PyTorch instead; needs CuPy")
    add("job", nargs="*", help="time this Python script instead. It prints a line: '... 1.5 s'.")
    options = parser.parse_args()
    if options.job:
        return 0 if check_job(options) else 1
    if options.framework:
        return 0 if check_framework(options) else 1
    outcomes = [check_cause(options, cause) for cause in options.causes] + [check_clean(options)]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
