"""Estimators that turn examples into rows of a matrix."""

from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Literal,
    Self,
)

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.estimator.annotations import Array
from classicvision.core.estimator.base import Estimator
from classicvision.core.frames import framed

if TYPE_CHECKING:
    from sklearn.utils import Tags


class Transformer(Estimator):
    """A subclass that changes the number of columns says how many in `n_features_out_`."""

    uses_labels: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "transform" in vars(cls):
            cls.transform = framed(cls.transform)  # type: ignore[method-assign]

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from the examples X, and from their labels y if the method uses labels."""
        raise NotImplementedError

    def transform(self, X: Any) -> Any:
        """Return one row for each of the examples X."""
        raise NotImplementedError

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        """Fit on X, then transform it.

        Parameters
        ----------
        X : sequence of images, or array-like of shape (n_samples, n_features)
            Whichever `fit` takes.
        y : array-like of shape (n_samples,), optional
            Labels, for a method that uses them.

        Returns
        -------
        ndarray of shape (n_samples, n_features_out_)
        """
        return self.fit(X, y).transform(X)

    def set_output(
        self, *, transform: Literal["default", "pandas", "polars"] | None = None
    ) -> Self:
        """Choose what `transform` returns.

        Parameters
        ----------
        transform : {"default", "pandas", "polars"}, optional
            An array, or that library's data frame. None changes nothing.

        Returns
        -------
        self
        """
        if transform not in (None, "default", "pandas", "polars"):
            raise ValueError(f"transform must be default, pandas or polars, not {transform!r}.")
        if transform:
            # `sklearn.base.clone` copies an attribute of this name.
            self._sklearn_output_config = {"transform": transform}
        return self

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        """Name the output's columns after the class, as `pca0`, `pca1` and so on.

        Parameters
        ----------
        input_features : array-like of str, optional
            The input's column names, which are only checked against those that `fit` saw.

        Returns
        -------
        ndarray of str objects, of shape (n_features_out_,)
        """
        self._check_fitted()
        width = getattr(self, "n_features_in_", 0)
        if input_features is not None and width:
            given = np.asarray(input_features)
            if not np.array_equal(given, getattr(self, "feature_names_in_", given)):
                raise ValueError("input_features is not equal to feature_names_in_.")
            if len(given) != width:
                raise ValueError(f"input_features should have length equal to {width}.")
        prefix = type(self).__name__.lower()
        columns = range(getattr(self, "n_features_out_", width))
        return np.array([f"{prefix}{column}" for column in columns], object)

    def __sklearn_tags__(self) -> Tags:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float32"])
        tags.target_tags.required = self.uses_labels
        return tags
