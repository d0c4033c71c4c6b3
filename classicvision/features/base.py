"""What every extractor shares: chunks on all cores, a common image size, and mirror features."""

from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, Transformer, estimator
from classicvision.core.linalg import interleave
from classicvision.core.parallel import chunks, parallel_map, worker_count
from classicvision.images import Images, check_image, resize, with_channels

if TYPE_CHECKING:
    from sklearn.utils import Tags

CHUNK_PIXELS = 2**18


@estimator
class Extractor(Transformer):
    """Turns images into a float32 matrix of shape (images, features).

    With `mirror`, each feature becomes two columns: its sum with, and its difference from, the
    mirrored image's. A classifier can then be made blind to mirroring.
    """

    mirror: bool = False

    def fit(self, X: Images, y: Any = None) -> Self:
        self.check_settings()
        if len(X) == 0:
            raise InputError("There are no images to fit on.")
        self._fit(X)
        self.n_features_out_ = self._describe([check_image(X[0])]).shape[1]
        return self

    def transform(self, X: Images) -> Array:
        self._check_fitted()
        features = np.empty((len(X), self.n_features_out_), np.float32)
        if len(X) == 0:
            return features

        def fill(rows: slice) -> None:
            features[rows] = self._describe([check_image(image) for image in X[rows]])

        height, width = check_image(X[0]).shape[:2]
        size = min(CHUNK_PIXELS // (height * width), len(X) // worker_count())
        parallel_map(fill, chunks(len(X), size))
        return features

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
        height, width = (self.size, self.size) if self.size else check_image(images[0]).shape[:2]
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
