"""Numba's compiler, with the options that all of our inner loops share."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeVar

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function, fastmath: bool = False) -> Function:
    """Compile on the first call. The code releases the GIL, and divides by zero as NumPy does."""
    njit: Any = partial(numba.njit, nogil=True, error_model="numpy", fastmath=fastmath)
    try:
        return njit(cache=True)(function)
    except RuntimeError:
        # Numba can write neither beside the source nor in a home folder.
        return njit(cache=False)(function)


def vectorised(function: Function) -> Function:
    """As `compiled`, but sums may be reordered, and no value may be infinite or NaN."""
    return compiled(function, fastmath=True)
