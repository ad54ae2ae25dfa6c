"""How numeric kernels are compiled: cached on disk, and free of the interpreter's lock while they run."""

from collections.abc import Callable
from typing import cast

from numba import njit


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    return cast(Function, njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))
