"""A model's size, and a rough count of the multiply-adds that one prediction takes.

Times would differ from run to run. The count rests on one rule: a step uses each number that it
has learned once for each place where it is applied.
"""

from collections.abc import Iterator
from dataclasses import is_dataclass
from math import prod
from typing import Any

import numpy as np

from classicvision.core.estimator import Array
from classicvision.export.graph import IMAGE_STEP
from classicvision.export.model import Model
from classicvision.images.views import views_of

# Gradients, bins and comparisons, for the methods that learn nothing.
OPERATIONS_A_PIXEL = 30
# A transformer's first layer cuts patches at least this wide; no convolution is so large.
SMALLEST_PATCH = 8


def model_bytes(model: Model) -> int:
    """Of its arrays. The exported file adds a few kilobytes of settings."""
    return sum(array.nbytes for array in _arrays(model))


def operations(model: Model, image: Array) -> int:
    total = _once(model.classifier)
    for name, step in model.steps.items():
        if IMAGE_STEP in step["inputs"]:
            total += _extraction(step["transformer"], image)
        elif name != IMAGE_STEP:
            total += _once(step["transformer"])
    return total


def _extraction(extractor: Any, image: Array) -> int:
    shape = getattr(extractor, "shape_", image.shape[:2])
    views = len(views_of(image, extractor.views)) * (2 if extractor.mirror else 1)
    if hasattr(extractor, "descriptor"):
        descriptors, _ = extractor.descriptor.describe(image)
        learned = _count(extractor) * len(descriptors) + descriptors.size
    elif hasattr(extractor, "grids"):
        # Each layer slides over the grid that the one before has pooled.
        places = [prod(shape), *(grid**2 for grid in extractor.grids)]
        learned = sum(f.size * n for f, n in zip(extractor.filters_, places, strict=False))
        if list(extractor.views) == ["mirrored"] or (extractor.mirror and not extractor.views):
            views //= 2  # the filters' twins give the mirrored view
    else:
        learned = _once(extractor)
    return views * (OPERATIONS_A_PIXEL * prod(shape) + learned)


def _once(estimator: Any) -> int:
    if hasattr(estimator, "state_"):
        return _network(list(estimator.state_.values()), prod(estimator.shape_[:2]))
    return _count(estimator)


def _network(weights: list[Array], pixels: int) -> int:
    """A convolutional network is taken to halve its maps' sides whenever it gains channels."""
    total, channels, tokens = 0, 0, 1
    for kernel in (array for array in weights if array.ndim == 4):
        if kernel.shape[-1] >= SMALLEST_PATCH:
            pixels = tokens = pixels // prod(kernel.shape[2:])
        elif 0 < channels < len(kernel):
            pixels = max(1, pixels // 4)
        channels = max(channels, len(kernel))
        total += kernel.size * pixels
    return total + tokens * sum(array.size for array in weights if array.ndim == 2)


def _count(estimator: Any) -> int:
    return sum(array.size for array in _arrays(estimator))


def _arrays(value: Any) -> Iterator[Array]:
    if is_dataclass(value):
        value = {name: item for name, item in vars(value).items() if not name.startswith("_")}
    if isinstance(value, np.ndarray):
        yield value
    elif isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _arrays(item)
