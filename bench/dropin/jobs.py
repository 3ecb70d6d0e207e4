"""GPU jobs in Python that know nothing of Millpond.

Each named job prints one line with a checksum of its results and the median time of a warm step.
A job sets up, yields its step and cleans up. A step keeps no state, so its result does not depend
on how often it ran, and it returns a short list on the host, so it has waited for the GPU. Jobs
import their own framework, so that one which is missing fails only the jobs that need it.
"""

import argparse
import hashlib
import statistics
import sys
import time
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from multiprocessing.connection import Connection
from typing import Any

Step = Callable[[], object]
Job = Callable[[int], Iterator[Step]]

WARM_UP_STEPS = 5
FEWEST_TIMED_STEPS = 15
PEER_TIMEOUT_SECONDS = 30


def seeded_torch() -> Any:
    import torch

    torch.manual_seed(0)
    torch.backends.cudnn.deterministic = True
    return torch


def digest(tensor: Any) -> object:
    """Sums a tensor of any of the frameworks into 16 numbers on the host."""
    return tensor.reshape(16, -1).sum(1).tolist()


def gradient_step(model: Any, inputs: Any) -> Step:
    first_weights = next(model.parameters())

    def step() -> object:
        model.zero_grad()
        model(inputs).square().mean().backward()
        return digest(first_weights.grad)

    return step


def resnet18_and_images(batch: int) -> tuple[Any, Any]:
    from torchvision.models import resnet18

    torch = seeded_torch()
    return resnet18(weights=None).cuda(), torch.randn(batch, 3, 224, 224).cuda()


def resnet18_infer(batch: int) -> Iterator[Step]:
    model, images = resnet18_and_images(batch)
    model.eval().requires_grad_(False)
    yield lambda: model(images).sum(1).tolist()


def resnet18_train(batch: int) -> Iterator[Step]:
    yield gradient_step(*resnet18_and_images(batch))


def cudnn(batch: int) -> Iterator[Step]:
    torch = seeded_torch()
    layers = []
    for _ in range(4):
        layers += [torch.nn.Conv2d(64, 64, 3, padding=1), torch.nn.BatchNorm2d(64), torch.nn.ReLU()]
    model = torch.nn.Sequential(*layers).cuda()
    yield gradient_step(model, torch.randn(batch, 64, 112, 112).cuda())


def cublas(_batch: int) -> Iterator[Step]:
    matrix = seeded_torch().randn(2048, 2048).cuda()
    yield lambda: digest(matrix @ matrix @ matrix)


def cufft(batch: int) -> Iterator[Step]:
    torch = seeded_torch()
    images = torch.randn(batch, 1024, 1024).cuda()
    yield lambda: digest(torch.fft.irfft2(torch.fft.rfft2(images).square()))


def graphs(_batch: int) -> Iterator[Step]:
    torch = seeded_torch()
    weights = torch.randn(1024, 1024).cuda() / 32

    def forward() -> Any:
        values = weights
        for _ in range(16):
            values = torch.tanh(values @ weights)
        return values

    # cuBLAS cannot start up inside a capture.
    forward()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        result = forward()

    def step() -> object:
        result.zero_()
        graph.replay()
        return digest(result)

    yield step


def double_shared_tensors(connection: Connection) -> None:
    torch = seeded_torch()
    while (tensor := connection.recv()) is not None:
        tensor.mul_(2)
        torch.cuda.synchronize()
        del tensor
        connection.send(None)


def shared_tensor(_batch: int) -> Iterator[Step]:
    torch = seeded_torch()
    context = torch.multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    child = context.Process(target=double_shared_tensors, args=(theirs,), daemon=True)
    child.start()
    theirs.close()
    original = torch.randn(256, 256).cuda()

    def step() -> object:
        tensor = original.clone()
        torch.cuda.synchronize()
        ours.send(tensor)
        if not ours.poll(PEER_TIMEOUT_SECONDS):
            raise TimeoutError("the child process did not answer")
        ours.recv()
        if not torch.equal(tensor, original * 2):
            raise ValueError("the child's writes did not reach the shared tensor")
        return digest(tensor)

    yield step
    ours.send(None)
    child.join(PEER_TIMEOUT_SECONDS)
    if child.exitcode != 0:
        raise ChildProcessError(f"the child process ended with {child.exitcode}")


def nccl(_batch: int) -> Iterator[Step]:
    """Needs the environment that torchrun sets."""
    torch = seeded_torch()
    torch.cuda.set_device(0)
    torch.distributed.init_process_group("nccl", timeout=timedelta(seconds=PEER_TIMEOUT_SECONDS))
    original = torch.randn(4096, 4096).cuda()

    def step() -> object:
        values = original.clone()
        gathered = torch.zeros_like(original)
        for _ in range(8):
            torch.distributed.all_reduce(values)
            torch.distributed.all_gather_into_tensor(gathered, values)
        return digest(gathered)

    yield step
    torch.distributed.destroy_process_group()


def small_whole_numbers() -> Any:
    """A matrix whose square is exact, whichever algorithm a library's tuning picks."""
    import numpy

    return numpy.random.default_rng(0).integers(0, 4, (2048, 2048)).astype("float32")


def cupy(_batch: int) -> Iterator[Step]:
    from cupy import asarray, sort

    matrix = asarray(small_whole_numbers())
    yield lambda: digest(sort((matrix @ matrix).astype("int32").ravel()))


def jax(_batch: int) -> Iterator[Step]:
    from jax import device_put, devices, jit

    def work(matrix: Any) -> Any:
        values = matrix
        for _ in range(8):
            values = (values @ matrix) % 7
        return values.astype("int32").sum(1)

    # Naming the GPU keeps JAX from falling back to the CPU.
    matrix = device_put(small_whole_numbers(), devices("gpu")[0])
    compiled = jit(work)
    yield lambda: compiled(matrix).tolist()


JOBS: dict[str, Job] = {
    job.__name__: job
    for job in (
        resnet18_infer,
        resnet18_train,
        cudnn,
        cublas,
        cufft,
        graphs,
        shared_tensor,
        nccl,
        cupy,
        jax,
    )
}


def measure(step: Step, seconds: float) -> str:
    warm_up_results = [step() for _ in range(WARM_UP_STEPS)]
    times: list[float] = []
    end = time.perf_counter() + seconds
    while len(times) < FEWEST_TIMED_STEPS or time.perf_counter() < end:
        start = time.perf_counter()
        step()
        times.append(time.perf_counter() - start)
    checksum = hashlib.sha256(repr([*warm_up_results, step()]).encode()).hexdigest()[:16]
    return f"checksum={checksum} iteration_us={statistics.median(times) * 1e6:.1f}"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="+", choices=JOBS)
    parser.add_argument("--batch", type=int, default=16, help="images in a batch")
    parser.add_argument("--seconds", type=float, default=0.4, help="how long to time each job")
    options = parser.parse_args()

    status = 0
    for name in options.jobs:
        try:
            with contextmanager(JOBS[name])(options.batch) as step:
                print(f"job={name} {measure(step, options.seconds)}", flush=True)
        except Exception:  # noqa: BLE001 - one job's failure must not end the others
            traceback.print_exc()
            print(f"{name} failed", file=sys.stderr, flush=True)
            status = 1
    return status


if __name__ == "__main__":
    sys.exit(main())
