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
    """Scales blocks of columns so that their total variances are in a given ratio.

    Parameters
    ----------
    blocks : sequence of int, optional
        The blocks' widths. By default all columns are one block.
    weights : sequence of float, optional
        Each block's share of the variance. By default the shares are equal.

    Attributes
    ----------
    scales_ : ndarray of shape (features,)
        The factor for each column.

    Examples
    --------
    >>> X = [[0, 0], [2, 200]]
    >>> Concatenation(blocks=[1, 1], weights=[3, 1]).fit_transform(X).var(axis=0).round(2)
    array([0.75, 0.25])
    """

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

    def keeping(self, kept: Sequence[int]) -> Concatenation:
        """A fitted copy that takes only the blocks with these indices, scaled as before."""
        widths = self.blocks or [self.n_features_in_]
        columns = block_slices(widths)
        cut = Concatenation(blocks=[widths[block] for block in kept])
        cut.scales_ = np.concatenate([self.scales_[columns[block]] for block in kept])
        cut.n_features_in_ = len(cut.scales_)
        return cut
