#!/usr/bin/env python3
"""Fails unless each deliberate bug in tests/mutants compiles, and then fails a test."""

import argparse
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Mutant:
    title: str
    path: str
    original: str
    mutated: str


@dataclass(frozen=True)
class Suite:
    folder: str
    profile: str

    @property
    def program(self) -> str:
        return f"millpond_{self.folder}_tests"


# The old driver has neither stream ids nor virtual memory, which brings other code into play.
SUITES = (
    Suite("units", "default"),
    Suite("pool", "default"),
    Suite("host", "default"),
    Suite("pool", "old"),
)


def parse_mutant(paragraph: str) -> Mutant:
    title, path, *lines = paragraph.splitlines()
    removed = [line[2:] for line in lines if line.startswith("- ")]
    added = [line[2:] for line in lines if line.startswith("+ ")]
    if not removed or len(removed) + len(added) != len(lines):
        sys.exit(f"{title}: expected lines that start with '- ', then any that start with '+ '")
    original = (ROOT / path).read_text()
    pattern = r"\s+".join(re.escape(word) for line in removed for word in line.split())
    mutated, count = re.subn(pattern, lambda _: "\n".join(added), original)
    if count != 1:
        sys.exit(f"{title}: its text occurs {count} times in {path}, and must occur once")
    return Mutant(title, path, original, mutated)


def read_mutants() -> list[Mutant]:
    files = sorted((ROOT / "tests/mutants").glob("*.txt"))
    return [parse_mutant(part) for file in files for part in file.read_text().strip().split("\n\n")]


def run(*command: str | Path) -> None:
    """Shows the output only of a failure, which ends the script."""
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode != 0:
        sys.exit(f"{result.stdout}{result.stderr}failed: {' '.join(map(str, command))}")


def copy_if_changed(source: str, target: str) -> None:
    """Keeps the times of the other files, so that a second run builds little."""
    if not os.path.exists(target) or Path(source).read_bytes() != Path(target).read_bytes():
        shutil.copy(source, target)


def copy_tree(tree: Path) -> None:
    tree.mkdir(parents=True, exist_ok=True)
    for name in ("CMakeLists.txt", "README.md", "LICENSE"):
        copy_if_changed(str(ROOT / name), str(tree / name))
    for name in ("cmake", "docs", "emulator", "examples", "include", "python", "src", "tests"):
        shutil.copytree(ROOT / name, tree / name, copy_function=copy_if_changed, dirs_exist_ok=True)
    for copy in list(tree.glob("*/**/*")):
        if copy.is_file() and not (ROOT / copy.relative_to(tree)).exists():
            copy.unlink()


def compile_suites(build: Path) -> None:
    programs = sorted({suite.program for suite in SUITES})
    jobs = str(len(os.sched_getaffinity(0)))
    run("cmake", "--build", build, "--parallel", jobs, "--target", "millpond_emulator", *programs)


def first_failure(build: Path, suite: Suite) -> str | None:
    """Stops at the first test that fails, crashes or hangs, and names it."""
    environment = os.environ | {
        "LD_LIBRARY_PATH": str(build / "lib/millpond/emulator"),
        "MILLPOND_EMULATOR_PROFILE": suite.profile,
        "MILLPOND_TEST_SEED": "1",
    }
    with subprocess.Popen(
        [build / "bin" / suite.program, "-sabotage"],
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        errors="replace",
        start_new_session=True,
    ) as process:
        assert process.stdout
        for line in process.stdout:
            if failure := re.match(r"(?:\[  FAILED  \]|FAILED) (.+)", line):
                os.killpg(process.pid, signal.SIGKILL)
                return f"{suite.folder}.{suite.profile}: {failure[1]}"
    if process.returncode != 0:
        sys.exit(f"{suite.program} ended with status {process.returncode}, but named no test")
    return None


def failing_test(build: Path, changed_path: str = "") -> str | None:
    compile_suites(build)
    first = ("units", Path(changed_path).parent.name)
    suites = sorted(SUITES, key=lambda suite: suite.folder not in first)
    return next(filter(None, (first_failure(build, suite) for suite in suites)), None)


def is_caught(mutant: Mutant, tree: Path, build: Path) -> bool:
    print(f"{mutant.title} ({mutant.path})", flush=True)
    (tree / mutant.path).write_text(mutant.mutated)
    try:
        test = failing_test(build, mutant.path)
    finally:
        (tree / mutant.path).write_text(mutant.original)
    print(f"    fails {test}" if test else "    SURVIVES", flush=True)
    return test is not None


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where to copy the tree and build it")
    parser.add_argument("--only", default="", help="a pattern for the titles of the bugs to try")
    arguments = parser.parse_args()
    mutants = [mutant for mutant in read_mutants() if re.search(arguments.only, mutant.title)]
    if not mutants:
        parser.error("no bug has such a title")

    tree, build = arguments.folder.resolve() / "tree", arguments.folder.resolve() / "build"
    copy_tree(tree)
    options = ("-DCMAKE_BUILD_TYPE=Release", "-DMILLPOND_TESTS=ON", "-DMILLPOND_INSTALL=OFF")
    run("cmake", "-S", tree, "-B", build, *options)
    if test := failing_test(build):
        sys.exit(f"With no bug put in, a test fails already: {test}")
    caught = sum(is_caught(mutant, tree, build) for mutant in mutants)
    print(f"{caught} of {len(mutants)} bugs fail a test.")
    return 0 if caught == len(mutants) else 1


if __name__ == "__main__":
    sys.exit(main())
