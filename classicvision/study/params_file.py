"""Reads `params.yaml`, with the YAML library and version that DVC uses."""

from typing import Any

from ruamel.yaml import YAML, YAMLError

from classicvision.core.errors import InputError
from classicvision.study.layout import PARAMS
from classicvision.workflow.params import Params


def parse_yaml(content: bytes | str) -> Any:
    try:
        return YAML(typ="safe").load(content)
    except YAMLError as error:
        raise InputError(f"{PARAMS} is not valid YAML: {error}") from None


def read_params(content: bytes | str) -> Params:
    source = parse_yaml(content)
    try:
        return Params.from_source(source)
    except TypeError, LookupError, AttributeError:
        # The full check imports every method that the file names, so it runs only to word an error.
        from classicvision.study.checking import check_params

        return check_params(source)
