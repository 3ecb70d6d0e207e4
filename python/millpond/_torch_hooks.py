"""The native hooks, as torch_hooks/hooks.h declares them, and their accounts in PyTorch's shape."""

import ctypes
from ctypes import POINTER, c_int, c_uint64, c_void_p

from . import _library, _pool

PATH = _library.PREFIX / "lib" / "millpond" / "libmillpond_torch.so"

_MEASURES = ("current", "peak", "allocated", "freed")


class _Gauge(ctypes.Structure):
    _fields_ = tuple((measure, c_uint64) for measure in _MEASURES)


class _Stats(ctypes.Structure):
    _fields_ = (
        ("blocks", _Gauge),
        ("requested_bytes", _Gauge),
        ("allocated_bytes", _Gauge),
        ("reserved_bytes", _Gauge),
        ("failures", c_uint64),
    )


c = ctypes.CDLL(str(PATH))
c.mp_torch_set_error_type.argtypes = (c_void_p, c_void_p)
c.mp_torch_get_stats.argtypes = (c_int, POINTER(_Stats))


def memory_stats(device: int) -> dict[str, object]:
    """Has every key that `memory_summary` reads. What the pool has no such thing as is zero."""
    stats = _Stats()
    c.mp_torch_get_stats(_existing(device), stats)
    nothing = _Gauge()
    return {
        "allocation": _by_pool(stats.blocks),
        "active": _by_pool(stats.blocks),
        "requested_bytes": _by_pool(stats.requested_bytes),
        "allocated_bytes": _by_pool(stats.allocated_bytes),
        "active_bytes": _by_pool(stats.allocated_bytes),
        "reserved_bytes": _by_pool(stats.reserved_bytes),
        "num_ooms": stats.failures,
        "segment": _by_pool(nothing),
        "inactive_split": _by_pool(nothing),
        "inactive_split_bytes": _by_pool(nothing),
        "oversize_allocations": _measures(nothing),
        "oversize_segments": _measures(nothing),
        "num_alloc_retries": 0,
        "num_sync_all_streams": 0,
        "num_device_alloc": 0,
        "num_device_free": 0,
        "max_split_size": -1,
    }


def reset_peaks(device: int) -> None:
    c.mp_torch_reset_peaks(_existing(device))


def reset_sums(device: int) -> None:
    c.mp_torch_reset_sums(_existing(device))


def _existing(device: int) -> int:
    """Raises the pool's error if there is no such device."""
    if device < 0:
        raise ValueError(f"there is no device {device}")
    _pool.limit(device)
    return _library.ordinal(device)


def _measures(gauge: _Gauge) -> dict[str, int]:
    return {measure: getattr(gauge, measure) for measure in _MEASURES}


def _by_pool(gauge: _Gauge) -> dict[str, dict[str, int]]:
    """There is one pool for all sizes, which counts as PyTorch's large one."""
    whole = _measures(gauge)
    return {"all": whole, "large_pool": dict(whole), "small_pool": _measures(_Gauge())}
