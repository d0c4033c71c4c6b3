"""The types with which estimators state their valid settings."""

from collections.abc import Sequence
from typing import (
    Annotated,
    Any,
    get_args,
    get_origin,
)

from annotated_types import Ge, Gt, Le, Lt
from numpy.typing import NDArray

Array = NDArray[Any]
Count = Annotated[int, Gt(0)]
Natural = Annotated[int, Ge(0)]
Seed = Annotated[int, Ge(0), Lt(2**32)]
Positive = Annotated[float, Gt(0)]
NonNegative = Annotated[float, Ge(0)]
Fraction = Annotated[float, Gt(0), Le(1)]
Exponent = Annotated[float, Ge(0), Le(1)]


def takes_list(annotation: Any) -> bool:
    """Whether one value of this setting is itself a list."""
    if get_origin(annotation) is Annotated:
        return takes_list(get_args(annotation)[0])
    return get_origin(annotation) is Sequence or any(map(takes_list, get_args(annotation)))
