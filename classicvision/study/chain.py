"""A feature set's fitted steps, from pixels to its columns."""

from pathlib import Path
from typing import Any

import numpy as np

from classicvision.core.errors import InputError
from classicvision.export import storage
from classicvision.study.steps import digest, step_path

Steps = dict[str, dict[str, Any]]


def load_steps(inputs: dict[str, str], root: Path = Path()) -> Steps:
    """Load the named steps, which must have the given digests, and all that they build on."""
    steps: Steps = {}
    for name, expected in inputs.items():
        path = root / step_path(name)
        if not path.exists() or digest(path) != expected:
            raise InputError(f"{path} is missing or out of date. Run `dvc pull` or `dvc repro`.")
        step = storage.load(path, "step")
        steps |= load_steps(step["inputs"], root) | {name: step}
    return steps


def run_steps(steps: Steps, images: Any) -> Any:
    """Compute the last step. Every step comes after its inputs."""
    results: dict[str, Any] = {}
    for key, step in steps.items():
        parts = [results[source] for source in step["inputs"]] or [images]
        results[key] = step["transformer"].transform(np.hstack(parts) if parts[1:] else parts[0])
    return results[next(reversed(steps))]
