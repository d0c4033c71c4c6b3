"""A float32 Cholesky factorisation that stores only the lower triangle, as panels of rows."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import lapack

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, progress, single_blas

PANEL_ROWS = 1024
# Up to this size, the diagonal blocks' cost counts for more than the products' efficiency.
HALF_PANELS_UP_TO = 16_384


def largest_system(budget_bytes: int) -> int:
    """The most rows whose triangle, with its diagonal blocks whole, fits the budget."""
    return max(int(np.sqrt(budget_bytes / 2)) - PANEL_ROWS // 2, int(np.sqrt(budget_bytes / 4)), 1)


class Cholesky:
    """L with L Lᵀ = A, where `panel(rows)` returns A[rows, :rows.stop].

    Diagonal blocks are stored inverted, so that all heavy work is matrix products. A panel always
    starts at row `cut`. Raises `LinAlgError` if A is numerically not positive definite.
    """

    def __init__(self, panel: Callable[[slice], Array], size: int, cut: int = 0) -> None:
        height = PANEL_ROWS if size > HALF_PANELS_UP_TO else PANEL_ROWS // 2
        later = chunks(size, height, start=cut)
        self.panels: list[tuple[slice, Array]] = []
        for rows in progress(chunks(cut, height) + later, "Cholesky"):
            self.panels.append((rows, self._factorise(panel(rows), rows)))

    def _factorise(self, panel: Array, rows: slice) -> Array:
        for columns, earlier in self.panels:
            rest = panel[:, : columns.start] @ earlier[:, : columns.start].T
            np.subtract(panel[:, columns], rest, out=rest)
            np.matmul(rest, earlier[:, columns].T, out=panel[:, columns])
        done = panel[:, : rows.start]
        factor = np.linalg.cholesky(panel[:, rows] - done @ done.T)
        with single_blas():
            panel[:, rows] = lapack.strtri(factor, lower=True)[0]
        return panel

    def solve(self, targets: Array) -> Array:
        """Return A⁻¹ targets."""
        x = self._forward(targets)
        for rows, panel in reversed(self.panels):
            x[rows] = panel[:, rows].T @ x[rows]
            x[: rows.start] -= panel[:, : rows.start].T @ x[rows]
        return x

    def extrapolate(self, targets: Array) -> Array:
        """Return A₂₁ A₁₁⁻¹ targets, where A₁₁ is the leading block of `cut` rows."""
        cut, z = len(targets), self._forward(targets)
        return np.vstack([panel[:, :cut] @ z for rows, panel in self.panels if rows.start >= cut])

    def _forward(self, targets: Array) -> Array:
        z = targets.astype(np.float32)
        for rows, panel in self.panels:
            if rows.stop <= len(z):
                z[rows] = panel[:, rows] @ (z[rows] - panel[:, : rows.start] @ z[: rows.start])
        return z
