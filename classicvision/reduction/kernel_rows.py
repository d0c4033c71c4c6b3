"""Rows of a kernel matrix as features."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.estimator import (
    Array,
    Count,
    MatrixEstimator,
    Positive,
    Seed,
    Transformer,
    estimator,
)
from classicvision.numerics.kernels import Kernel, KernelName, check_domain, scaled_gamma


@estimator
class KernelRows(MatrixEstimator, Transformer):
    """Describes each example by its kernel values with the training examples.

    Parameters
    ----------
    kernel : {"intersection", "chi2", "rbf", "linear", "poly", "sigmoid"}, default="intersection"
        The first two need features that are not negative.
    gamma : float, optional
        The kernel's coefficient. By default, as `gamma="scale"` in `KernelSVC`.
    landmarks : int, default=12000
        The most training examples to compare with. If there are more, a random part is kept.
    random_state : int, default=0
        Seeds the choice of landmarks.

    Attributes
    ----------
    landmarks_ : ndarray of shape (n_features_out_, n_features)
        The training examples that were kept.
    gamma_ : float
        The coefficient in use.

    Examples
    --------
    >>> from classicvision.reduction import KernelRows
    >>> KernelRows().fit([[1, 0], [2, 3]]).transform([[2, 2]]).tolist()
    [[1.0, 4.0]]
    """

    kernel: KernelName = "intersection"
    gamma: Positive | None = None
    landmarks: Count = 12_000
    random_state: Seed = 0

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Keep landmarks from X, of shape (n_samples, n_features). y is ignored."""
        matrix = self._training_matrix(X)
        check_domain(self.kernel, matrix)
        chosen = np.random.default_rng(self.random_state).permutation(len(matrix))[: self.landmarks]
        self.landmarks_ = matrix[np.sort(chosen)].astype(np.float32, copy=False)
        self.gamma_ = self.gamma or scaled_gamma(self.kernel, self.landmarks_)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Compare X with the landmarks, giving shape (n_samples, n_features_out_)."""
        matrix = self._query_matrix(X).astype(np.float32, copy=False)
        check_domain(self.kernel, matrix)
        return Kernel(self.kernel, self.gamma_).matrix(matrix, self.landmarks_)

    @property
    def n_features_out_(self) -> int:
        return len(self.landmarks_)
