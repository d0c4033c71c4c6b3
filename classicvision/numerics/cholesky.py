"""A Cholesky factorisation that stores only the lower triangle, as panels of rows."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import get_lapack_funcs

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_map, progress
from classicvision.core.threads import single_blas
from classicvision.numerics.linalg import gram

PANEL_ROWS = 512
# Threads take this many of a panel's rows at a time.
STRIP_ROWS = 128


def inverse_factor(matrix: Array) -> Array:
    """Return L⁻¹, where L is lower triangular and L Lᵀ = matrix."""
    factor = np.linalg.cholesky(matrix)
    with single_blas(after_import=True):
        return get_lapack_funcs("trtri", [factor])(factor, lower=True)[0]


class Cholesky:
    """L with L Lᵀ = A, where `panel(rows)` returns A[rows, :rows.stop].

    Diagonal blocks are stored inverted, so that all heavy work is matrix products. A panel always
    starts at row `cut`. Raises `LinAlgError` if A is numerically not positive definite.
    """

    def __init__(self, panel: Callable[[slice], Array], size: int, cut: int = 0) -> None:
        later = chunks(size, PANEL_ROWS, start=cut)
        self.panels: list[tuple[slice, Array]] = []
        for rows in progress(chunks(cut, PANEL_ROWS) + later, "Cholesky"):
            self.panels.append((rows, self._factorise(panel(rows), rows)))

    def _factorise(self, panel: Array, rows: slice) -> Array:
        def eliminate(strip: Array) -> None:
            for columns, earlier in self.panels:
                rest = strip[:, : columns.start] @ earlier[:, : columns.start].T
                np.subtract(strip[:, columns], rest, out=rest)
                np.matmul(rest, earlier[:, columns].T, out=strip[:, columns])

        parallel_map(eliminate, [panel[some] for some in chunks(len(panel), STRIP_ROWS)])
        panel[:, rows] = inverse_factor(panel[:, rows] - gram(panel[:, : rows.start]))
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
        later = [panel[:, :cut] @ z for rows, panel in self.panels if rows.start >= cut]
        return np.vstack([z[:0], *later])

    def _forward(self, targets: Array) -> Array:
        z = targets.copy()
        for rows, panel in self.panels:
            if rows.stop <= len(z):
                z[rows] = panel[:, rows] @ (z[rows] - panel[:, : rows.start] @ z[: rows.start])
        return z
