"""The 1,797 handwritten digits that ship with scikit-learn (Alpaydin and Kaynak, 1998)."""

from collections.abc import Iterator
from importlib.metadata import distribution

import numpy as np

from classicvision.datasets.base import DatasetSettings, Sample

INK = 16


def samples(settings: DatasetSettings) -> Iterator[Sample]:
    # The file that `load_digits` reads. To import scikit-learn would take most of the stage.
    path = distribution("scikit-learn").locate_file("sklearn/datasets/data/digits.csv.gz")
    table = np.loadtxt(str(path), int, delimiter=",")
    images = np.rint(255 - table[:, :-1].reshape(-1, 8, 8) * 255 / INK).astype(np.uint8)
    for row, (image, label) in enumerate(zip(images, table[:, -1], strict=True)):
        yield Sample(f"digit/{row}", str(label), image.copy)
