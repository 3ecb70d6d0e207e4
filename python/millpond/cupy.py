"""CuPy's device arrays and pinned buffers in the pool."""

import functools
import sys
import threading
from typing import Any

import cupy

from . import _blocks, _driver, _errors
from ._library import ANY_STREAM

__all__ = ["install"]

_PER_THREAD_STREAM = 2

# The stream of each live block. Here the collector cannot destroy it along with the block's owner.
_streams: dict[int, Any] = {}


def install() -> None:
    """Makes the pool CuPy's allocator of device memory and of pinned memory.

    Call it before CuPy's first array. It raises TooLateError while CuPy's own pool has one, whose
    memory would stay there when freed. It does not start CUDA itself.
    """
    if _own_pool_is_in_use():
        raise _errors.TooLateError(
            "CuPy has arrays in its own pool: call millpond.cupy.install() before the first one"
        )
    cupy.cuda.set_allocator(_malloc)
    cupy.cuda.set_pinned_memory_allocator(_malloc_pinned)


def _own_pool_is_in_use() -> bool:
    """Also returns that pool's idle memory. It asks only where CuPy can have allocated."""
    pool = cupy.get_default_memory_pool()
    cupy.get_default_pinned_memory_pool().free_all_blocks()
    for device in _driver.devices_in_use():
        with cupy.cuda.Device(device):
            pool.free_all_blocks()
            if pool.used_bytes() > 0:
                return True
    return False


class OutOfMemoryError(_errors.OutOfMemoryError, cupy.cuda.memory.OutOfMemoryError):  # type: ignore[misc]
    """Is caught as CuPy's and as ours, and has the pool's message."""

    def __init__(self, message: str) -> None:
        MemoryError.__init__(self, message)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), self.args


def _lasting_handle(stream: Any) -> int:
    """CuPy's own pool lets an external stream be destroyed before its arrays, so we must too."""
    return ANY_STREAM if isinstance(stream, cupy.cuda.ExternalStream) else int(stream.ptr)


class _Thread(threading.local):
    """Unlike a thread's id, its token is never another thread's."""

    def __init__(self) -> None:
        self.token = object()


_this_thread = _Thread()


def _free(address: int, allocating_thread: object) -> None:
    stream = _streams.pop(address)
    handle = _lasting_handle(stream)
    if handle == _PER_THREAD_STREAM and allocating_thread is not _this_thread.token:
        handle = ANY_STREAM
    _blocks.free(address, handle)


class _Owner:
    """Frees a block on the stream that it was allocated on."""

    __slots__ = ("address", "thread")

    def __init__(self, address: int, stream: Any) -> None:
        self.address = address
        self.thread = _this_thread.token
        _streams[address] = stream

    def __del__(self, is_finalizing: Any = sys.is_finalizing) -> None:
        if not is_finalizing():
            _blocks.when_allowed(functools.partial(_free, self.address, self.thread))


def _malloc(size: int) -> Any:
    if size == 0:
        return cupy.cuda.MemoryPointer(cupy.cuda.Memory(0), 0)
    device = cupy.cuda.runtime.getDevice()
    stream = cupy.cuda.get_current_stream(device)
    try:
        address = _blocks.malloc(size, stream.ptr)
    except _errors.OutOfMemoryError as error:
        raise OutOfMemoryError(str(error)) from None
    memory = cupy.cuda.UnownedMemory(address, size, _Owner(address, stream), device)
    return cupy.cuda.MemoryPointer(memory, 0)


class _PinnedMemory(cupy.cuda.PinnedMemory):  # type: ignore[misc]
    """CuPy keeps a buffer alive during its own copies. This covers the current stream's too."""

    ptr = 0

    def __init__(self, size: int) -> None:
        self.size = size
        self.ptr = _blocks.host_malloc(size)

    def __del__(self, is_finalizing: Any = sys.is_finalizing) -> None:
        if not self.ptr or is_finalizing():
            return
        is_foreign = _blocks.in_foreign_thread()
        stream = ANY_STREAM if is_foreign else _lasting_handle(cupy.cuda.get_current_stream())
        _blocks.when_allowed(functools.partial(_blocks.host_free, self.ptr, stream))


def _malloc_pinned(size: int) -> Any:
    try:
        return cupy.cuda.PinnedMemoryPointer(_PinnedMemory(size), 0)
    except _errors.OutOfMemoryError as error:
        raise OutOfMemoryError(str(error)) from None
