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
    principal_axes,
    project,
    unit_rows,
    whitening_scales,
)


@estimator
class PCA(MatrixEstimator, Transformer):
    """Keeps `components` axes, or the fewest that explain `variance`, or else all of them.

    `whiten` evens out the axes' variances, not at all at 0 and fully at 1. `normalise` scales each
    row to unit length. `mirror` keeps the layout of features made with `mirror`, by reducing their
    symmetric and antisymmetric columns apart.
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
        matrix = self._training_matrix(X)
        self.mean_ = column_means(matrix)
        if self.mirror:
            self.mean_[1::2] = 0
        count = self.components and self.components // len(self._parts())
        found = [principal_axes(matrix[:, part], self.mean_[part], count) for part in self._parts()]
        variances = np.stack([variances for variances, _ in found])
        kept = self._axes_to_keep(variances, matrix.shape)
        scales = whitening_scales(variances[:, :kept], self.whiten)
        axes = np.stack([axes[:kept] for _, axes in found])
        self.axes_ = (axes * scales[..., None]).astype(np.float32)
        self.n_components_ = kept * len(found)
        return self

    def transform(self, X: ArrayLike) -> Array:
        matrix = self._query_matrix(X)
        parts = [
            project(matrix[:, part], self.mean_[part], axes)
            for part, axes in zip(self._parts(), self.axes_, strict=True)
        ]
        reduced = interleave(*parts) if self.mirror else parts[0]
        return unit_rows(reduced) if self.normalise else reduced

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
