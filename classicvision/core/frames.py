"""Data frames in and out, as scikit-learn's estimators take and give them."""

import sys
from collections.abc import Callable
from functools import wraps
from typing import Any

import numpy as np


def column_names(X: Any) -> list[str]:
    """A data frame's column names if they are all strings, or else an empty list."""
    names = list(getattr(X, "columns", []))
    return names if all(isinstance(name, str) for name in names) else []


def framed(transform: Callable[..., Any]) -> Callable[..., Any]:
    """Make a `transform` method return its matrix in the container that `set_output` chose."""

    @wraps(transform)
    def wrapper(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        result = transform(self, X, *args, **kwargs)
        container = _container(self)
        if container == "default" or not isinstance(result, np.ndarray) or result.ndim != 2:
            return result
        names = list(self.get_feature_names_out())
        if container == "polars":
            import polars

            return polars.DataFrame(result, names, orient="row")
        import pandas as pd

        index = X.index if isinstance(X, pd.DataFrame | pd.Series) else None
        return pd.DataFrame(result, index, names, copy=False)

    return wrapper


def _container(transformer: Any) -> str:
    if own := getattr(transformer, "_sklearn_output_config", None):
        return own["transform"]
    # Nobody can have changed scikit-learn's configuration without importing it.
    get_config = getattr(sys.modules.get("sklearn"), "get_config", None)
    return get_config()["transform_output"] if get_config else "default"
