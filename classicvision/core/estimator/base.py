"""An estimator's settings: how they are declared, read, changed and checked."""

from dataclasses import dataclass, field, fields
from typing import (
    TYPE_CHECKING,
    Any,
    ClassVar,
    Self,
    cast,
    dataclass_transform,
)

from classicvision.core.threads import single_blas

if TYPE_CHECKING:
    from sklearn.utils import Tags


# These run with one BLAS thread in every subclass, so that no result depends on the cores.
COMPUTING_METHODS = {"fit", "transform", "class_scores", "decision_function", "held_out_scores"}


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
def estimator[Class: type](cls: Class) -> Class:
    """Turn annotated attributes into a constructor that only stores its arguments."""
    made: Any = dataclass(kw_only=True, eq=False, repr=False)(cls)
    # The annotations are for checking. In `help`, they would bury the names and the defaults.
    made.__init__.__annotations__ = {}
    return cast(Class, made)


class Estimator:
    """Settings are the dataclass fields; learned state ends in an underscore."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in COMPUTING_METHODS & vars(cls).keys():
            setattr(cls, name, single_blas()(vars(cls)[name]))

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
        # Imported here, so that a loaded model predicts without waiting for Pydantic.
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

    def __sklearn_tags__(self) -> Tags:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))
