"""The package's exceptions."""


class Error(RuntimeError):
    """The pool refused a call. The message gives the cause."""

    __module__ = "millpond"


class OutOfMemoryError(Error, MemoryError):
    """Neither the device nor the limit has room. The pool stays usable."""

    __module__ = "millpond"


class TooLateError(Error):
    """A library has already allocated without Millpond, or a recording would miss blocks."""

    __module__ = "millpond"
