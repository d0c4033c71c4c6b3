"""Fitted transformers. Each records its inputs' digests, so that a stale chain is noticed."""

import hashlib
from pathlib import Path

from classicvision.core.estimator import Transformer
from classicvision.export import storage
from classicvision.study.layout import IMAGE_STEP, STEPS


def step_path(name: str, folder: Path = STEPS) -> Path:
    return folder / f"{name}.npz"


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def image_input() -> dict[str, str]:
    """The inputs of a step that reads images."""
    return {IMAGE_STEP: digest(step_path(IMAGE_STEP))}


def save_step(
    name: str, transformer: Transformer, inputs: dict[str, str], folder: Path = STEPS
) -> str:
    """Store a step with its inputs' names and digests, and return its own digest."""
    storage.save(step_path(name, folder), "step", {"inputs": inputs, "transformer": transformer})
    return digest(step_path(name, folder))
