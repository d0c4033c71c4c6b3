"""Checks a value against an annotation, and words the complaint."""

from dataclasses import fields
from functools import cache
from typing import Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from classicvision.core.errors import InputError


def check_value(path: str, value: object, annotation: Any, strict: bool = False) -> None:
    try:
        _adapter(annotation).validate_python(value, strict=strict)
    except ValidationError as error:
        wanted = dict.fromkeys(
            problem["msg"].removeprefix("Input should be ") for problem in error.errors()
        )
        raise InputError(f"{path}: got {value!r}; expected {', or '.join(wanted)}.") from None


def check_fields(instance: Any) -> None:
    for setting in fields(instance):
        check_value(setting.name, getattr(instance, setting.name), setting.type)


@cache
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    config = ConfigDict(arbitrary_types_allowed=True, allow_inf_nan=False)
    return TypeAdapter(annotation, config=config)
