"""Principal component analysis, streamed over the rows."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.errors import InputError
from classicvision.core.estimator import (
    Array,
    Count,
    Exponent,
    Fraction,
    MatrixEstimator,
    Transformer,
    estimator,
)
from classicvision.numerics.linalg import (
    column_means,
    interleave,
    noise_floor,
    principal_axes,
    project,
    unit_rows,
    whitening_scales,
)
from classicvision.numerics.outliers import with_enough_precision


@estimator
class PCA(MatrixEstimator, Transformer):
    """Principal component analysis.

    Keeps `components` axes, or the fewest that explain `variance`, or else all that hold any.

    Parameters
    ----------
    components : int, optional
        The number of axes to keep.
    variance : float, optional
        The share of the total variance to explain, above 0 and at most 1.
    whiten : float, default=0.0
        How far to even out the axes' variances: not at all at 0, and fully at 1.
    normalise : bool, default=False
        Scale each output row to unit length.
    mirror : bool, default=False
        Keep the layout of features made with `mirror`, by reducing their symmetric and
        antisymmetric columns separately.

    Attributes
    ----------
    mean_ : ndarray of shape (n_features,)
        The mean training row.
    axes_ : ndarray of shape (1, n_components_, n_features)
        The axes, largest variance first, with the whitening applied. With `mirror`, the shape is
        (2, n_components_ / 2, n_features / 2).
    n_components_ : int
        The number of output columns.

    Examples
    --------
    >>> from classicvision.reduction import PCA
    >>> PCA(components=1).fit_transform([[0, 0], [3, 4], [6, 8]]).round(3).ravel().tolist()
    [-5.0, 0.0, 5.0]
    """

    components: Count | None = None
    variance: Fraction | None = None
    whiten: Exponent = 0.0
    normalise: bool = False
    mirror: bool = False

    def check_settings(self) -> None:
        super().check_settings()
        if self.components and self.variance:
            raise InputError("Give components or variance, not both.")
        if self.mirror and self.components and self.components % 2:
            raise InputError("With mirror, components must be an even number.")

    def fit(self, X: ArrayLike, y: Any = None) -> Self:
        """Find the axes of X, of shape (n_samples, n_features). y is ignored."""
        matrix = with_enough_precision(self._training_matrix(X))
        self.mean_ = column_means(matrix)
        if self.mirror:
            self.mean_[1::2] = 0
        count = self.components and self.components // len(self._parts())
        found = [principal_axes(matrix[:, part], self.mean_[part], count) for part in self._parts()]
        variances = np.stack([variances for variances, _ in found])
        kept = self._axes_to_keep(variances, matrix.shape)
        scales = whitening_scales(variances[:, :kept], self.whiten, noise_floor(matrix.dtype))
        axes = np.stack([axes[:kept] for _, axes in found])
        self.axes_ = (axes * scales[..., None]).astype(matrix.dtype)
        self.n_components_ = kept * len(found)
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Project X on the axes, giving shape (n_samples, n_components_)."""
        matrix = self._query_matrix(X)
        parts = [
            project(matrix[:, part], self.mean_[part], axes)
            for part, axes in zip(self._parts(), self.axes_, strict=True)
        ]
        reduced = interleave(*parts) if self.mirror else parts[0]
        reduced = unit_rows(reduced) if self.normalise else reduced
        return reduced.astype(matrix.dtype, copy=False)

    @property
    def n_features_out_(self) -> int:
        return self.n_components_

    def _parts(self) -> list[slice]:
        return [slice(0, None, 2), slice(1, None, 2)] if self.mirror else [slice(None)]

    def _axes_to_keep(self, variances: Array, shape: tuple[int, ...]) -> int:
        if self.components is None:
            explained = np.cumsum(variances.sum(axis=0))
            return int(np.searchsorted(explained, (self.variance or 1) * explained[-1])) + 1
        if self.components > variances.size:
            raise InputError(
                f"PCA cannot find {self.components} components in {shape[0]} sample(s) of "
                f"{shape[1]} feature(s). Lower components to {variances.size} or less."
            )
        return self.components // len(variances)
