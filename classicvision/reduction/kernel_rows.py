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
    """Each example's kernel values with the training examples, or with `landmarks` of them."""

    kernel: KernelName = "intersection"
    gamma: Positive | None = None
    landmarks: Count = 12_000
    random_state: Seed = 0

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        matrix = self._training_matrix(X)
        check_domain(self.kernel, matrix)
        chosen = np.random.default_rng(self.random_state).permutation(len(matrix))[: self.landmarks]
        self.landmarks_ = matrix[np.sort(chosen)].astype(np.float32, copy=False)
        self.gamma_ = self.gamma or scaled_gamma(self.kernel, self.landmarks_)
        return self

    def transform(self, X: ArrayLike) -> Array:
        matrix = self._query_matrix(X).astype(np.float32, copy=False)
        check_domain(self.kernel, matrix)
        return Kernel(self.kernel, self.gamma_).matrix(matrix, self.landmarks_)
