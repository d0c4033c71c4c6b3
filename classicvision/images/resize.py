"""The first step of every model: the size at which it sees an image."""

from typing import Any, Self

import numpy as np

from classicvision.core.estimator import Array, Count, Transformer, estimator
from classicvision.images.arrays import Images, check_image, resize
from classicvision.images.decoding import decode


@estimator
class Resize(Transformer):
    """Stretches every image to `size` pixels square, or else shrinks it to `max_side` at most."""

    size: Count | None = None
    max_side: Count = 256

    def fit(self, X: Images, y: Any = None) -> Self:
        return self

    def transform(self, X: Images) -> list[Array]:
        return [self.apply(check_image(image)) for image in X]

    def load(self, source: Any) -> Array:
        """Decode a file if `source` is one, and bring the picture to this size."""
        if isinstance(source, np.ndarray):
            return self.apply(check_image(source))
        return self.apply(decode(source, self.longest_side))

    def apply(self, image: Array) -> Array:
        if self.size:
            return resize(image, (self.size, self.size))
        height, width = image.shape[:2]
        scale = min(1.0, self.max_side / max(height, width))
        return resize(image, (max(1, round(height * scale)), max(1, round(width * scale))))

    @property
    def longest_side(self) -> int:
        return self.size or self.max_side

    def __sklearn_is_fitted__(self) -> bool:
        return True
