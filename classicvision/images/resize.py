"""The first step of every model: from a file or an array to the pixels that the model sees."""

from collections.abc import Iterable, Sequence
from typing import Any, Self

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, Natural, Transformer, estimator
from classicvision.images.alpha import band_advice, is_plainly_a_band
from classicvision.images.arrays import resize
from classicvision.images.decoding import read_raster
from classicvision.images.frames import Frames
from classicvision.images.legacy import legacy_scale, read_legacy_raster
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
        Without `size`, shrink an image whose longer side exceeds this. An image more than twice as
        long as it is wide may stay longer, and keeps up to `max_side`² pixels.
    pixel_range : [low, high] or "image", optional
        The values that become 0 and 255 in images of more than 8 bits; others are clipped. Give
        one pair, or one pair after another for each channel. "image" stretches each channel of
        every image over its own range. By default the range is the format's, and an image that
        would lose its detail by that is refused.
    channels : list of int, optional
        Up to three channels or pages to read, counted from 0. Opacity and colour profiles are then
        not applied.
    background : {"white", "black", "grey"}, default="white"
        What shows through transparent pixels.
    alpha_is_opacity : bool, default=False
        Take every alpha channel for opacity. Otherwise, an image whose alpha is almost never
        opaque is refused, because that channel is likely to be a band.
    frames : int or {"middle", "max", "mean"}, optional
        The frame or slice to read from a film or a volume, counted from 0, or each pixel's greatest
        or mean value over them all. By default such a file is refused.
    legacy : bool, default=False
        True in models of formats 1 to 3, which read files by the rules that they were trained with.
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
    alpha_is_opacity: bool = False
    frames: Frames = None
    legacy: bool = False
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
        if self.legacy:
            raster = read_legacy_raster(source, at_least, self.full_depth)
        else:
            raster = read_raster(source, at_least, self.frames, bool(self.channels))
        is_in_doubt = raster.has_alpha and not (self.channels or self.alpha_is_opacity)
        if is_in_doubt and is_plainly_a_band(raster):
            raise InputError(band_advice(raster.values.shape[2]))
        pixel_range = self.pixel_range
        if not self.full_depth and raster.values.dtype.name in ("uint16", "int16", "int32"):
            pixel_range = (0, 65535)
        return to_pixels(raster, pixel_range, self.channels, self.background)

    def apply(self, image: Array) -> Array:
        """Bring the result of `decode` to this size."""
        if self.size:
            return resize(image, (self.size, self.size))
        height, width = image.shape[:2]
        scale = (legacy_scale if self.legacy else _scale)(height, width, self.max_side)
        return resize(image, (max(1, round(height * scale)), max(1, round(width * scale))))

    @property
    def longest_side(self) -> int:
        """The longest side of any result but a strip's."""
        return self.size or self.max_side

    def __sklearn_is_fitted__(self) -> bool:
        return True


def _scale(height: int, width: int, max_side: int) -> float:
    """Past 2:1, the shorter side stays at half of `max_side` while the pixels fit its square."""
    as_strip = min(max_side / 2 / min(height, width), max_side / (height * width) ** 0.5)
    return min(1.0, max(max_side / max(height, width), as_strip))
