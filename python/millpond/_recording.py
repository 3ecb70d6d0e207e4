"""Recordings for `millpond report`, and the tags in them."""

import contextlib
import os
import threading
from collections.abc import Iterator

from . import _library
from ._errors import TooLateError
from ._library import c, check


class _Current(threading.local):
    tag = b""


_current = _Current()


def record(path: str | os.PathLike[str]) -> None:
    """Records the pool's blocks in a file, for `millpond report`, until the process ends.

    Raises TooLateError if the pool holds memory or the process is being recorded already.
    """
    status = c.millpond_record(_library.text(os.fspath(path), "the recording's path"))
    if status == _library.UNSUPPORTED:
        raise TooLateError(_library.last_error())
    check(status)
    _set_tag(_current.tag)


@contextlib.contextmanager
def tag(name: str) -> Iterator[None]:
    """Labels what this thread allocates meanwhile, in a recording. An inner tag wins."""
    outer = _current.tag
    _set_tag(_library.text(name, "the tag"))
    try:
        yield
    finally:
        _set_tag(outer)


def _set_tag(name: bytes) -> None:
    check(c.millpond_set_tag(name))
    _current.tag = name
