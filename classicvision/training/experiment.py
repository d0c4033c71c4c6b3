"""An experiment: a classifier on a feature set, with the settings to choose among."""

from dataclasses import dataclass, fields
from itertools import product
from typing import Any

from classicvision.core.estimator import takes_list
from classicvision.core.registry import method_class

Settings = dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    """In `settings`, a list of values stands for one candidate a value."""

    features: str
    method: str
    settings: Settings

    def choices(self) -> dict[str, list[Any]]:
        """The settings that list several values. One that takes a list needs a list of lists."""
        declared = fields(method_class("models", self.method))
        nested = {setting.name for setting in declared if takes_list(setting.type)}
        lists = {key: value for key, value in self.settings.items() if isinstance(value, list)}
        return {
            key: values
            for key, values in lists.items()
            if key not in nested or (values and isinstance(values[0], list))
        }

    def candidates(self) -> list[Settings]:
        """Every combination of the listed values."""
        choices = self.choices()
        return [dict(zip(choices, values, strict=True)) for values in product(*choices.values())]
