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
from classicvision.core.memory import require_memory
from classicvision.numerics.linalg import (
    column_means,
    column_variances,
    covariance,
    fix_signs,
    gram,
    noise_floor,
    principal_axes,
    product,
    project,
    row_chunks,
)
from classicvision.numerics.outliers import with_enough_precision


@estimator
class FisherLDA(MatrixEstimator, Transformer):
    """Projects on the axes that best separate the classes, each of unit within-class variance.

    The discriminants do not depend on the columns' units.

    Parameters
    ----------
    components : int, optional
        The number of axes. The default is the number of discriminants, one less than the number
        of classes. Further axes are the principal components of what those leave unexplained.
    shrinkage : float, default=0.01
        This share of each column's variance is added to the diagonal of the within-class
        covariance.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean training row.
    axes_ : ndarray of shape (n_features_out_, n_features)
        The axes, the most discriminating first.

    Examples
    --------
    >>> from classicvision.reduction import FisherLDA
    >>> X, y = [[0, 0], [1, 9], [5, 9], [6, 0]], ["a", "a", "b", "b"]
    >>> FisherLDA().fit_transform(X, y).round().ravel().tolist()
    [-5.0, -4.0, 4.0, 5.0]
    """

    uses_labels = True
    components: Count | None = None
    shrinkage: Positive = 0.01

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the axes from X, of shape (n_samples, n_features), and its labels y."""
        matrix = with_enough_precision(self._training_matrix(X))
        classes, labels = self._encode_labels(y, len(matrix))
        rank = min(len(matrix) - 1, matrix.shape[1])
        count = self.components or min(len(classes) - 1, rank)
        if count > rank:
            raise InputError(
                f"LDA cannot find {count} components in {len(matrix)} sample(s) of "
                f"{matrix.shape[1]} feature(s). Lower components to {rank} or less."
            )
        self.mean_ = column_means(matrix)
        deviations = np.sqrt(column_variances(matrix, self.mean_))
        axes = self._discriminants(matrix, deviations, labels)[:count]
        if count > len(axes):
            axes = np.vstack([axes, _residual_axes(matrix, self.mean_, axes, count - len(axes))])
        scores = project(matrix, self.mean_, axes.astype(matrix.dtype))
        within = np.mean((scores - _class_means(scores, labels)[labels]) ** 2, axis=0)
        within = within + self.shrinkage * np.sum((axes * deviations) ** 2, axis=1)
        axes /= np.sqrt(np.maximum(within, 1e-30))[:, None]
        self.axes_ = fix_signs(axes).astype(matrix.dtype)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Project X on the axes, giving shape (n_samples, n_features_out_)."""
        matrix = self._query_matrix(X)
        return project(matrix, self.mean_, self.axes_).astype(matrix.dtype, copy=False)

    @property
    def n_features_out_(self) -> int:
        return len(self.axes_)

    def _discriminants(self, X: Array, deviations: Array, labels: Array) -> Array:
        """Solve in standardised columns; return shape (classes − 1, n_features) in X's units."""
        scales = np.divide(1, deviations, out=np.zeros_like(deviations), where=deviations > 0)
        if len(X) >= X.shape[1]:
            total = covariance(X, self.mean_)
            total *= scales
            total *= scales[:, None]
            centres = (_class_means(X, labels) - self.mean_) * scales
            return _leading_directions(total, centres, labels, self.shrinkage) * scales
        # With fewer rows than columns, the discriminants lie in the span of the rows.
        standardised = X - self.mean_
        standardised *= scales
        variances, span = principal_axes(standardised, np.zeros_like(self.mean_))
        span = span[variances >= noise_floor(X.dtype) * variances[0]]
        rows = product(standardised, span.T).astype(np.float64)
        total, centres = gram(rows.T) / len(rows), _class_means(rows, labels)
        return _leading_directions(total, centres, labels, self.shrinkage) @ span * scales


def _class_means(X: Array, labels: Array) -> Array:
    return np.stack([column_means(X[labels == label]) for label in range(labels.max() + 1)])


def _leading_directions(total: Array, centres: Array, labels: Array, shrinkage: float) -> Array:
    """The directions with the highest ratio of between-class to within-class variance, as rows."""
    between = centres * np.sqrt(np.bincount(labels) / len(labels))[:, None]
    within = total - between.T @ between
    within[np.diag_indices_from(within)] += shrinkage
    # The between-class scatter has low rank, so a classes × classes eigenproblem is enough.
    directions = np.linalg.solve(within, between.T)
    mixtures = np.linalg.eigh(between @ directions)[1][:, ::-1]
    return (directions @ mixtures[:, :-1]).T


def _residual_axes(X: Array, mean: Array, axes: Array, count: int) -> Array:
    """Principal axes of X once its regression on the scores along `axes` is removed."""
    require_memory(2 * X.nbytes, "Finding axes beyond the discriminants")
    rest = X - mean
    scores = rest @ axes.T.astype(X.dtype)
    regression = np.linalg.pinv(scores) @ rest
    for rows in row_chunks(rest):
        rest[rows] -= scores[rows] @ regression
    leading = principal_axes(rest, np.zeros_like(mean), count)[1]
    return leading - (leading @ regression.T) @ axes
