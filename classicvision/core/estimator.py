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
    return cast(Class, dataclass(kw_only=True, eq=False)(cls))


class Estimator:
    """Settings are the dataclass fields; learned state ends in an underscore."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        params = {setting.name: getattr(self, setting.name) for setting in fields(self)}
        for name, value in list(params.items()):
            if deep and isinstance(value, Estimator):
                params |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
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

    def __sklearn_is_fitted__(self) -> bool:
        return any(name.endswith("_") for name in vars(self))

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))


class Transformer(Estimator):
    uses_labels: ClassVar[bool] = False

    def fit(self, X: Any, y: Any = None) -> Self:
        raise NotImplementedError

    def transform(self, X: Any) -> Any:
        raise NotImplementedError

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X, y).transform(X)

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags(preserves_dtype=["float32"])
        tags.target_tags.required = self.uses_labels
        return tags


class MatrixEstimator(Estimator):
    """An estimator whose input is a matrix of shape (examples, features)."""

    n_features_in_: int

    def _training_matrix(self, X: ArrayLike) -> Array:
        self.check_settings()
        matrix = self._matrix(X)
        self.n_features_in_ = matrix.shape[1]
        return matrix

    def _query_matrix(self, X: ArrayLike) -> Array:
        self._check_fitted()
        matrix = self._matrix(X)
        if matrix.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {matrix.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return matrix

    def _matrix(self, X: ArrayLike) -> Array:
        is_matrix = isinstance(X, np.ndarray) and X.ndim == 2 and X.size and X.dtype in ("f4", "f8")
        if is_matrix and np.isfinite(np.sum(X)):
            return np.asarray(X)
        from sklearn.utils import check_array

        return check_array(X, dtype=[np.float64, np.float32], estimator=self, input_name="X")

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
