"""A trained experiment as one object: every step from pixels to label."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from classicvision.core.errors import InputError, listing
from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_map
from classicvision.export import storage
from classicvision.export.graph import IMAGE_STEP, Steps, as_pipeline, run_steps
from classicvision.images.resize import Resize
from classicvision.images.sources import ImageSource, as_sources
from classicvision.models.base import Classifier
from classicvision.training.decision import Decision

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

BATCH_IMAGES = 256


@dataclass(frozen=True, repr=False)
class Model:
    """Takes a list of paths or of uint8 arrays, grey (height, width) or RGB (height, width, 3)."""

    steps: Steps
    classifier: Classifier
    decision: Decision

    def save(self, file: str | os.PathLike[str]) -> None:
        storage.save(Path(file), "model", vars(self) | {"decision": vars(self.decision)})

    @property
    def classes(self) -> Array:
        return self.classifier.classes_

    @property
    def resize(self) -> Resize:
        """The step that turns a file or an array into the pixels that the model sees."""
        return self.steps[IMAGE_STEP]["transformer"]

    @property
    def pipeline(self) -> "Pipeline":
        """The same steps as a fitted scikit-learn pipeline, which takes arrays."""
        from sklearn.pipeline import make_pipeline

        return make_pipeline(*as_pipeline(self.steps), self.classifier)

    def predict(self, images: ImageSource | Iterable[ImageSource]) -> Array:
        return self.classes[self.decision.labels(self._all_scores(images))]

    def predict_proba(self, images: ImageSource | Iterable[ImageSource]) -> Array:
        """Return shape (images, classes), calibrated on the study's validation images."""
        return self.probabilities(self._all_scores(images))

    def probabilities(self, scores: Array) -> Array:
        return self.decision.probabilities(scores)

    def scores(self, images: Sequence[ImageSource]) -> Iterator[Array]:
        """Yield the class scores of one batch of images after another."""
        for rows in chunks(len(images), BATCH_IMAGES):
            results = parallel_map(self._read, images[rows])
            if problems := [result for result in results if isinstance(result, str)]:
                raise InputError(f"{len(problems)} file(s) cannot be read:{listing(problems)}")
            yield self.classifier.class_scores(run_steps(self.steps, cast(list[Array], results)))

    def _all_scores(self, images: Any) -> Array:
        sources = as_sources(images, many_bands=bool(self.resize.channels))
        return np.vstack([np.empty((0, len(self.classes))), *self.scores(sources)])

    def _read(self, image: ImageSource) -> Array | str:
        try:
            return self.resize.load(image)
        except InputError as error:
            name = image if isinstance(image, str | os.PathLike) else f"A {type(image).__name__}"
            return f"{name}: {error}"


def load(file: str | os.PathLike[str]) -> Model:
    """Open a file that `classicvision export` or `Model.save` wrote. It runs no code from it."""
    content = storage.load(Path(file), "model")
    return Model(**content | {"decision": Decision(**content["decision"])})
