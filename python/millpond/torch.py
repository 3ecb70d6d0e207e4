"""PyTorch's tensors in the pool."""

import ctypes
from typing import Any

import torch

from . import _pool, _torch_hooks
from ._errors import Error, TooLateError

__all__ = ["install"]

# The type c10::OutOfMemoryError, and c10::Error::Error(c10::SourceLocation, std::string).
_ERROR_TYPE = "_ZTIN3c1016OutOfMemoryErrorE"
_ERROR_CONSTRUCTOR = (
    "_ZN3c105ErrorC1ENS_14SourceLocationENSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE"
)

_is_installed = False


def install() -> None:
    """Makes the pool PyTorch's allocator of device memory, for the rest of the process.

    Call it before PyTorch first uses CUDA; later it raises TooLateError. It does not start CUDA
    itself, and a second call does nothing.
    """
    global _is_installed
    if _is_installed:
        return
    if torch.version.cuda is None:
        raise Error(f"PyTorch {torch.__version__} was built without CUDA")
    if torch.cuda.is_initialized():
        raise TooLateError(
            "PyTorch has already started CUDA with its own allocator: call "
            "millpond.torch.install() before the first use of a CUDA tensor, stream or device"
        )
    _share_error_type()
    try:
        torch.cuda.memory.change_current_allocator(_allocator())
    except RuntimeError as error:
        raise TooLateError(f"PyTorch already has another allocator: {error}") from error
    _answer_questions()
    _pool.before_shrinking.append(_torch_hooks.c.mp_torch_note_reserved)
    _is_installed = True


def _allocator() -> Any:
    allocator = torch.cuda.memory.CUDAPluggableAllocator(
        str(_torch_hooks.PATH), "mp_torch_malloc", "mp_torch_free"
    )
    hooks = allocator.allocator()
    hooks.set_record_stream_fn(_address(_torch_hooks.c, "mp_torch_record_stream"))
    hooks.set_reset_fn(_address(_torch_hooks.c, "mp_torch_empty_cache"))
    return allocator


def _address(library: ctypes.CDLL, symbol: str) -> int | None:
    return ctypes.cast(getattr(library, symbol, None) or 0, ctypes.c_void_p).value


def _share_error_type() -> None:
    """Where PyTorch has no such symbols, running out is a RuntimeError with the same words."""
    library = ctypes.CDLL(torch._C.__file__)
    _torch_hooks.c.mp_torch_set_error_type(
        _address(library, _ERROR_TYPE), _address(library, _ERROR_CONSTRUCTOR)
    )


def _answer_questions() -> None:
    """These have no hook. They are replaced below `torch.cuda`, so imported names follow too."""
    answers = {
        "_cuda_memoryStats": _torch_hooks.memory_stats,
        "_cuda_resetPeakMemoryStats": _torch_hooks.reset_peaks,
        "_cuda_resetAccumulatedMemoryStats": _torch_hooks.reset_sums,
        "_cuda_setMemoryFraction": _set_fraction,
        "_cuda_getMemoryFraction": _fraction,
        "_accelerator_isAllocatorInitialized": torch.cuda.is_initialized,
        "_accelerator_emptyCache": torch.cuda.empty_cache,
        "_accelerator_getDeviceStats": _torch_hooks.memory_stats,
        "_accelerator_resetPeakStats": _torch_hooks.reset_peaks,
        "_accelerator_resetAccumulatedStats": _torch_hooks.reset_sums,
    }
    for name, answer in answers.items():
        if hasattr(torch._C, name):
            setattr(torch._C, name, answer)


def _total_bytes(device: int) -> int:
    return int(torch.cuda.get_device_properties(device).total_memory)


def _set_fraction(fraction: float, device: int) -> None:
    limit_bytes = max(1, int(fraction * _total_bytes(device)))
    _pool.set_limit(limit_bytes if fraction < 1 else None, device=device)


def _fraction(device: int) -> float:
    limit_bytes = _pool.limit(device)
    return 1.0 if limit_bytes is None else min(1.0, limit_bytes / _total_bytes(device))
