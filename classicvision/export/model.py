"""A trained experiment as one object: every step from pixels to label."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from classicvision.core.errors import InputError, listing
from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_map
from classicvision.export import storage
from classicvision.images.arrays import check_image
from classicvision.images.decoding import decode
from classicvision.models.base import Classifier
from classicvision.numerics.linalg import softmax
from classicvision.study.chain import Steps, load_steps, run_steps
from classicvision.study.layout import IMAGE_STEP, MODELS

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

Image = str | os.PathLike[str] | Array
BATCH_IMAGES = 256


@dataclass(frozen=True, repr=False)
class Model:
    """Takes a list of paths or of uint8 arrays, grey (height, width) or RGB (height, width, 3)."""

    steps: Steps
    classifier: Classifier
    sharpness: float

    @classmethod
    def load(cls, file: str | os.PathLike[str]) -> Self:
        return cls(**storage.load(Path(file), "model"))

    @classmethod
    def from_study(cls, experiment: str, root: Path = Path()) -> Self:
        path = root / MODELS / f"{experiment}.npz"
        if not path.exists():
            raise InputError(f"{path} is missing. Run `dvc pull` or `dvc repro`.")
        trained = storage.load(path, "classifier")
        return cls(load_steps(trained["inputs"], root), trained["classifier"], trained["sharpness"])

    def save(self, file: str | os.PathLike[str]) -> None:
        storage.save(Path(file), "model", vars(self))

    @property
    def classes(self) -> Array:
        return self.classifier.classes_

    @property
    def pipeline(self) -> "Pipeline":
        """The same steps as a fitted scikit-learn pipeline, which takes arrays."""
        from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline

        def up_to(name: str) -> Pipeline:
            step = self.steps[name]
            inputs = [(source, up_to(source)) for source in step["inputs"]]
            before = [FeatureUnion(inputs)] if inputs[1:] else [s for _, p in inputs for s in p]
            return make_pipeline(*before, step["transformer"])

        return make_pipeline(*up_to(next(reversed(self.steps))), self.classifier)

    def predict(self, images: Image | Iterable[Image]) -> Array:
        return self.classes[self._all_scores(images).argmax(axis=1)]

    def predict_proba(self, images: Image | Iterable[Image]) -> Array:
        """Return shape (images, classes), calibrated on the study's validation images."""
        return self.probabilities(self._all_scores(images))

    def probabilities(self, scores: Array) -> Array:
        return softmax(scores * self.sharpness)

    def scores(self, images: Sequence[Image]) -> Iterator[Array]:
        """Yield the class scores of one batch of images after another."""
        for rows in chunks(len(images), BATCH_IMAGES):
            results = parallel_map(self._read, images[rows])
            if problems := [result for result in results if isinstance(result, str)]:
                raise InputError(f"{len(problems)} file(s) cannot be read:{listing(problems)}")
            yield self.classifier.class_scores(run_steps(self.steps, results))

    def _all_scores(self, images: Image | Iterable[Image]) -> Array:
        if isinstance(images, np.ndarray) and (images.ndim == 2 or images.shape[2:] == (3,)):
            images = [images]
        batch = [images] if isinstance(images, str | os.PathLike) else list(images)
        return np.vstack([np.empty((0, len(self.classes))), *self.scores(batch)])

    def _read(self, image: Image) -> Array | str:
        resize = self.steps[IMAGE_STEP]["transformer"]
        if not isinstance(image, str | os.PathLike):
            return resize.apply(check_image(image))
        try:
            return resize.apply(decode(Path(image), resize.longest_side))
        except InputError as error:
            return f"{image}: {error}"
