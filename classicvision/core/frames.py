"""Data frames in and out, as scikit-learn's estimators take and give them."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from functools import wraps
from typing import Any

import numpy as np

_wants_arrays = ContextVar("wants_arrays", default=False)


def column_names(X: Any) -> list[str]:
    """A data frame's column names if they are all strings, or else an empty list."""
    names = list(getattr(X, "columns", []))
    return names if all(isinstance(name, str) for name in names) else []


@contextmanager
def array_output() -> Iterator[None]:
    """Make `transform` return arrays in this thread, whatever output the user has chosen.

    Library code that calls a `transform` needs this, as a `with` block or as a decorator. Inside
    another `transform` it already holds.
    """
    # A plugin may use scikit-learn's own transformers, which read only its configuration.
    is_changed = _configured_container() != "default"
    token = _wants_arrays.set(True)
    try:
        with (
            sys.modules["sklearn"].config_context(transform_output="default")
            if is_changed
            else nullcontext()
        ):
            yield
    finally:
        _wants_arrays.reset(token)


def framed(transform: Callable[..., Any]) -> Callable[..., Any]:
    """Make a `transform` method return its matrix in the container that `set_output` chose."""

    @wraps(transform)
    def wrapper(self: Any, X: Any, *args: Any, **kwargs: Any) -> Any:
        with array_output():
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
    if _wants_arrays.get():
        return "default"
    own = getattr(transformer, "_sklearn_output_config", None)
    return own["transform"] if own else _configured_container()


def _configured_container() -> str:
    # Nobody can have changed scikit-learn's configuration without importing it.
    get_config = getattr(sys.modules.get("sklearn"), "get_config", None)
    return get_config()["transform_output"] if get_config else "default"
