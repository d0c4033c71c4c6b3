"""The first step of every model: from a file or an array to the pixels that the model sees."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, Natural, Transformer, estimator
from classicvision.images.arrays import resize
from classicvision.images.decoding import read_raster
from classicvision.images.levels import Background, PixelRange, to_pixels
from classicvision.images.sources import ImageSource


@estimator
class Resize(Transformer):
    """The one mapping from an image to uint8 grey or RGB pixels, in training and in prediction.

    Parameters
    ----------
    size : int, optional
        Stretch every image to a square of this side.
    max_side : int, default=256
        Without `size`, shrink an image whose longer side exceeds this.
    pixel_range : [low, high] or "image", optional
        The values that become 0 and 255 in images of more than 8 bits; others are clipped. Give
        one pair, or one pair after another for each channel. "image" stretches each channel of
        every image over its own range. By default the range is the format's, and an image that
        would lose its detail by that is refused.
    channels : list of int, optional
        Up to three channels or pages to read, counted from 0. Opacity is then not applied.
    background : {"white", "black", "grey"}, default="white"
        What shows through transparent pixels.
    full_depth : bool, default=True
        False in models of format 1, which see a file's first page and a range of 0 to 65,535.

    Examples
    --------
    >>> counts = np.array([[0, 1000, 4095]], np.uint16)
    >>> Resize(pixel_range=[0, 4095]).load(counts)
    array([[  0,  62, 255]], dtype=uint8)
    """

    size: Count | None = None
    max_side: Count = 256
    pixel_range: PixelRange = None
    channels: Sequence[Natural] | None = None
    background: Background = "white"
    full_depth: bool = True

    def check_settings(self) -> None:
        super().check_settings()
        if self.channels is not None and not 1 <= len(self.channels) <= 3:
            raise InputError(f"channels: got {self.channels}; expected one, two or three.")
        if self.pixel_range is None or isinstance(self.pixel_range, str):
            return
        lows, highs = self.pixel_range[::2], self.pixel_range[1::2]
        if len(self.pixel_range) not in (2, 4, 6) or np.any(np.greater_equal(lows, highs)):
            raise InputError(
                f"pixel_range: got {self.pixel_range}; expected [low, high] with low below high, "
                "one such pair after another for each channel, or 'image'."
            )

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check_settings()
        return self

    def transform(self, X: Iterable[ImageSource]) -> list[Array]:
        """`load` each image. Do not pass its results in again: channels would be chosen twice."""
        return [self.load(image) for image in X]

    def load(self, source: ImageSource) -> Array:
        """Return the pixels of a path, bytes, an open file, a PIL image or an array."""
        return self.apply(self.decode(source, self.longest_side))

    def decode(self, source: ImageSource, at_least: int | None = None) -> Array:
        """`load` without resizing, except that a JPEG may shrink to `at_least` pixels a side."""
        raster = read_raster(source, at_least, self.full_depth)
        pixel_range = self.pixel_range
        if not self.full_depth and raster.values.dtype.name in ("uint16", "int16", "int32"):
            pixel_range = (0, 65535)
        return to_pixels(raster, pixel_range, self.channels, self.background)

    def apply(self, image: Array) -> Array:
        """Bring the result of `decode` to this size."""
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
