"""Fisher's linear discriminants (1936)."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.errors import InputError
from classicvision.core.estimator import (
    Array,
    Count,
    MatrixEstimator,
    Positive,
    Transformer,
    estimator,
)
from classicvision.numerics.linalg import (
    column_means,
    covariance,
    fix_signs,
    principal_axes,
    project,
)


@estimator
class FisherLDA(MatrixEstimator, Transformer):
    """Projects on `components` axes (by default classes − 1), of unit within-class variance.

    There are only classes − 1 discriminants. Further axes are the leading principal components of
    what the discriminants leave unexplained. `shrinkage` times the mean variance is added to the
    diagonal of the within-class covariance.
    """

    uses_labels = True
    components: Count | None = None
    shrinkage: Positive = 0.01

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        matrix = self._training_matrix(X)
        classes, labels = self._encode_labels(y, len(matrix))
        rank = min(len(matrix) - 1, matrix.shape[1])
        count = self.components or min(len(classes) - 1, rank)
        if count > rank:
            raise InputError(
                f"LDA cannot find {count} components in {len(matrix)} sample(s) of "
                f"{matrix.shape[1]} feature(s). Lower components to {rank} or less."
            )
        self.mean_ = column_means(matrix)
        if len(matrix) >= matrix.shape[1]:
            axes = self._axes(matrix, self.mean_, labels, count)
        else:
            span = principal_axes(matrix, self.mean_)[1][:rank]
            axes = span.T @ self._axes(
                project(matrix, self.mean_, span), np.zeros(rank), labels, count
            )
        self.axes_ = fix_signs(axes.T).astype(np.float32)
        return self

    def transform(self, X: ArrayLike) -> Array:
        return project(self._query_matrix(X), self.mean_, self.axes_)

    def _axes(self, X: Array, mean: Array, labels: Array, count: int) -> Array:
        shares = np.bincount(labels) / len(labels)
        centres = np.stack([column_means(X[labels == label]) for label in range(len(shares))])
        between = (centres - mean) * np.sqrt(shares)[:, None]
        total = covariance(X, mean)
        within = total - between.T @ between
        within[np.diag_indices_from(within)] += self.shrinkage * (total.diagonal().mean() or 1)
        # The between-class scatter has low rank, so a classes × classes eigenproblem is enough.
        directions = np.linalg.solve(within, between.T)
        mixtures = np.linalg.eigh(between @ directions)[1][:, ::-1]
        axes = directions @ mixtures[:, : min(count, len(shares) - 1)]
        if count > axes.shape[1]:
            axes = np.hstack([axes, _residual_axes(total, axes, count - axes.shape[1])])
        return axes / np.sqrt(np.maximum(np.sum(axes * (within @ axes), axis=0), 1e-30))


def _residual_axes(total: Array, axes: Array, count: int) -> Array:
    """Principal axes of the data once its regression on the scores along `axes` is removed."""
    from scipy.linalg import eigh

    shared = total @ axes
    regression = np.linalg.lstsq(axes.T @ shared, shared.T)[0]
    last = len(total) - 1
    leading = eigh(total - shared @ regression, subset_by_index=(last - count + 1, last))[1]
    return (leading - axes @ (regression @ leading))[:, ::-1]
