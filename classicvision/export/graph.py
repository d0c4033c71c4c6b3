"""A feature set's fitted steps, from pixels to its columns, and the one walk over them."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NotRequired, TypedDict

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.frames import array_output

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

    from classicvision.images.arrays import Images

# The name of the step that loads and resizes images. An extractor that needs a higher resolution
# reads from another, such as "images@512".
IMAGE_STEP = "images"


class Step(TypedDict):
    """A fitted transformer, and the names and digests of the steps that it reads, side by side."""

    inputs: dict[str, str]
    transformer: Any
    # The type in which the study stored its features. Rounding new ones alike gives equal scores.
    precision: NotRequired[str]
    # In an extractor's own file: the steps that read the images.
    image_steps: NotRequired[dict[str, Any]]


# Every step comes after its inputs, and the last one gives the features.
Steps = dict[str, Step]


def image_steps(steps: Steps) -> dict[str, Any]:
    """The `Resize` of each step that reads images."""
    return {name: step["transformer"] for name, step in steps.items() if not step["inputs"]}


@array_output()
def run_steps(steps: Steps, images: Images, finer: Mapping[str, Images] | None = None) -> Array:
    """The features of loaded images. `finer` holds them as the other image steps load them."""

    def transform(name: str, step: Step, inputs: dict[str, Any]) -> Any:
        if not inputs:
            return (finer or {}).get(name, images)
        first, *others = inputs.values()
        features = step["transformer"].transform(np.hstack([first, *others]) if others else first)
        return features.astype(step.get("precision", features.dtype)).astype(features.dtype)

    return _walk(steps, transform)


def as_pipeline(steps: Steps) -> Pipeline:
    from sklearn.pipeline import FeatureUnion, make_pipeline

    def append(name: str, step: Step, inputs: dict[str, Pipeline]) -> Pipeline:
        transformer = step["transformer"]
        if len(inputs) > 1:
            return make_pipeline(FeatureUnion(list(inputs.items())), transformer)
        return make_pipeline(*(one for before in inputs.values() for one in before), transformer)

    return _walk(steps, append)


def _walk(steps: Steps, visit: Callable[[str, Step, dict[str, Any]], Any]) -> Any:
    results: dict[str, Any] = {}
    for name, step in steps.items():
        inputs = {source: results[source] for source in step["inputs"]}
        results[name] = visit(name, step, inputs)
    return results[next(reversed(steps))]
