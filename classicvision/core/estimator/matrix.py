"""Estimators that take a matrix, and the checks on it and on its labels."""

from typing import (
    Any,
)

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.errors import InputError
from classicvision.core.estimator.annotations import Array
from classicvision.core.estimator.base import Estimator
from classicvision.core.frames import column_names


class MatrixEstimator(Estimator):
    """An estimator whose input is a matrix of shape (n_samples, n_features)."""

    n_features_in_: int

    @property
    def feature_names_in_(self) -> Array:
        """The column names of the data frame that `fit` saw. Absent after fitting on an array."""
        # Kept as a list, because a model file cannot hold an array of objects.
        return np.array(self.column_names_, object)

    def _training_matrix(self, X: ArrayLike) -> Array:
        self.check_settings()
        matrix = self._matrix(X)
        self.n_features_in_ = matrix.shape[1]
        vars(self).pop("column_names_", None)
        if names := column_names(X):
            self.column_names_ = names
        return matrix

    def _query_matrix(self, X: ArrayLike) -> Array:
        self._check_fitted()
        names = column_names(X)
        if names and names != getattr(self, "column_names_", names):
            raise ValueError(
                "The feature names should match those that were passed during fit, in their order."
            )
        matrix = self._matrix(X)
        if matrix.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return matrix

    def _matrix(self, X: ArrayLike) -> Array:
        is_matrix = isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype in ("f4", "f8")
        if is_matrix and _squares_are_finite(np.asarray(X)):
            return np.asarray(X)
        from sklearn.utils import check_array

        matrix = check_array(X, dtype=[np.float64, np.float32], estimator=self, input_name="X")
        if not _squares_are_finite(matrix):
            row = np.abs(matrix).max(axis=1).argmax()
            raise InputError(
                f"Row {row} of X has values so large that their squares overflow {matrix.dtype}. "
                "Remove it, or scale the features."
            )
        return matrix

    def _encode_labels(self, y: Any, examples: int) -> tuple[Array, Array]:
        """Return the sorted classes and each example's index into them."""
        name = type(self).__name__
        if y is None:
            raise ValueError(f"{name} requires y to be passed, but the target y is None.")
        if not (isinstance(y, np.ndarray) and y.ndim == 1 and y.dtype.kind in "iuU"):
            from sklearn.utils import assert_all_finite, column_or_1d
            from sklearn.utils.multiclass import check_classification_targets

            y = column_or_1d(y, warn=True)
            assert_all_finite(y, input_name="y")
            check_classification_targets(y)
        if len(y) != examples:
            raise ValueError(f"{name} got {examples} examples and {len(y)} labels.")
        classes, labels = np.unique(y, return_inverse=True)
        if len(classes) < 2:
            raise ValueError(f"{name} needs at least two classes, but got 1 class.")
        return classes, labels


def _squares_are_finite(X: Array) -> bool:
    return bool(np.isfinite(np.einsum("ij,ij->i", X, X)).all())
