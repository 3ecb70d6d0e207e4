"""Numba's device arrays in the pool. NUMBA_CUDA_MEMORY_MANAGER=millpond.numba also turns it on."""

import contextlib
import functools
import weakref
from collections.abc import Iterator
from typing import Any

from numba import cuda
from numba.cuda.cudadrv import driver

from . import _blocks, _pool
from ._errors import TooLateError
from ._library import ANY_STREAM

__all__ = ["install"]


def install() -> None:
    """Makes the pool Numba's allocator of device memory.

    Call it before Numba first uses a device; later it raises TooLateError.
    """
    contexts = [device.primary_context for device in driver.driver.devices.values()]
    if any(each and not isinstance(each.memory_manager, _Manager) for each in contexts):
        raise TooLateError(
            "Numba already has a context with another memory manager: call "
            "millpond.numba.install() before its first use of a device"
        )
    cuda.set_memory_manager(_Manager)


class _Manager(cuda.HostOnlyCUDAMemoryManager):  # type: ignore[misc]
    """One for each context. Numba names no stream, so each block is safe on all of them."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # By a key that is never reused, since a finalizer may run after a reset freed its block.
        self._live: dict[object, tuple[int, Any]] = {}
        self._deferred: list[int] = []
        self._deferrals: list[None] = []

    @property
    def interface_version(self) -> int:
        return 1

    def initialize(self) -> None:
        """Numba puts off its own frees of host memory, up to a share of this capacity."""
        if not self.deallocations.memory_capacity:
            _, self.deallocations.memory_capacity = driver.driver.cuMemGetInfo()

    def memalloc(self, size: int) -> Any:
        address = _blocks.malloc(size, ANY_STREAM)
        key = object()
        memory = driver.AutoFreePointer(
            weakref.proxy(self.context),
            driver.binding.CUdeviceptr(address),
            size,
            finalizer=functools.partial(self._release, key),
        )
        self._live[key] = address, memory
        return memory.own()

    def _release(self, key: object) -> None:
        address, _ = self._live.pop(key, (0, None))
        self._deferred.append(address)
        _blocks.when_allowed(self._free_deferred)

    def _free_deferred(self) -> None:
        with contextlib.suppress(IndexError):
            while not self._deferrals:
                _blocks.free(self._deferred.pop(), ANY_STREAM)

    @contextlib.contextmanager
    def defer_cleanup(self) -> Iterator[None]:
        """A free without a stream may wait for the GPU, which the caller wants to rule out."""
        self._deferrals.append(None)
        try:
            with super().defer_cleanup():
                yield
        finally:
            self._deferrals.pop()
            self._free_deferred()

    def reset(self) -> None:
        super().reset()
        for key in list(self._live):
            self._release(key)
        self._free_deferred()

    def get_memory_info(self) -> Any:
        """What is free counts the pool's idle memory, and respects its limit."""
        device = int(self.context.device.id)
        free, total = driver.driver.cuMemGetInfo()
        stats = _pool.stats(device)
        limit = _pool.limit(device) or total
        room = min(free, max(0, limit - stats.held_bytes))
        return cuda.MemoryInfo(free=room + stats.idle_bytes, total=total)

    def get_ipc_handle(self, memory: Any) -> Any:
        if not isinstance(memory.owner, driver.MemoryPointer | driver.OwnedPointer):
            # Borrowed from another library.
            return driver.GetIpcHandleMixin.get_ipc_handle(self, memory)
        block = int(memory.owner.handle)
        base, offset = _blocks.locate(block)
        return cuda.IpcHandle(
            memory,
            driver.driver.cuIpcGetMemHandle(base),
            memory.size,
            self.context.device.get_device_identity(),
            offset=offset + int(memory.handle) - block,
        )


_numba_memory_manager = _Manager
