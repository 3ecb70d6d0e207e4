import cupy
import cupyx
import numpy
import pytest
import torch

import millpond

MIB = 1 << 20

SPIN = cupy.RawKernel(
    'extern "C" __global__ void spin() { for (auto s = clock64(); clock64() - s < 1e9;); }', "spin"
)


def test_arrays_are_in_the_pool():
    before = millpond.stats().requested_bytes
    array = cupy.arange(1000, dtype=cupy.int64)
    assert millpond.stats().requested_bytes == before + 8000
    assert int(cupy.sort(array[::-1])[10]) == 10
    del array
    assert millpond.stats().requested_bytes == before
    assert cupy.empty(0).size == 0
    assert cupy.get_default_memory_pool().total_bytes() == 0


def test_pinned_buffers_are_in_the_host_pool_and_not_rounded():
    before = millpond.stats(millpond.HOST).requested_bytes
    pinned = cupyx.empty_pinned(5 * MIB, numpy.uint8)
    assert millpond.stats(millpond.HOST).requested_bytes == before + 5 * MIB
    cupy.full(5 * MIB, 7, cupy.uint8).get(out=pinned)
    assert (pinned == 7).all()
    del pinned
    assert millpond.stats(millpond.HOST).requested_bytes == before


def test_an_array_is_freed_on_its_own_stream_even_if_that_was_dropped():
    copy = cupy.full(64 * MIB, 0, cupy.uint8)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True):
        array = cupy.full(64 * MIB, 1, cupy.uint8)
        SPIN((1,), (1,), ())
        copy.data.copy_from_device_async(array.data, array.nbytes)
    del array
    next_owners = [cupy.full(64 * MIB, 2, cupy.uint8) for _ in range(4)]
    cupy.cuda.Device().synchronize()
    assert int(copy.max()) == 1
    assert all(int(each.min()) == 2 for each in next_owners)


def test_running_out_is_cupys_error_and_ours():
    millpond.set_limit(millpond.stats().held_bytes + 64 * MIB)
    with pytest.raises(cupy.cuda.memory.OutOfMemoryError, match="limit") as caught:
        cupy.empty(1024 * MIB, cupy.uint8)
    assert isinstance(caught.value, millpond.OutOfMemoryError)


def test_pytorch_and_cupy_take_turns_at_60_percent_of_a_limit():
    limit = 4096 * MIB
    count = limit * 6 // 10
    millpond.set_limit(limit)
    for turn in range(1, 4):
        tensor = torch.full((count,), turn, dtype=torch.uint8, device="cuda")
        assert tensor.max().item() == turn
        del tensor
        with cupy.cuda.Stream(non_blocking=True):
            array = cupy.full(count, turn + 100, cupy.uint8)
            assert int(array[-1]) == turn + 100
            del array
    assert count <= millpond.stats().peak_held_bytes <= limit


def test_pytorch_may_borrow_an_array_and_record_a_stream_on_it():
    before = millpond.stats().live_blocks
    tensor = torch.from_dlpack(cupy.ones(1000))
    tensor.record_stream(torch.cuda.Stream())
    assert tensor.sum().item() == 1000
    del tensor
    assert millpond.stats().live_blocks == before


def test_installing_too_late_is_an_error(run_alone):
    run_alone("""
        import cupy
        array = cupy.empty(10)
        with pytest.raises(millpond.TooLateError, match="before the first"):
            millpond.cupy.install()
        del array
        millpond.cupy.install()
        array = cupy.empty(10)
        assert millpond.stats().live_blocks == 1
    """)


def test_an_array_that_dies_in_a_callback_is_freed():
    before = millpond.stats().live_blocks
    stream, arrays = cupy.cuda.Stream(), [cupy.empty(MIB)]
    stream.launch_host_func(list.clear, arrays)
    stream.synchronize()
    assert millpond.stats().live_blocks == before
