"""Rough counts of multiply-adds, for the steps that do not count their own."""

from collections.abc import Iterable, Iterator
from dataclasses import is_dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

# Gradients, bins and comparisons, for the methods that learn nothing.
OPERATIONS_A_PIXEL = 30
# A transformer's first layer cuts patches at least this wide; no convolution is so large.
SMALLEST_PATCH = 8


def pixel_operations(shape: tuple[int, ...]) -> int:
    """The work of filtering an image of this shape once."""
    return OPERATIONS_A_PIXEL * prod(shape[:2])


def learned_values(estimator: Any) -> int:
    """How many numbers an estimator has learned. Most steps use each of them once for a row."""
    return sum(array.size for array in stored_arrays(estimator))


def stored_arrays(value: Any) -> Iterator[NDArray[Any]]:
    """The arrays that a model file would hold for this estimator, model or container."""
    if is_dataclass(value):
        value = {name: item for name, item in vars(value).items() if not name.startswith("_")}
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from stored_arrays(item)


def network_operations(weights: Iterable[NDArray[Any]], pixels: int) -> int:
    """Count each of a network's weights once for each place where it is applied.

    A convolutional network is taken to halve its maps' sides whenever it gains channels.
    """
    arrays, total, channels, tokens = list(weights), 0, 0, 1
    for kernel in (array for array in arrays if array.ndim == 4):
        if kernel.shape[-1] >= SMALLEST_PATCH:
            pixels = tokens = pixels // prod(kernel.shape[2:])
        elif 0 < channels < len(kernel):
            pixels = max(1, pixels // 4)
        channels = max(channels, len(kernel))
        total += kernel.size * pixels
    return total + tokens * sum(array.size for array in arrays if array.ndim == 2)
