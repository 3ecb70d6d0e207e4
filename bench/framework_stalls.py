"""Makes a 0.2 ms CuPy kernel wait behind 10 to 20 ms of PyTorch's work in the same process, in
three ways, and prints the microseconds of each wait. It knows nothing of Millpond.
"""

import statistics
import time
from typing import Any

import cupy
import torch

ROUNDS = 10
SOURCE = """
extern "C" __global__ void short_kernel()
{
    for (long long start = clock64(); clock64() - start < 380000;)
        continue;
}
"""


def main() -> None:
    kernel = cupy.RawKernel(SOURCE, "short_kernel")
    matrix = torch.randn(8192, 8192, device="cuda")

    def wait_on(stream: Any) -> float:
        start = time.perf_counter()
        kernel((1,), (1024,), (), stream=stream)
        stream.synchronize()
        return (time.perf_counter() - start) * 1e6

    def wait_behind_torch(stream: Any) -> float:
        torch.mm(matrix, matrix)
        time.sleep(0.0002)
        microseconds = wait_on(stream)
        torch.cuda.synchronize()
        return microseconds

    urgent = torch.cuda.Stream(priority=-1)
    streams = {
        "own_stream": cupy.cuda.Stream.null,
        "legacy_stream": cupy.cuda.Stream(),
        "busy_gpu": cupy.cuda.Stream(non_blocking=True),
    }
    cure = cupy.cuda.Stream.from_external(urgent)
    torch.mm(matrix, matrix)
    torch.cuda.synchronize()
    for stream in [*streams.values(), cure] * 2:
        wait_on(stream)

    for number, (cause, stream) in enumerate(streams.items()):
        # Waits of different lengths can be told apart in the report.
        matrix = matrix[512 * number :, 512 * number :].contiguous()
        wait_behind_torch(stream)
        for _ in range(ROUNDS):
            print(f"{cause} {wait_behind_torch(stream):.1f}")
    print(f"cured {statistics.median(wait_behind_torch(cure) for _ in range(ROUNDS)):.1f}")


if __name__ == "__main__":
    main()
