"""Puts feature sets that stand side by side on an equal footing."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.estimator import (
    Array,
    Count,
    MatrixEstimator,
    Positive,
    Transformer,
    estimator,
)
from classicvision.numerics.linalg import block_slices, check_blocks, column_means, total_variance


@estimator
class Concatenation(MatrixEstimator, Transformer):
    """Scales column blocks of widths `blocks` so that their variances are as `weights`."""

    blocks: Sequence[Count] | None = None
    weights: Sequence[Positive] | None = None

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        matrix = self._training_matrix(X)
        widths = self.blocks or [matrix.shape[1]]
        check_blocks(widths, matrix.shape[1], self.weights)
        mean, weights = column_means(matrix), np.array(self.weights or [1] * len(widths))
        spreads = [total_variance(matrix[:, block], mean[block]) for block in block_slices(widths)]
        scales = np.sqrt(weights / weights.sum() / spreads)
        self.scales_ = np.repeat(scales, widths).astype(np.float32)
        return self

    def transform(self, X: ArrayLike) -> Array:
        return self._query_matrix(X) * self.scales_
