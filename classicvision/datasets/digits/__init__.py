"""The 1,797 handwritten digits that ship with scikit-learn (Alpaydin and Kaynak, 1998)."""

from collections.abc import Iterator

import numpy as np

from classicvision.datasets.base import DatasetSettings, Sample

INK = 16


def samples(settings: DatasetSettings) -> Iterator[Sample]:
    from sklearn.datasets import load_digits

    digits = load_digits()
    images = np.rint(255 - digits.images * 255 / INK).astype(np.uint8)
    for row, (image, label) in enumerate(zip(images, digits.target, strict=True)):
        yield Sample(f"digit/{row}", str(label), image.copy)
