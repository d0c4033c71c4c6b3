"""A model's size, and a rough count of the multiply-adds that one prediction takes.

The report gives a count because times would differ from run to run.
"""

from math import prod
from typing import Any

from classicvision.core.estimator import Array
from classicvision.core.operations import learned_values, network_operations, stored_arrays
from classicvision.core.registry import stored_name
from classicvision.export.graph import IMAGE_STEP
from classicvision.export.model import Model


def model_bytes(model: Model) -> int:
    """The size of the model's arrays. The exported file adds a few kilobytes of settings."""
    return sum(array.nbytes for array in stored_arrays(model))


def operations(model: Model, image: Array) -> int:
    """Extractors state their own work. A later step uses each number that it has learned once."""
    total = _classifier_operations(model.classifier)
    for name, step in model.steps.items():
        if IMAGE_STEP in step["inputs"]:
            total += step["transformer"].operations(image)
        elif name != IMAGE_STEP:
            total += learned_values(step["transformer"])
    return total


def _classifier_operations(classifier: Any) -> int:
    # Asked by name, because importing the network's class needs PyTorch.
    if stored_name(type(classifier)) == ("models", "network"):
        return network_operations(classifier.state_.values(), prod(classifier.shape_[:2]))
    return learned_values(classifier)
