"""Solves (K + ridge) A = Y: directly for a small system, and to a tolerance for a large one.

The method and the precision follow from the system alone, never from the machine's memory.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import DTypeLike

from classicvision.core.estimator import Array
from classicvision.models.kernel_ridge.block_kernel import BlockKernel, Examples
from classicvision.numerics.cholesky import Cholesky
from classicvision.numerics.conjugate_gradients import NystromPreconditioner, conjugate_gradients
from classicvision.numerics.triangle import FIXED_POINT_ERROR, Triangle

# A factorisation costs the same for any number of classes, and a step's cost grows with them.
DIRECT_ROWS, DIRECT_ROWS_PER_CLASS, MOST_DIRECT_ROWS = 4096, 200, 20_000
MOST_LANDMARKS = 2048
TOLERANCE = 0.02
# The standard deviation of a kernel value's error in float32.
FLOAT32_ERROR = 5e-7


def precision_for(ridge: Array) -> DTypeLike:
    return np.float32 if _is_hidden_by(ridge, FLOAT32_ERROR) else np.float64


def working_bytes(targets: Array) -> int:
    """The memory that a solve needs, besides the part of the matrix that it may keep."""
    rows = len(targets)
    return targets.itemsize * rows * (rows // 2 if _is_direct(targets) else _landmark_count(rows))


@dataclass(frozen=True)
class System:
    """`ridge` has one value for each example, and `budget` bytes of the matrix may be kept."""

    kernel: BlockKernel
    examples: Examples
    ridge: Array
    budget: int

    def solve(self, targets: Array, training: int) -> tuple[Array, Array]:
        """Return the coefficients, and the later rows' scores under a fit on the first `training`.

        Raises `LinAlgError` if the ridge is too small for the matrix to be solved.
        """
        if _is_direct(targets):
            # The leading block of a Cholesky factor is the smaller fit, which so costs nothing.
            factor = Cholesky(self._panel, len(targets), cut=training)
            return factor.solve(targets), factor.extrapolate(targets[:training])
        is_bounded = self.kernel.kernel.name == "rbf"
        fixed_point = is_bounded and _is_hidden_by(self.ridge, FIXED_POINT_ERROR)
        matrix = Triangle(self._tile, len(targets), self.budget, fixed_point)
        coefficients = self._iterate(matrix, targets[:training])
        if training == len(targets):
            return coefficients, targets[:0]
        padded = np.vstack([coefficients, np.zeros_like(targets[training:])])
        return self._iterate(matrix, targets), matrix.times(padded)[training:]

    def _tile(self, rows: slice, columns: slice) -> Array:
        return self.kernel.tile(self.examples[rows], self.examples[columns])

    def _panel(self, rows: slice) -> Array:
        values = self.kernel.matrix(self.examples[rows], self.examples[: rows.stop])
        values[:, rows] += np.diag(self.ridge[rows])
        return values

    def _iterate(self, matrix: Triangle, targets: Array) -> Array:
        """Solve for the first len(targets) examples."""
        size = len(targets)
        examples, ridge = self.examples[:size], self.ridge[:size]
        landmarks = np.random.default_rng(0).choice(size, _landmark_count(size), replace=False)
        columns = self.kernel.matrix(examples, examples[landmarks])
        diagonal = self.kernel.diagonal(examples) + ridge
        return conjugate_gradients(
            lambda vectors: matrix.times(vectors) + ridge[:, None] * vectors,
            NystromPreconditioner(columns, landmarks, diagonal),
            targets,
            TOLERANCE,
        )


def _is_hidden_by(ridge: Array, error: float) -> bool:
    """Errors of this size in an n×n matrix move its eigenvalues by 2√n times as much."""
    return bool(2 * len(ridge) ** 0.5 * error <= ridge.min() / 2)


def _is_direct(targets: Array) -> bool:
    rows, classes = targets.shape
    # A ridge so small that it needs float64 also needs hundreds of steps.
    is_cheaper = targets.dtype == float or rows <= DIRECT_ROWS + DIRECT_ROWS_PER_CLASS * classes
    return is_cheaper and rows <= MOST_DIRECT_ROWS


def _landmark_count(rows: int) -> int:
    return min(int(8 * rows**0.5), MOST_LANDMARKS, rows)
