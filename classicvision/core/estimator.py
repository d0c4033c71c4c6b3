"""scikit-learn's estimator protocol, without importing scikit-learn until it is needed.

That import takes longer than most stages and than a whole prediction. Estimators are dataclasses
whose annotations state the valid settings, for Python callers and for `params.yaml` alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import (
    TYPE_CHECKING,
    Annotated,
    Any,
    ClassVar,
    Literal,
    Self,
    TypeVar,
    cast,
    dataclass_transform,
    get_args,
    get_origin,
)

import numpy as np
from annotated_types import Ge, Gt, Le, Lt
from numpy.typing import ArrayLike, NDArray

from classicvision.core.docstrings import with_inherited_settings
from classicvision.core.errors import InputError
from classicvision.core.frames import column_names, framed

if TYPE_CHECKING:
    from sklearn.utils import Tags

Array = NDArray[Any]
Count = Annotated[int, Gt(0)]
Natural = Annotated[int, Ge(0)]
Seed = Annotated[int, Ge(0), Lt(2**32)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Fraction = Annotated[float, Gt(0), Le(1)]
Exponent = Annotated[float, Ge(0), Le(1)]

Class = TypeVar("Class", bound=type)


def takes_list(annotation: Any) -> bool:
    """Whether one value of this setting is itself a list."""
    if get_origin(annotation) is Annotated:
        return takes_list(get_args(annotation)[0])
    return get_origin(annotation) is Sequence or any(map(takes_list, get_args(annotation)))


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def estimator(cls: Class) -> Class:
    """Turn annotated attributes into a constructor that only stores its arguments."""
    cls.__doc__ = with_inherited_settings(cls)
    made: Any = dataclass(kw_only=True, eq=False, repr=False)(cls)
    # The annotations are for checking. In `help`, they would bury the names and the defaults.
    made.__init__.__annotations__ = {}
    return cast(Class, made)


class Estimator:
    """Settings are the dataclass fields; learned state ends in an underscore."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the settings by name.

        Parameters
        ----------
        deep : bool, default=True
            Include the settings of estimators inside this one, as `descriptor__step`.

        Returns
        -------
        dict
        """
        params = {setting.name: getattr(self, setting.name) for setting in fields(self)}
        for name, value in list(params.items()):
            if deep and isinstance(value, Estimator):
                params |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change settings. They are checked by the next `fit`.

        Parameters
        ----------
        **params
            New values, under the names that `get_params` gives.

        Returns
        -------
        self
        """
        for key in sorted(params, key=lambda key: key.count("__")):
            name, _, inner = key.partition("__")
            if name not in (valid := self.get_params(deep=False)):
                raise ValueError(f"Invalid parameter {name!r}. Valid parameters: {sorted(valid)}.")
            if inner:
                valid[name].set_params(**{inner: params[key]})
            else:
                setattr(self, name, params[key])
        return self

    def check_settings(self) -> None:
        """Raise `InputError` if a setting is outside its annotation or contradicts another."""
        from classicvision.core.settings import check_fields

        check_fields(self)

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            from sklearn.exceptions import NotFittedError

            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def __repr__(self) -> str:
        changed = []
        for setting in fields(self):
            shown = repr(getattr(self, setting.name))
            if shown != repr(setting.default):
                changed.append(f"{setting.name}={shown}")
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") for name in vars(self))

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))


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

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float32"])
        tags.target_tags.required = self.uses_labels
        return tags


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
