"""What the ridge classifiers share: blocks of columns, each standardised, and one-hot targets."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.models.base import Classifier, ClassWeight
from classicvision.numerics.linalg import (
    block_slices,
    check_blocks,
    column_means,
    row_chunks,
    total_variance,
)


class BlockClassifier(Classifier):
    """Takes float16 features as they are, and converts a few rows at a time."""

    takes_half_precision = True

    blocks: Sequence[int] | None
    mirror: bool
    class_weight: ClassWeight

    def _matrix(self, X: ArrayLike) -> Array:
        is_half = isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype == np.float16
        if not is_half:
            return super()._matrix(X)
        matrix = np.asarray(X)
        for rows in row_chunks(matrix):
            super()._matrix(matrix[rows].astype(np.float32))
        return matrix

    def _block_widths(self, X: Array, *per_block: Sequence[float] | None) -> list[int]:
        widths = list(self.blocks or [X.shape[1]])
        check_blocks(widths, X.shape[1], *per_block)
        if self.mirror and any(width % 2 for width in widths):
            raise InputError("mirror needs features that were made with mirror.")
        return widths

    def _moments(self, X: Array, widths: Sequence[int]) -> tuple[Array, list[float]]:
        """Return the columns' means and each block's total variance."""
        mean = column_means(X).astype(np.promote_types(X.dtype, np.float32))
        if self.mirror:
            mean[1::2] = 0
        return mean, [total_variance(X[:, block], mean[block]) for block in block_slices(widths)]

    def _targets(self, labels: Array, training: int) -> tuple[Array, Array]:
        """Return each row's targets and weight, from the classes' sizes in the first rows."""
        return class_targets(labels, self._class_weights(self.class_weight, labels[:training]))


def class_targets(labels: Array, class_weights: Array) -> tuple[Array, Array]:
    """Code labels for ridge regression: a centred one-hot target and a weight for each row.

    A close fit ignores the weights of its examples, so half of a weight goes to the target.
    """
    roots = np.sqrt(class_weights)
    codes = roots[:, None] * (np.eye(len(roots)) - 1 / len(roots))
    return codes[labels], roots[labels]
