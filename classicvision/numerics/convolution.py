"""Compares every patch of a stack of maps with filters and their mirror twins, and pools.

A filter's and its twin's responses are the sum and the difference of two half-size products: of
the symmetric parts of filter and patch, and of their antisymmetric parts. That halves the work.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.jit import vectorised
from classicvision.core.parallel import chunks
from classicvision.numerics.products import LARGEST, ZERO, integer_product
from classicvision.numerics.rounding import round_to_levels

ROWS_PER_PRODUCT = 1024
# Pooling takes this many filters at a time, so that its sums stay in the core's cache.
POOLED_FILTERS = 256
# In units of the responses' standard deviation.
THRESHOLD = np.float32(0.5)


class Patches(NamedTuple):
    """Square patches, each divided by its contrast: the root of its mean square plus `floor`.

    `signs` tells what mirroring does to each channel. With `centre`, the mean is removed first.
    """

    size: int
    signs: Array
    centre: bool
    floor: float

    def rows(self, maps: Array) -> Array:
        """Return every patch of `maps`, of shape (images, height, width, channels), as a row."""
        return _normalised_patches(maps, self.size, self.centre, self.floor)

    def mirror(self) -> tuple[Array, Array]:
        """Return places and signs such that a row's mirror image is `row[places] * signs`."""
        places = np.arange(self.size**2 * len(self.signs)).reshape(self.size, self.size, -1)
        return places[:, ::-1].ravel(), np.tile(self.signs, self.size**2)


class TwinFilters:
    """`filters` has one column for each pair of twins. `rounded` takes products in 7 bits."""

    def __init__(self, patches: Patches, filters: Array, rounded: bool) -> None:
        self.patches, self.rounded = patches, rounded
        opposite, signs = patches.mirror()
        left = np.flatnonzero(np.arange(len(opposite)) <= opposite)
        self.folding = left, opposite[left], signs[left]
        # Folding doubles the middle column of a patch, which is its own opposite.
        shares = np.where(left == opposite[left], 0.25, 0.5).astype(np.float32)
        folded = _fold(np.ascontiguousarray(filters.T), *self.folding).reshape(-1, 2, len(left))
        self.steps = np.ones(len(folded), np.float32)
        folded *= shares
        if rounded:
            levels, self.steps = round_to_levels(folded.reshape(len(folded), -1), LARGEST)
            folded = levels.astype(np.int8).reshape(folded.shape)
        self.halves = np.ascontiguousarray(folded.transpose(1, 2, 0))

    def pool(self, maps: Array, grid: int) -> Array:
        """Return shape (images, grid, grid, 2, 2 × pairs): symmetric then antisymmetric."""
        height, width = (side - self.patches.size + 1 for side in maps.shape[1:3])
        down, across = triangular_windows(height, grid), triangular_windows(width, grid)
        pooled = np.empty((len(maps), grid, grid, 2, 2, len(self.steps)), np.float32)
        for images in chunks(len(maps), ROWS_PER_PRODUCT // (height * width)):
            even, odd, steps = self._products(self.patches.rows(maps[images]))
            _rectify_and_pool(even, odd, steps, self.steps, down, across, pooled[images])
        return pooled.reshape(len(maps), grid, grid, 2, -1)

    def _products(self, rows: Array) -> tuple[Array, Array, Array]:
        """The symmetric and the antisymmetric products, and the factor on each of their rows."""
        folded = _fold(rows, *self.folding)
        if not self.rounded:
            even, odd = map(np.matmul, np.hsplit(folded, 2), self.halves, strict=True)
            return even, odd, np.ones(len(rows), np.float32)
        levels, steps = round_to_levels(folded, LARGEST)
        codes = [(half + ZERO).astype(np.uint8) for half in np.hsplit(levels, 2)]
        even, odd = map(integer_product, codes, self.halves, strict=True)
        return even, odd, steps


@cache
def triangular_windows(length: int, cells: int) -> Array:
    """Weights (length, cells) of overlapping triangular windows, each summing to one."""
    position = (np.arange(length)[:, None] + 0.5) * cells / length - 0.5
    weights = np.maximum(1 - np.abs(position - np.arange(cells)) / max(1, cells / length), 0)
    return (weights / weights.sum(axis=0)).astype(np.float32)


@vectorised
def _normalised_patches(maps: Array, size: int, centre: bool, floor: float) -> Array:
    count, height, width, channels = maps.shape
    lines, span = maps.reshape(count, height, -1), size * channels
    out = np.empty((count * (height - size + 1) * (width - size + 1), size * span), np.float32)
    row, length = 0, size * span
    for image in range(count):
        for y in range(height - size + 1):
            for x in range(width - size + 1):
                for dy in range(size):
                    source, target = np.uint64(x * channels), np.uint64(dy * span)
                    for k in range(np.uint64(span)):
                        out[row, target + k] = lines[image, y + dy, source + k]
                total = squares = np.float32(0)
                for k in range(length):
                    total += out[row, k]
                    squares += out[row, k] * out[row, k]
                mean = np.float32(total / length if centre else 0)
                scale = np.float32(1 / np.sqrt(squares / length - mean * mean + floor))
                for k in range(length):
                    out[row, k] = (out[row, k] - mean) * scale
                row += 1
    return out


@vectorised
def _fold(rows: Array, left: Array, right: Array, signs: Array) -> Array:
    """The left half of each row plus that of its mirror image, beside their difference."""
    half = len(left)
    out = np.empty((len(rows), 2, half), np.float32)
    for row in range(len(rows)):
        for k in range(half):
            own, opposite = rows[row, np.uint64(left[k])], signs[k] * rows[row, np.uint64(right[k])]
            out[row, 0, k] = own + opposite
            out[row, 1, k] = own - opposite
    return out.reshape((len(rows), 2 * half))


@vectorised
def _rectify_and_pool(
    even: Array, odd: Array, row_steps: Array, steps: Array, down: Array, across: Array, out: Array
) -> None:
    """Pool max(±response − threshold, 0), take roots, then add and subtract the twins."""
    grid, zero = out.shape[1], np.float32(0)
    for first in range(0, len(steps), POOLED_FILTERS):
        start, pairs = np.uint64(first), min(POOLED_FILTERS, len(steps) - first)
        # The four rows are the twins' positive responses, and then their negative ones.
        active = np.empty((4, pairs), np.float32)
        line = np.zeros((grid, 4 * pairs), np.float32)
        cells = np.zeros((grid, grid, 4, pairs), np.float32)
        flat_active, flat_line, cell_rows = active.ravel(), line.ravel(), cells.reshape((grid, -1))
        row = 0
        for image in range(len(out)):
            for y in range(len(down)):
                for x in range(len(across)):
                    row_step = row_steps[row]
                    for k in range(np.uint64(pairs)):
                        step = row_step * steps[start + k]
                        same = step * np.float32(even[row, start + k])
                        other = step * np.float32(odd[row, start + k])
                        active[0, k] = max(same + other - THRESHOLD, zero)
                        active[1, k] = max(same - other - THRESHOLD, zero)
                        active[2, k] = max(-same - other - THRESHOLD, zero)
                        active[3, k] = max(other - same - THRESHOLD, zero)
                    _spread(flat_active, across, x, line)
                    row += 1
                _spread(flat_line, down, y, cell_rows)
                line.fill(0)
            for i in range(grid):
                for j in range(grid):
                    for sign in range(2):
                        for k in range(np.uint64(pairs)):
                            own = np.sqrt(cells[i, j, 2 * sign, k])
                            twin = np.sqrt(cells[i, j, 2 * sign + 1, k])
                            out[image, i, j, 0, sign, start + k] = own + twin
                            out[image, i, j, 1, sign, start + k] = own - twin
            cells.fill(0)


@vectorised
def _spread(values: Array, weights: Array, place: int, sums: Array) -> None:
    """Add `values` to each row of `sums` whose window covers `place`."""
    for cell in range(len(sums)):
        weight = weights[place, cell]
        if weight > 0:
            for k in range(len(values)):
                sums[cell, k] += weight * values[k]
