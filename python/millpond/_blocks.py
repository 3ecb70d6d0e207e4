"""Allocating and freeing, for the adapters that are written in Python."""

import collections
import contextlib
import gc
import sys
import threading
from collections.abc import Callable
from ctypes import c_size_t, c_void_p

from . import _library
from ._library import c, check

_postponed: collections.deque[Callable[[], object]] = collections.deque()


def in_foreign_thread() -> bool:
    """A thread that Python did not start may be in a stream's callback, where CUDA is forbidden."""
    return isinstance(threading.current_thread(), threading._DummyThread)


def when_allowed(release: Callable[[], object]) -> None:
    """For finalizers. On a foreign thread, waits for the next allocation, trim or reading."""
    if in_foreign_thread():
        _postponed.append(release)
    else:
        release()


def catch_up() -> None:
    with contextlib.suppress(IndexError):
        while _postponed:
            _postponed.popleft()()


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
    catch_up()
    status = call(pointer, size, how)
    if status == _library.OUT_OF_MEMORY:
        # Arrays in a reference cycle keep their memory until it is collected.
        gc.collect()
        catch_up()
        status = call(pointer, size, how)
    check(status)
    return pointer.value or 0


def _release(call: Callable[[int, int], int], address: int, stream: int) -> None:
    """A finalizer has nobody to tell of a failure, so it falls back on the whole context."""
    if not sys.is_finalizing() and call(address, stream) != 0:
        call(address, _library.ANY_STREAM)
