"""In an experiment's block, a list of values stands for one candidate a value."""

from dataclasses import fields
from itertools import product
from typing import Any

from classicvision.core.estimator import takes_list
from classicvision.core.registry import method_class
from classicvision.study.params import Block


def choices(block: Block) -> dict[str, list[Any]]:
    """The settings that list several values. One that is itself a list needs a list of lists."""
    settings = fields(method_class("models", block["method"]))
    nested = {setting.name for setting in settings if takes_list(setting.type)}
    return {
        key: value
        for key, value in block.items()
        if isinstance(value, list) and (key not in nested or (value and isinstance(value[0], list)))
    }


def candidates(block: Block) -> list[Block]:
    """Every combination of the listed values."""
    listed = choices(block)
    return [dict(zip(listed, values, strict=True)) for values in product(*listed.values())]
