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
    """A symmetric matrix that is computed once, to be multiplied by many times.

    Only the upper triangle is stored. Its columns are cut into panels, and a panel's rows into
    tiles, of which the last is the square on the diagonal.

    Parameters
    ----------
    tile : callable
        `tile(rows, columns)` computes the entries at those two slices.
    size : int
        The number of rows, and of columns.
    budget : int
        The most bytes to keep. The other tiles are computed again for each product and rounded
        alike, so the budget changes the time and never the result.
    fixed_point : bool
        Round the entries to 16 bits. They must lie between 0 and 1.
    """

    def __init__(
        self, tile: Callable[[slice, slice], Array], size: int, budget: int, fixed_point: bool
    ) -> None:
        self.tile, self.size, self.fixed_point = tile, size, fixed_point
        self.panels = chunks(size, PANEL_COLUMNS)
        entry_bytes = self._compute(slice(0, 1), slice(0, 1)).itemsize
        # A panel reaches from the top row down to the diagonal, so it has `panel.stop` rows.
        used = np.cumsum([entry_bytes * PANEL_COLUMNS * panel.stop for panel in self.panels])
        # The longest panels go first, so that the threads finish together.
        kept = self.panels[: np.count_nonzero(used <= budget)][::-1]
        self.kept = parallel_map(self._compute_panel, kept, "kernel")[::-1]

    def times(self, vectors: Array) -> Array:
        """Return the matrix's first len(vectors) rows and columns times `vectors`."""
        indices = range(len(chunks(len(vectors), PANEL_COLUMNS)))[::-1]
        # Zeros stand in for the missing rows, so that every tile can be used whole.
        padded = np.pad(vectors, [(0, self.size - len(vectors)), (0, 0)])
        total = np.zeros_like(padded)
        for part in parallel_stream(lambda index: self._panel_times(index, padded), indices):
            total[: len(part)] += part
        return total[: len(vectors)] / (LEVELS if self.fixed_point else 1)

    def _panel_times(self, index: int, vectors: Array) -> Array:
        """The share of the product that comes from one panel and its transpose."""
        columns = self.panels[index]
        part = np.zeros_like(vectors[: columns.stop])
        right = np.asfortranarray(vectors[columns])
        for position, rows in enumerate(_tile_rows(columns)):
            is_kept = index < len(self.kept)
            stored = self.kept[index][position] if is_kept else self._compute(rows, columns)
            values = stored.astype(vectors.dtype, copy=False)
            if rows == columns:
                part[rows] += values @ right
            else:
                # A tile above the diagonal also stands for its transpose below it.
                direct, transposed = _both_products(values, right, vectors[rows])
                part[rows] += direct
                part[columns] += transposed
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


def _both_products(tile: Array, right: Array, left: Array) -> tuple[Array, Array]:
    """Return `tile @ right` and `tile.T @ left`, multiplying a strip of the tile at a time."""
    count = right.shape[1]
    height = STRIP_ROWS if count <= FEW_VECTORS else PANEL_COLUMNS
    # Cut the tile's rows into strips: (strips, height, columns).
    strips = tile.reshape(-1, height, len(right))
    # Each strip gives its own rows of the first product, so the results are stacked.
    direct = (strips @ right).reshape(-1, count)
    # Cut `left` at the same rows, and transpose each piece: (strips, count, height).
    pieces = left.reshape(-1, height, count).mT
    # Each strip adds to all of the second product, so the results are summed: (count, columns).
    summed = (pieces @ strips).sum(axis=0)
    return direct, summed.T


def _tile_rows(columns: slice) -> list[slice]:
    """The rows of a panel's tiles: those above the diagonal, then the square on it."""
    return [*chunks(columns.start, TILE_ROWS), columns]
