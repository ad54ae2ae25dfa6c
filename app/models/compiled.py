"""How numeric kernels are compiled: cached on disk, and free of the interpreter's lock while they run."""

from collections.abc import Callable
from typing import TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., object])


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    return cast(Function, njit(cache=True, nogil=True, fastmath=True, error_model="numpy")(function))
