"""The jobs that `peers.py` times."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from classicvision.core.parallel import chunks, parallel_map

Quality = Callable[[Any, Any], str]
Contest = tuple[dict[str, Callable[[], Any]], Quality | None]


@dataclass(frozen=True)
class Case:
    """`build` loads the input, and returns the jobs by name and a way to compare two results."""

    job: str
    input: str
    build: Callable[[], Contest]


def accuracy_on(actual: np.ndarray) -> Quality:
    return lambda ours, theirs: (
        f"{np.mean(ours == actual):.2%}, peer {np.mean(theirs == actual):.2%}; "
        f"{np.mean(ours == theirs):.2%} same"
    )


def on_every_core(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Gives a peer the threads that our own extractors have."""
    parts = parallel_map(
        lambda rows: [function(item) for item in items[rows]], chunks(len(items), len(items) // 32)
    )
    return [result for part in parts for result in part]
