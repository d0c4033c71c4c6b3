"""A symmetric matrix, kept as tiles of one triangle as far as memory allows."""

from collections.abc import Callable

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_map, parallel_stream

PANEL_COLUMNS, TILE_ROWS = 512, 1024
# Up to this many vectors, a tile is multiplied in strips, which OpenBLAS does not first copy.
FEW_VECTORS, STRIP_ROWS = 16, 64
LEVELS = 2**16 - 1
# The standard deviation of an entry's error in 16-bit fixed point.
FIXED_POINT_ERROR = 1 / LEVELS / 12**0.5


class Triangle:
    """The matrix whose entries are `tile(rows, columns)`, for multiplying by many times.

    With `fixed_point`, entries must lie between 0 and 1, and are rounded to 16 bits. Tiles past
    `budget` bytes are computed again for each product and rounded alike, so the budget changes
    the time and never the result.
    """

    def __init__(
        self, tile: Callable[[slice, slice], Array], size: int, budget: int, fixed_point: bool
    ) -> None:
        self.tile, self.size, self.fixed_point = tile, size, fixed_point
        self.panels = chunks(size, PANEL_COLUMNS)
        entry_bytes = self._compute(slice(0, 1), slice(0, 1)).itemsize
        used = np.cumsum([entry_bytes * PANEL_COLUMNS * panel.stop for panel in self.panels])
        # The longest panels go first, so that the threads finish together.
        kept = self.panels[: np.count_nonzero(used <= budget)][::-1]
        self.kept = parallel_map(self._compute_panel, kept, "kernel")[::-1]

    def times(self, vectors: Array) -> Array:
        """Return the matrix's first len(vectors) rows and columns times `vectors`."""
        indices = range(len(chunks(len(vectors), PANEL_COLUMNS)))[::-1]
        padded = np.pad(vectors, [(0, self.size - len(vectors)), (0, 0)])
        total = np.zeros_like(padded)
        for part in parallel_stream(lambda index: self._panel_times(index, padded), indices):
            total[: len(part)] += part
        return total[: len(vectors)] / (LEVELS if self.fixed_point else 1)

    def _panel_times(self, index: int, vectors: Array) -> Array:
        """The share of the product that comes from one panel and its transpose."""
        columns = self.panels[index]
        part = np.zeros_like(vectors[: columns.stop])
        right, count = np.asfortranarray(vectors[columns]), vectors.shape[1]
        height = STRIP_ROWS if count <= FEW_VECTORS else PANEL_COLUMNS
        for position, rows in enumerate(_tile_rows(columns)):
            is_kept = index < len(self.kept)
            stored = self.kept[index][position] if is_kept else self._compute(rows, columns)
            values = stored.astype(vectors.dtype, copy=False)
            if rows == columns:
                part[rows] += values @ right
            else:
                strips = values.reshape(-1, height, len(right))
                part[rows] += (strips @ right).reshape(-1, count)
                part[columns] += (vectors[rows].reshape(-1, height, count).mT @ strips).sum(0).T
        return part

    def _compute_panel(self, columns: slice) -> list[Array]:
        return [self._compute(rows, columns) for rows in _tile_rows(columns)]

    def _compute(self, rows: slice, columns: slice) -> Array:
        import cv2

        values = self.tile(rows, columns)
        if not self.fixed_point:
            return values
        # One pass that scales, rounds and clips.
        return cv2.addWeighted(values, LEVELS, values, 0, 0, dtype=cv2.CV_16U)


def _tile_rows(columns: slice) -> list[slice]:
    """The rows of a panel's tiles: those above the diagonal, then the square on it."""
    return [*chunks(columns.start, TILE_ROWS), columns]
