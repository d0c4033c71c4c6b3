"""The `selection` block of `params.yaml`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from classicvision.core.estimator import Fraction


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What chooses among candidates, what the winner learns from, and what it must catch."""

    metric: Literal["accuracy", "balanced_accuracy"] = "accuracy"
    refit: bool = True
    recall: Mapping[str | int, Fraction] = field(default_factory=dict)
