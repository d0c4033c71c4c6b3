"""The jobs that `peers.py` times."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from classicvision.core.parallel import chunks, parallel_map

Job = Callable[[], Any]


@dataclass(frozen=True)
class Contest:
    """One input, and the jobs that race on it. They return predictions if `actual` is given.

    `outsiders` are peers that seldom win and can take minutes. Each runs in a process of its own,
    which is stopped once it has lost. `kind` gives the contest its own row in the table.
    """

    input: str
    ours: Job
    peers: dict[str, Job]
    actual: np.ndarray | None = None
    outsiders: dict[str, Job] = field(default_factory=dict)
    kind: str = ""


def on_every_core(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Gives a peer the threads that our own extractors have."""
    parts = parallel_map(
        lambda rows: [function(item) for item in items[rows]], chunks(len(items), len(items) // 32)
    )
    return [result for part in parts for result in part]
