"""One pool of CUDA memory for PyTorch, CuPy and Numba.

Turn it on for a library before that library's first allocation:

    millpond.torch.install()
    millpond.cupy.install()
    millpond.numba.install()

Importing this package imports none of them, and does not start CUDA.
"""

import importlib
from types import ModuleType
from typing import TYPE_CHECKING

from ._errors import Error, OutOfMemoryError, TooLateError
from ._pool import ALL_DEVICES, HOST, Stats, limit, set_limit, stats, trim
from ._recording import record, tag

__all__ = [
    "ALL_DEVICES",
    "HOST",
    "Error",
    "OutOfMemoryError",
    "Stats",
    "TooLateError",
    "limit",
    "record",
    "set_limit",
    "stats",
    "tag",
    "trim",
]

if TYPE_CHECKING:
    from . import cupy as cupy
    from . import numba as numba
    from . import torch as torch
else:

    def __getattr__(name: str) -> ModuleType:
        if name in ("cupy", "numba", "torch"):
            return importlib.import_module(f"{__name__}.{name}")
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
