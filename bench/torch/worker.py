"""A process with one allocator, which runs the jobs that compare.py names on its standard input.

Usage: worker.py JOBS.py [millpond]
A line of input is a job's name and, for Millpond, perhaps a limit. An answer is a line of JSON.
"""

import gc
import json
import random
import runpy
import sys
import time
from collections.abc import Callable

import torch

import millpond

IS_POOLED = sys.argv[2:] == ["millpond"]


def device_used_bytes() -> int:
    free_bytes, total_bytes = torch.cuda.mem_get_info()
    return int(total_bytes - free_bytes)


def driver_calls() -> int:
    """Those that took or returned memory so far. With `async`, PyTorch does not count them."""
    stats = torch.cuda.memory_stats()
    own_calls = stats.get("num_device_alloc", 0) + stats.get("num_device_free", 0)
    return int(millpond.stats().driver_calls if IS_POOLED else own_calls)


def measure(job: Callable[[], float]) -> dict[str, float]:
    """Runs the job on an empty allocator, and again on what that then holds."""
    torch.cuda.reset_peak_memory_stats()
    used_before = device_used_bytes()
    answer = {}
    for state in ("cold", "warm"):
        random.seed(1)
        torch.manual_seed(1)
        calls_before = driver_calls()
        start = time.perf_counter()
        answer[f"{state}_result"] = job()
        answer[f"{state}_seconds"] = time.perf_counter() - start
        answer[f"{state}_bytes"] = device_used_bytes() - used_before
        answer[f"{state}_calls"] = driver_calls() - calls_before
        gc.collect()
        # Or a full collection of all that was imported would fall into one run and not the next.
        gc.freeze()
        # cuBLAS would keep 33 MiB for each stream that a run has used.
        torch._C._cuda_clearCublasWorkspaces()
    answer["peak_request"] = torch.cuda.memory_stats().get("requested_bytes.all.peak", 0)
    return answer


def main() -> None:
    if IS_POOLED:
        millpond.torch.install()
    torch.set_default_device("cuda")
    answers, sys.stdout = sys.stdout, sys.stderr
    jobs = {job.__name__: job for job in runpy.run_path(sys.argv[1])["JOBS"]}
    print(json.dumps([list(jobs), torch.cuda.mem_get_info()[1]]), file=answers, flush=True)
    for line in sys.stdin:
        name, *limit = line.split()
        if IS_POOLED:
            millpond.set_limit(int(limit[0]) if limit else None)
        answer = measure(jobs[name])
        torch.cuda.empty_cache()
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
