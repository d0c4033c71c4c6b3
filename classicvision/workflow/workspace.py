"""The folder in which the workflow keeps what is too large for memory."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

from classicvision.core.errors import InputError
from classicvision.core.files import file_digest
from classicvision.datasets.packed_images import PackedImages
from classicvision.datasets.split import Rows, Split
from classicvision.export import storage
from classicvision.export.graph import IMAGE_STEP, Step, Steps
from classicvision.workflow.feature_sets import FeatureSet

IMAGES, SPLIT, FEATURES, STEPS = "images", "split.npz", "features", "steps"
# Beside packed images: the step that made them.
IMAGE_STEP_FILE = "step.npz"


@dataclass(frozen=True)
class Workspace:
    """Packed images, their split, feature matrices and fitted steps. A study's is `data/`."""

    folder: Path

    @cached_property
    def split(self) -> Split:
        return Split.load(self.folder / SPLIT)

    def images_folder(self, image_step: str = IMAGE_STEP) -> Path:
        """Images at a higher resolution are in a subfolder of the usual ones."""
        return self.folder / IMAGES / image_step.partition("@")[2]

    def images(self, rows: Rows, image_step: str = IMAGE_STEP) -> PackedImages:
        """The images in those rows of the split."""
        return PackedImages(self.images_folder(image_step))[self.split.image_rows[rows]]

    def image_step(self, name: str) -> Step:
        return cast(Step, storage.load(self.images_folder(name) / IMAGE_STEP_FILE, "step"))

    def features_folder(self, name: str) -> Path:
        return self.folder / FEATURES / name

    def features(self, name: str, kept: list[int] | None = None) -> FeatureSet:
        return FeatureSet(self.folder / FEATURES, name, self.split.image_rows, kept)

    def step_path(self, name: str) -> Path:
        return self.folder / STEPS / f"{name}.npz"

    def step_digest(self, name: str) -> str:
        return file_digest(self.step_path(name), "sha256")

    def save_step(self, name: str, step: Step) -> str:
        """Store a step, and return its digest."""
        storage.save(self.step_path(name), "step", dict(step))
        return self.step_digest(name)

    def load_steps(self, digests: dict[str, str], kept: list[int] | None = None) -> Steps:
        """Load the named steps, which must have these digests, and all that they build on.

        With `kept`, the named step is a combination, and is cut down to those of its inputs.
        """
        steps: Steps = {}
        for name, expected in digests.items():
            path = self.step_path(name)
            if not path.exists() or self.step_digest(name) != expected:
                raise InputError(
                    f"{path} is missing or out of date. Run `dvc pull` or `dvc repro`."
                )
            step = cast(Step, storage.load(path, "step"))
            if kept is not None and len(kept) < len(inputs := list(step["inputs"].items())):
                step["inputs"] = dict(inputs[block] for block in kept)
                step["transformer"] = step["transformer"].keeping(kept)
            steps |= step.pop("image_steps", None) or self.load_steps(step["inputs"])
            steps[name] = step
        return steps
