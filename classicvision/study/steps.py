"""Fitted steps on disk. Each records its inputs' digests, so that a stale chain is noticed."""

import hashlib
from pathlib import Path
from typing import cast

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Transformer
from classicvision.export import storage
from classicvision.export.graph import Step, Steps
from classicvision.study.layout import STEPS


def step_path(root: Path, name: str) -> Path:
    return root / STEPS / f"{name}.npz"


def step_digest(root: Path, name: str) -> str:
    with step_path(root, name).open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def save_step(root: Path, name: str, transformer: Transformer, inputs: dict[str, str]) -> str:
    """Store a step with its inputs' names and digests, and return its own digest."""
    step = Step(inputs=inputs, transformer=transformer)
    if hasattr(transformer, "precision"):
        step["precision"] = np.dtype(transformer.precision).name
    storage.save(step_path(root, name), "step", dict(step))
    return step_digest(root, name)


def load_steps(root: Path, digests: dict[str, str], kept: list[int] | None = None) -> Steps:
    """Load the named steps, which must have these digests, and all that they build on.

    With `kept`, the named step is a combination, and is cut down to those of its inputs.
    """
    steps: Steps = {}
    for name, expected in digests.items():
        path = step_path(root, name)
        if not path.exists() or step_digest(root, name) != expected:
            raise InputError(f"{path} is missing or out of date. Run `dvc pull` or `dvc repro`.")
        step = cast(Step, storage.load(path, "step"))
        if kept is not None and len(kept) < len(inputs := list(step["inputs"].items())):
            step["inputs"] = dict(inputs[block] for block in kept)
            step["transformer"] = step["transformer"].keeping(kept)
        steps |= load_steps(root, step["inputs"]) | {name: step}
    return steps
