"""Usage: repeat.py SCRIPT [ARGUMENT...]

Runs a Python script once for each line of input, each time in a new process with a new context.
Its imports, which take far longer than most jobs, are made once beforehand.
"""

import os
import runpy
import sys


def main() -> None:
    sys.argv = sys.argv[1:]
    # Otherwise an import may start CUDA, which does not survive a fork.
    os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"
    runpy.run_path(sys.argv[0])
    while sys.stdin.readline():
        if os.fork() == 0:
            runpy.run_path(sys.argv[0], run_name="__main__")
            return
        if os.wait()[1] != 0:
            sys.exit(f"{sys.argv[0]} failed")


if __name__ == "__main__":
    main()
