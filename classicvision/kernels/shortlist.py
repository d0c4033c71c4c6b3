"""A short sorted list of the best entries so far, for compiled loops."""

import numba

from classicvision.core.estimator import Array


@numba.njit(nogil=True, cache=True, error_model="numpy")
def insert_sorted(keys: Array, indices: Array, key: float, index: int) -> None:
    """Put an entry in its place in a list that is sorted downwards, dropping the last."""
    place = len(keys) - 1
    while place > 0 and keys[place - 1] < key:
        keys[place], indices[place] = keys[place - 1], indices[place - 1]
        place -= 1
    keys[place], indices[place] = key, index
