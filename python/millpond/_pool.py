"""Statistics, limit and trim of the pool that every adapter shares."""

import ctypes
import dataclasses
from collections.abc import Callable
from typing import Final

from . import _blocks, _library
from ._library import c, check

ALL_DEVICES: Final = -1
"""In place of a device's ordinal: every device."""

HOST: Final = -2
"""In place of a device's ordinal: the pool of host memory."""

# For adapters that keep a peak of their own.
before_shrinking: list[Callable[[], object]] = []


@dataclasses.dataclass(frozen=True)
class Stats:
    """The accounts, in which held = requested + padding + pending + idle."""

    held_bytes: int
    """Taken from the driver."""
    requested_bytes: int
    """Asked for, in live blocks."""
    padding_bytes: int
    """Added to live blocks by alignment."""
    pending_bytes: int
    """Freed, and waiting for queued work or for a graph to be destroyed."""
    idle_bytes: int
    """Ready for reuse."""
    peak_held_bytes: int
    """The most held since the process began or the device was last trimmed."""
    live_blocks: int
    driver_calls: int
    """Calls that took, mapped, unmapped or returned memory."""
    fences: int
    """Events recorded to learn when freed memory is safe."""
    page_moves: int
    """Idle pages mapped at a new address."""


def stats(device: int = ALL_DEVICES) -> Stats:
    """Reads the accounts of a device, their sum for ALL_DEVICES, or those of HOST."""
    _blocks.catch_up()
    raw = _library.Stats(size=ctypes.sizeof(_library.Stats))
    check(c.millpond_get_stats(_library.ordinal(device), raw))
    return Stats(*(getattr(raw, field.name) for field in dataclasses.fields(Stats)))


def trim(keep_bytes: int = 0, *, device: int = ALL_DEVICES) -> None:
    """Returns idle memory to the driver, down to `keep_bytes` a device. May wait for the GPU."""
    _prepare_to_shrink()
    check(c.millpond_trim(_library.ordinal(device), _library.size(keep_bytes, "keep_bytes")))


def limit(device: int = 0) -> int | None:
    """The most that a device's pool, or HOST, may hold, or None if it has no limit."""
    limit_bytes: int = _options(device).limit_bytes
    return None if limit_bytes == _library.NO_LIMIT else limit_bytes


def set_limit(limit_bytes: int | None, *, device: int = ALL_DEVICES) -> None:
    """Bounds what the pool holds on each device, and trims it towards that. None lifts it."""
    checked = _library.size(_library.NO_LIMIT if limit_bytes is None else limit_bytes, "the limit")
    if checked == 0:
        raise ValueError("a limit of 0 leaves no room; None lifts the limit")
    _prepare_to_shrink()
    for ordinal in _devices() if device == ALL_DEVICES else [device]:
        options = _options(ordinal)
        options.limit_bytes = checked
        check(c.millpond_set_options(_library.ordinal(ordinal), options))


def _options(device: int) -> _library.Options:
    options = _library.Options(size=ctypes.sizeof(_library.Options))
    check(c.millpond_get_options(_library.ordinal(device), options))
    return options


def _devices() -> range:
    """Each is set alone, so that each keeps its other options."""
    options = _options(0)
    count = 1
    while c.millpond_get_options(count, options) == 0:
        count += 1
    return range(count)


def _prepare_to_shrink() -> None:
    _blocks.catch_up()
    for call in before_shrinking:
        call()
