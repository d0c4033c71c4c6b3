"""The jobs that `peers.py` times."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from classicvision.core.parallel import chunks, parallel_map

Quality = Callable[[Any, list[Any]], str]
Contest = tuple[dict[str, Callable[[], Any]], Quality | None]


@dataclass(frozen=True)
class Case:
    """`build` loads the input, and returns the jobs by name and a way to compare their results."""

    job: str
    input: str
    build: Callable[[], Contest]


def accuracy_on(actual: np.ndarray) -> Quality:
    """Our accuracy, the first peer's, and the least agreement with any of the peers."""
    return lambda ours, peers: (
        f"{np.mean(ours == actual):.2%}, peer {np.mean(peers[0] == actual):.2%}; "
        f"{min(np.mean(ours == theirs) for theirs in peers):.2%} same"
    )


def on_every_core(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Gives a peer the threads that our own extractors have."""
    parts = parallel_map(
        lambda rows: [function(item) for item in items[rows]], chunks(len(items), len(items) // 32)
    )
    return [result for part in parts for result in part]
