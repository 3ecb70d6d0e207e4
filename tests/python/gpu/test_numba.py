import numpy
import pytest
from numba import cuda

import millpond

MIB = 1 << 20


def test_arrays_are_in_the_pool_until_their_last_view_goes():
    before = millpond.stats().requested_bytes
    array = cuda.to_device(numpy.arange(MIB, dtype=numpy.int32))
    view = array[10:12]
    del array
    assert millpond.stats().requested_bytes == before + 4 * MIB
    assert view.copy_to_host().tolist() == [10, 11]
    del view
    assert millpond.stats().requested_bytes == before


def test_deferred_cleanup_frees_nothing_until_it_ends():
    array = cuda.device_array(MIB)
    live_blocks = millpond.stats().live_blocks
    with cuda.defer_cleanup():
        del array
        assert millpond.stats().live_blocks == live_blocks
    assert millpond.stats().live_blocks == live_blocks - 1


def test_the_limit_bounds_what_is_free():
    limit = millpond.stats().held_bytes + 64 * MIB
    millpond.set_limit(limit)
    assert 64 * MIB <= cuda.current_context().get_memory_info().free <= limit
    with pytest.raises(millpond.OutOfMemoryError):
        cuda.device_array(1024 * MIB)


def test_another_process_opens_a_view_of_a_shareable_array(run_alone):
    script = """
        import multiprocessing, numpy
        from numba import cuda

        def read(handle):
            with handle as array:
                assert array.copy_to_host().tolist() == [5, 6, 7]

        if __name__ == "__main__":
            before, array = cuda.device_array(999), cuda.to_device(numpy.arange(8))
            spawn = multiprocessing.get_context("spawn")
            child = spawn.Process(target=read, args=[array[5:].get_ipc_handle()])
            child.start()
            child.join()
            print(child.exitcode, millpond.stats().live_blocks)
    """
    variables = {"MILLPOND_SHAREABLE": "1", "NUMBA_CUDA_MEMORY_MANAGER": "millpond.numba"}
    assert run_alone(script, **variables) == "0 2\n"


def test_installing_too_late_is_an_error(run_alone):
    run_alone("""
        from numba import cuda
        cuda.device_array(1)
        with pytest.raises(millpond.TooLateError, match="before its first use"):
            millpond.numba.install()
    """)
