"""Block conjugate gradients (O'Leary, 1980), with a Nyström preconditioner for kernel matrices."""

from collections.abc import Callable

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_stream, progress
from classicvision.numerics.cholesky import inverse_factor
from classicvision.numerics.linalg import product, squared_norms

Operator = Callable[[Array], Array]

MOST_STEPS = 300
CHUNK_ROWS = 4096


def conjugate_gradients(
    times: Operator, precondition: Operator, targets: Array, tolerance: float
) -> Array:
    """Solve times(x) = targets until each column's residual is `tolerance` of its target.

    The columns share their search directions, so each needs fewer steps than it would alone.
    Raises `LinAlgError` if they do not converge.
    """
    solution, residual = np.zeros_like(targets), targets.copy()
    goal = tolerance**2 * squared_norms(targets.T)
    directions = precondition(residual)
    for _ in progress(range(MOST_STEPS), "conjugate gradients"):
        # An orthonormal basis keeps the step defined when columns depend on each other.
        directions = np.linalg.qr(directions).Q
        images = times(directions)
        curvature = directions.T @ images
        step = np.linalg.solve(curvature, directions.T @ residual)
        solution += directions @ step
        residual -= images @ step
        if np.all(squared_norms(residual.T) <= goal):
            return solution
        descent = precondition(residual)
        directions = descent - directions @ np.linalg.solve(curvature, images.T @ descent)
    raise np.linalg.LinAlgError(f"No convergence in {MOST_STEPS} steps.")


class NystromPreconditioner:
    """The inverse of F Fᵀ + D, where F Fᵀ equals a kernel matrix in some of its columns.

    `columns` are those, and are overwritten; `landmarks` are their numbers. The diagonal matrix D
    makes the sum's diagonal equal `diagonal`, that of the kernel with its ridge.
    """

    def __init__(self, columns: Array, landmarks: Array, diagonal: Array) -> None:
        # Below this, rounding errors in the largest eigenvalue's direction would swamp D.
        floor = 10 * np.finfo(columns.dtype).eps * diagonal.sum()
        identity = np.eye(len(landmarks))
        whitening = inverse_factor(columns[landmarks] + floor * identity).T.astype(columns.dtype)
        self.factor, self.scales = columns, np.empty((len(columns), 1), columns.dtype)

        def whiten(rows: slice) -> Array:
            factor = columns[rows] @ whitening
            unexplained = np.maximum(diagonal[rows] - squared_norms(factor), floor)
            self.scales[rows, 0] = unexplained**-0.5
            np.multiply(factor, self.scales[rows], out=self.factor[rows])
            return self.factor[rows].T @ self.factor[rows]

        shares = parallel_stream(whiten, chunks(len(columns), CHUNK_ROWS))
        self.inner = inverse_factor(sum(shares, identity))

    def __call__(self, residual: Array) -> Array:
        """Apply the Woodbury identity."""
        scaled = self.scales * residual
        weights = self.inner.T @ (self.inner @ product(self.factor.T, scaled))
        return self.scales * (scaled - product(self.factor, weights.astype(scaled.dtype)))
