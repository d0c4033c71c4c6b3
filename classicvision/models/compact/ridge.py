"""Linear ridge regression, through the Gram matrix of the rows or of the columns if smaller."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.memory import require_memory
from classicvision.core.parallel import chunks, parallel_map, progress
from classicvision.numerics.cholesky import PANEL_ROWS, Cholesky

CHUNK_ROWS = 2048
# Rounding errors in a float32 Gram matrix grow with the rows, and the ridge must exceed them.
LEAST_ALPHA_PER_ROW = 1e-6


def ridge_weights(
    features: Callable[[slice], Array], targets: Array, alpha: float, stops: Sequence[int]
) -> Iterator[Array]:
    """For each of the rising `stops`, yield the weights that fit that many leading rows.

    `features(rows)` returns those rows of the design matrix. The fits share one Gram matrix.
    """
    count, width = len(targets), features(slice(0, 1)).shape[1]
    alpha = max(alpha, LEAST_ALPHA_PER_ROW * count)
    is_wide = count < width
    require_memory(4 * min(count, width) ** 2 + 4 * is_wide * count * width, "The compact model")
    solve = _through_rows if is_wide else _through_columns
    return solve(features, targets, alpha, stops, width)


def _through_rows(
    features: Callable[[slice], Array],
    targets: Array,
    alpha: float,
    stops: Sequence[int],
    width: int,
) -> Iterator[Array]:
    design = np.empty((len(targets), width), np.float32)
    for rows in chunks(len(design), CHUNK_ROWS):
        design[rows] = features(rows)
    gram = Gram(len(design))
    gram.add(design)
    for stop in stops:
        yield design[:stop].T @ gram.solve(targets[:stop], alpha)


def _through_columns(
    features: Callable[[slice], Array],
    targets: Array,
    alpha: float,
    stops: Sequence[int],
    width: int,
) -> Iterator[Array]:
    gram, moments = Gram(width), np.zeros((width, targets.shape[1]), np.float32)
    for start, stop in zip([0, *stops], stops, strict=False):
        for first in progress(range(start, stop, CHUNK_ROWS), "Gram matrix"):
            rows = slice(first, min(first + CHUNK_ROWS, stop))
            columns = features(rows).T
            gram.add(columns)
            moments += columns @ targets[rows]
        yield gram.solve(moments, alpha)


class Gram:
    """The lower triangle of a sum of matrices A Aᵀ, in the panels that `Cholesky` reads."""

    def __init__(self, size: int) -> None:
        self.rows = chunks(size, PANEL_ROWS)
        self.panels = [np.zeros((r.stop - r.start, r.stop), np.float32) for r in self.rows]

    def add(self, A: Array) -> None:
        def add_panel(index: int) -> None:
            rows = self.rows[index]
            self.panels[index] += A[rows] @ A[: rows.stop].T

        parallel_map(add_panel, range(len(self.rows))[::-1])

    def solve(self, targets: Array, alpha: float) -> Array:
        """Solve with the first len(targets) rows and columns, plus alpha on the diagonal."""

        def panel(rows: slice) -> Array:
            height = rows.stop - rows.start
            values = self.panels[rows.start // PANEL_ROWS][:height, : rows.stop].copy()
            values[:, rows] += alpha * np.eye(height, dtype=np.float32)
            return values

        return Cholesky(panel, len(targets)).solve(targets)
