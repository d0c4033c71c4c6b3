"""A picture's values as they were stored, before they are brought to 8 bits."""

from dataclasses import dataclass
from functools import cache
from typing import IO, Any, Self

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array

MAX_PIXELS = 200_000_000
TOO_LARGE = f"larger than the limit of {MAX_PIXELS // 10**6} megapixels"
# In all of a file's channels and frames.
MAX_VALUES = 4 * MAX_PIXELS
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


@dataclass(frozen=True, slots=True)
class Raster:
    """An upright picture of any depth.

    Attributes
    ----------
    values : ndarray of shape (height, width, channels)
    white : float
        The largest value of the format: 255, 4095, 65535, or 1 for floating point.
    has_alpha : bool
        Whether the last channel is tagged as opacity.
    profile : bytes or None
        The ICC profile of the values.
    may_be_frames : bool
        Whether the channels are pages that the file does not name, and could be slices or times.
    """

    values: Array
    white: float
    has_alpha: bool = False
    profile: bytes | None = None
    may_be_frames: bool = False

    @classmethod
    def from_array(cls, image: Any) -> Self:
        """Read an array as a PNG file would hold it: a second or fourth channel is opacity."""
        array = np.asarray(image)
        if array.ndim not in (2, 3) or array.dtype.kind not in "buif" or array.size == 0:
            raise InputError(
                "Expected an image: a path, bytes, an open file, a PIL image, or an array of shape "
                f"(height, width) or (height, width, channels). Got {type(image).__name__} of "
                f"{array.dtype} with shape {array.shape}."
            )
        values = np.atleast_3d(array)
        return cls(values, white_of(values.dtype), has_alpha=values.shape[2] in (2, 4))

    @property
    def is_eight_bit(self) -> bool:
        """Whether it has 8 bits or fewer, which are taken to be as a viewer should show them."""
        return self.values.dtype.char in "B?"


def check_size(pixels: int, values: int = 0) -> None:
    if pixels > MAX_PIXELS:
        raise InputError(TOO_LARGE)
    if values > MAX_VALUES:
        raise InputError(
            f"its channels and frames pass the limit of {MAX_VALUES // 10**6} million values; "
            "save only those that are needed"
        )


def is_tiff(file: IO[bytes]) -> bool:
    """Look at a file's first bytes, and leave it at its start."""
    file.seek(0)
    signature = file.read(4)
    file.seek(0)
    return signature in TIFF_SIGNATURES


def is_preview(size: tuple[int, int], main: tuple[int, int]) -> bool:
    """Whether a page is small enough to be a thumbnail or a pyramid's level."""
    return 2 * size[0] * size[1] < main[0] * main[1]


@cache
def white_of(dtype: np.dtype[Any]) -> float:
    return np.iinfo(dtype).max if dtype.kind in "ui" else 1


def upright(values: Array, orientation: Any) -> Array:
    """Undo the turn or flip that a TIFF or EXIF orientation tag records."""
    if orientation in (5, 6, 7, 8):
        values = values.swapaxes(0, 1)
    if orientation in (2, 3, 6, 7):
        values = values[:, ::-1]
    if orientation in (3, 4, 7, 8):
        values = values[::-1]
    return values
