import ctypes
import dataclasses
import re
from pathlib import Path

import pytest

import millpond
from millpond import _blocks, _library

MIB = 1 << 20
HEADER = (Path(__file__).parents[2] / "include/millpond.h").read_text()


@pytest.fixture(autouse=True)
def empty_pool():
    yield
    for device in millpond.ALL_DEVICES, millpond.HOST:
        millpond.set_limit(None, device=device)
        millpond.trim(device=device)
        assert millpond.stats(device).held_bytes == 0


@pytest.mark.parametrize("name", ["Options", "Stats"])
def test_the_structures_are_the_headers(name):
    body = re.search(rf"struct millpond_{name.lower()} {{(.*?)}}", HEADER, re.DOTALL)[1]
    declared = re.findall(r"^ +(\w+) (\w+);", body, re.MULTILINE)
    types = {"size_t": ctypes.c_size_t, "uint64_t": ctypes.c_uint64, "int32_t": ctypes.c_int32}
    assert list(getattr(_library, name)._fields_) == [(field, types[t]) for t, field in declared]


def test_stats_follow_a_block_and_trim_returns_it():
    address = _blocks.malloc(1000, 0)
    stats = millpond.stats()
    assert (stats.live_blocks, stats.requested_bytes, stats.padding_bytes) == (1, 1000, 24)
    assert stats.held_bytes == 1024 + stats.pending_bytes + stats.idle_bytes
    assert len(dataclasses.fields(stats)) == len(_library.Stats._fields_) - 1
    _blocks.free(address, 0)
    millpond.trim(keep_bytes=stats.held_bytes)
    assert millpond.stats(0).held_bytes == stats.held_bytes
    millpond.trim()
    assert millpond.stats(0).held_bytes == 0


def test_running_out_names_the_limit_and_leaves_the_pool_usable():
    millpond.set_limit(8 * MIB)
    assert millpond.limit() == 8 * MIB
    with pytest.raises(MemoryError, match="limit") as caught:
        _blocks.malloc(9 * MIB, 0)
    assert type(caught.value) is millpond.OutOfMemoryError
    _blocks.free(_blocks.malloc(8 * MIB, 0), 0)
    millpond.set_limit(None)
    assert millpond.limit() is None


def test_garbage_is_collected_before_running_out():
    class Cycle:
        def __init__(self):
            self.address, self.itself = _blocks.malloc(6 * MIB, 0), self

        def __del__(self):
            _blocks.free(self.address, 0)

    millpond.set_limit(8 * MIB)
    Cycle()
    _blocks.free(_blocks.malloc(6 * MIB, 0), 0)
    assert millpond.stats().live_blocks == 0


def test_the_host_pool_has_its_own_limit_and_accounts():
    millpond.set_limit(4 * MIB, device=millpond.HOST)
    assert (millpond.limit(millpond.HOST), millpond.limit(0)) == (4 * MIB, None)
    address = _blocks.host_malloc(MIB)
    assert millpond.stats(millpond.HOST).requested_bytes == MIB
    assert millpond.stats().requested_bytes == 0
    with pytest.raises(millpond.OutOfMemoryError):
        _blocks.host_malloc(5 * MIB)
    _blocks.host_free(address, 0)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: millpond.set_limit(-1), ValueError, "the limit is -1"),
        (lambda: millpond.set_limit(1 << 64), ValueError, "no number of bytes"),
        (lambda: millpond.set_limit(0), ValueError, "None lifts"),
        (lambda: millpond.set_limit("8G"), TypeError, "whole number, not '8G'"),
        (lambda: millpond.set_limit(8e9), TypeError, "whole number"),
        (lambda: millpond.trim(-5), ValueError, "keep_bytes is -5"),
        (lambda: millpond.stats(7), millpond.Error, "device 7"),
        (lambda: millpond.stats(1 << 32), ValueError, "no device 4294967296"),
    ],
)
def test_bad_arguments_are_named_and_change_nothing(call, error, words):
    millpond.set_limit(8 * MIB)
    with pytest.raises(error, match=words):
        call()
    assert millpond.limit() == 8 * MIB


def test_a_limit_is_set_on_every_device_and_keeps_their_other_options(run_alone):
    script = """
        from millpond import _blocks
        millpond.set_limit(1 << 30)
        millpond.set_limit(1 << 29, device=2)
        print([millpond.limit(device) >> 29 for device in range(4)])
        _blocks.locate(_blocks.malloc(1, 0))
    """
    output = run_alone(script, MILLPOND_EMULATOR_PROFILE="multi", MILLPOND_SHAREABLE="1")
    assert output == "[2, 2, 1, 2]\n"
