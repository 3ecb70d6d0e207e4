"""Allocating and freeing, for the adapters that are written in Python."""

import gc
import sys
from collections.abc import Callable
from ctypes import c_size_t, c_void_p

from . import _library
from ._library import c, check


def malloc(size: int, stream: int) -> int:
    return _allocate(c.millpond_malloc, size, stream)


def host_malloc(size: int) -> int:
    return _allocate(c.millpond_host_malloc, size, _library.HOST_READ_WRITE)


def free(address: int, stream: int) -> None:
    _release(c.millpond_free, address, stream)


def host_free(address: int, stream: int) -> None:
    _release(c.millpond_host_free, address, stream)


def locate(address: int) -> tuple[int, int]:
    """The driver allocation that holds a block, and the block's offset in it."""
    base, offset = c_void_p(), c_size_t()
    check(c.millpond_locate(address, base, offset))
    return base.value or 0, offset.value


def _allocate(call: Callable[[c_void_p, int, int], int], size: int, how: int) -> int:
    pointer = c_void_p()
    size = _library.size(size, "the size")
    status = call(pointer, size, how)
    if status == _library.OUT_OF_MEMORY:
        # Arrays in a reference cycle keep their memory until it is collected.
        gc.collect()
        status = call(pointer, size, how)
    check(status)
    return pointer.value or 0


def _release(call: Callable[[int, int], int], address: int, stream: int) -> None:
    """A finalizer has nobody to tell of a failure, so it falls back on the whole context."""
    if not sys.is_finalizing() and call(address, stream) != 0:
        call(address, _library.ANY_STREAM)
