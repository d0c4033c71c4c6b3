"""A feature set's fitted steps, from pixels to its columns, and the one walk over them."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

import numpy as np

from classicvision.core.estimator import Array

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from classicvision.images.arrays import Images

# The name of the step that loads and resizes images, which is the input to every extractor.
IMAGE_STEP = "images"


class Step(TypedDict):
    """A fitted transformer, and the names and digests of the steps that it reads, side by side."""

    inputs: dict[str, str]
    transformer: Any
    # The type in which the study stored its features. Rounding new ones alike gives equal scores.
    precision: NotRequired[str]


# Every step comes after its inputs, and the last one gives the features.
Steps = dict[str, Step]


def run_steps(steps: Steps, images: "Images") -> Array:
    """The features of images that the first step has already loaded."""

    def transform(step: Step, inputs: dict[str, Any]) -> Any:
        if not inputs:
            return images
        first, *others = inputs.values()
        features = step["transformer"].transform(np.hstack([first, *others]) if others else first)
        return features.astype(step.get("precision", features.dtype)).astype(features.dtype)

    return _walk(steps, transform)


def as_pipeline(steps: Steps) -> "Pipeline":
    from sklearn.pipeline import FeatureUnion, make_pipeline

    def append(step: Step, inputs: dict[str, "Pipeline"]) -> "Pipeline":
        transformer = step["transformer"]
        if len(inputs) > 1:
            return make_pipeline(FeatureUnion(list(inputs.items())), transformer)
        return make_pipeline(*(one for before in inputs.values() for one in before), transformer)

    return _walk(steps, append)


def _walk(steps: Steps, visit: Callable[[Step, dict[str, Any]], Any]) -> Any:
    results: dict[str, Any] = {}
    for name, step in steps.items():
        inputs = {source: results[source] for source in step["inputs"]}
        results[name] = visit(step, inputs)
    return results[next(reversed(steps))]
