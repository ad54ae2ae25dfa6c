"""How numeric kernels are compiled: cached on disk, and free of the interpreter's lock while they run."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., object])
_BLAS = "scipy.linalg.cython_blas"


def _forgo_blas() -> None:
    """Numba would spend 0.2 s on importing scipy.linalg, only to see whether its `correlate` may use BLAS."""
    if _BLAS not in sys.modules:
        sys.modules[_BLAS] = None  # type: ignore[assignment]
        try:
            import_module("numba.np.arraymath")
        finally:
            del sys.modules[_BLAS]


_forgo_blas()


def kernel(function: Function) -> Function:
    return cast(Function, njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))
