"""A model's size, and a rough count of the multiply-adds that one prediction takes.

The report gives a count because times would differ from run to run.
"""

from classicvision.core.estimator import Array
from classicvision.core.operations import learned_values, stored_arrays
from classicvision.export.graph import image_steps
from classicvision.export.model import Model


def model_bytes(model: Model) -> int:
    """The size of the model's arrays. The exported file adds a few kilobytes of settings."""
    return sum(array.nbytes for array in stored_arrays(model))


def operations(model: Model, image: Array) -> int:
    """Extractors state their own work. A later step uses each number that it has learned once."""
    total, readers = model.classifier.operations(), image_steps(model.steps)
    for step in model.steps.values():
        if readers.keys() & step["inputs"].keys():
            total += step["transformer"].operations(image)
        elif step["inputs"]:
            total += learned_values(step["transformer"])
    return total
