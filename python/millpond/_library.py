"""The C library, as millpond.h declares it."""

import ctypes
import operator
import os
from ctypes import POINTER, c_char_p, c_int, c_int32, c_size_t, c_uint64, c_void_p
from pathlib import Path

from ._errors import Error, OutOfMemoryError

PREFIX = Path(__file__).with_name("_native")

OUT_OF_MEMORY = 2
UNSUPPORTED = 7
ANY_STREAM = -1
HOST_READ_WRITE = 0
NO_LIMIT = c_size_t(-1).value


class Options(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("limit_bytes", c_size_t),
        ("shareable", c_int32),
        ("peer_access", c_int32),
        ("host_kind", c_int32),
        ("copy_threads", c_int32),
    )


class Stats(ctypes.Structure):
    _fields_ = (
        ("size", c_size_t),
        ("held_bytes", c_uint64),
        ("requested_bytes", c_uint64),
        ("padding_bytes", c_uint64),
        ("pending_bytes", c_uint64),
        ("idle_bytes", c_uint64),
        ("peak_held_bytes", c_uint64),
        ("live_blocks", c_uint64),
        ("driver_calls", c_uint64),
        ("fences", c_uint64),
        ("page_moves", c_uint64),
    )


def _load() -> ctypes.CDLL:
    """An extension may have loaded a copy already, and two copies would be two pools."""
    name = "libmillpond.so.0"
    try:
        return ctypes.CDLL(name, mode=os.RTLD_NOLOAD)
    except OSError:
        pass
    try:
        return ctypes.CDLL(str(PREFIX / "lib" / name))
    except OSError as error:
        raise ImportError(f"cannot load Millpond's library; install with pip: {error}") from None


c = _load()
c.millpond_malloc.argtypes = (POINTER(c_void_p), c_size_t, c_void_p)
c.millpond_free.argtypes = (c_void_p, c_void_p)
c.millpond_locate.argtypes = (c_void_p, POINTER(c_void_p), POINTER(c_size_t))
c.millpond_host_malloc.argtypes = (POINTER(c_void_p), c_size_t, c_int)
c.millpond_host_free.argtypes = (c_void_p, c_void_p)
c.millpond_get_options.argtypes = (c_int, POINTER(Options))
c.millpond_set_options.argtypes = (c_int, POINTER(Options))
c.millpond_get_stats.argtypes = (c_int, POINTER(Stats))
c.millpond_trim.argtypes = (c_int, c_size_t)
c.millpond_last_error.restype = c_char_p


def last_error() -> str:
    return os.fsdecode(c.millpond_last_error())


def check(status: int) -> None:
    if status != 0:
        raise (OutOfMemoryError if status == OUT_OF_MEMORY else Error)(last_error())


def size(value: int, name: str) -> int:
    """ctypes would wrap a number that does not fit, without a word."""
    if not 0 <= _whole(value, name) <= NO_LIMIT:
        raise ValueError(f"{name} is {value}, which is no number of bytes")
    return operator.index(value)


def ordinal(device: int) -> int:
    if c_int(_whole(device, "device")).value != device:
        raise ValueError(f"there is no device {device}")
    return operator.index(device)


def _whole(value: int, name: str) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None


def text(value: str | bytes, name: str) -> bytes:
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError(f"{name} contains a null character")
    return encoded
