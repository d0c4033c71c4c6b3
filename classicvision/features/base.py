"""What every extractor shares: chunks on all cores, a common image size, and mirror features."""

from collections.abc import Iterator
from math import prod
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, Fraction, Transformer, estimator
from classicvision.core.parallel import chunks, parallel_stream, worker_count
from classicvision.images.arrays import (
    CentralParts,
    Images,
    central_part,
    check_image,
    resize,
    with_channels,
)
from classicvision.numerics.linalg import interleave

if TYPE_CHECKING:
    from sklearn.utils import Tags

CHUNK_PIXELS = 2**18
MEASURED_IMAGES = 16


@estimator
class Extractor(Transformer):
    """Turns images into a float32 matrix of shape (images, features).

    With `mirror`, each feature becomes two columns: its sum with, and its difference from, the
    mirrored image's. A classifier can then be made blind to mirroring. With `centre` below one,
    only that share of an image's height and width, around its middle, is looked at.
    """

    mirror: bool = False
    centre: Fraction = 1.0

    def fit(self, X: Images, y: Any = None) -> Self:
        self.check_settings()
        if len(X) == 0:
            raise InputError("There are no images to fit on.")
        self._fit(images := CentralParts(X, self.centre))
        self.n_features_out_ = self._describe([images[0]]).shape[1]
        return self

    def transform(self, X: Images) -> Array:
        self._check_fitted()
        features, done = np.empty((len(X), self.n_features_out_), np.float32), 0
        for part in self.stream(X):
            features[done : (done := done + len(part))] = part
        return features

    def stream(self, X: Images, label: str | None = None) -> Iterator[Array]:
        """Yield the rows of `transform`, a few at a time."""
        pixels = max(
            (prod(check_image(image).shape[:2]) for image in X[:MEASURED_IMAGES]), default=1
        )
        size = min(CHUNK_PIXELS // pixels, len(X) // worker_count())
        return parallel_stream(
            lambda images: self._describe([central_part(image, self.centre) for image in images]),
            [X[rows] for rows in chunks(len(X), size)],
            label,
            portable=True,
        )

    def _describe(self, images: list[Array]) -> Array:
        plain = self._extract(images)
        if not self.mirror:
            return plain
        mirrored = self._extract([np.ascontiguousarray(image[:, ::-1]) for image in images])
        return interleave(plain + mirrored, plain - mirrored) / 2

    def _fit(self, images: Images) -> None:
        """Learn from the training images, if the method has anything to learn."""

    def _extract(self, images: list[Array]) -> Array:
        raise NotImplementedError

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


@estimator
class FixedSizeExtractor(Extractor):
    """Stretches images to `size` pixels square, by default to the first training image's shape."""

    size: Count | None = None

    def _fit(self, images: Images) -> None:
        height, width = (self.size, self.size) if self.size else images[0].shape[:2]
        self.shape_ = (height, width)

    def _stack(self, images: list[Array], channels: Literal[1, 3]) -> Array:
        """Return an array of shape (images, height, width, channels)."""
        stack = np.stack([with_channels(resize(image, self.shape_), channels) for image in images])
        return stack.reshape(len(images), *self.shape_, channels)

    def _require_side(self, side: int, setting: str) -> None:
        if min(self.shape_) < side:
            raise InputError(
                f"The images are {self.shape_[1]}×{self.shape_[0]} pixels, but {setting} needs "
                f"{side} a side. Raise size or lower {setting}."
            )
