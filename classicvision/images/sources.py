"""What can be given as an image: a path, bytes, an open file, a PIL image or an array."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO, TextIOBase
from math import isqrt
from typing import IO, Any

import numpy as np
from PIL import Image

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array

ImageSource = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | Array

# Red, green, blue and opacity.
MOST_COLOURS = 4


def as_sources(
    images: Any, many_bands: bool = False, count: int | None = None
) -> list[ImageSource]:
    """Return a list of images, given either one or several.

    An array of three dimensions is one image if its last has four channels at most, and otherwise
    a stack of grey images. With `many_bands` it is one image. An array that may have its channels
    first is refused. `count`, the number of labels if there are any, settles which is meant.

    Examples
    --------
    >>> len(as_sources(np.zeros((32, 32, 4)))), len(as_sources(np.zeros((5, 32, 32))))
    (1, 5)
    >>> len(as_sources(np.zeros((3, 32, 32)), count=3))
    3
    """
    images = _as_array(images)
    if _is_numeric(images):
        is_one = _is_one_image(images.shape, many_bands, count)
    else:
        is_one = is_file(images) or not isinstance(images, Iterable)
    sources = [images] if is_one else [_as_array(image) for image in images]
    if (
        count
        and len(sources) == count
        and all(_is_numeric(one) and one.ndim == 1 for one in sources)
    ):
        _refuse_rows(sources)
    return [_channels_last(one, is_one) if _is_numeric(one) else one for one in sources]


def _as_array(value: Any) -> Any:
    """A tensor or a data frame as an array, and anything else as it is."""
    if isinstance(value, np.ndarray) or is_file(value) or not hasattr(value, "__array__"):
        return value
    is_torch = hasattr(value, "detach") and hasattr(value, "cpu")
    return np.asarray(value.detach().cpu() if is_torch else value)


def _is_numeric(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind in "buif"


def _is_one_image(shape: tuple[int, ...], many_bands: bool, count: int | None) -> bool:
    if len(shape) < 2:
        return shape != (0,)
    if shape[0] == count != 1:
        return False
    if len(shape) != 3:
        return len(shape) == 2
    if many_bands and shape[0] < shape[1] == shape[2] > MOST_COLOURS and shape[0] > 1:
        raise InputError(_channels_first(shape))
    return many_bands or shape[2] <= MOST_COLOURS or shape[0] in (3, 4)


def _channels_last(image: Array, is_alone: bool) -> Array:
    if image.ndim != 3 or image.shape[2] <= MOST_COLOURS:
        return image
    if len(image) == 1:
        return image[0]
    if len(image) in (3, 4):
        stack = f" If it is {len(image)} grey images, give list(array)." if is_alone else ""
        raise InputError(_channels_first(image.shape) + stack)
    return image


def _channels_first(shape: tuple[int, ...]) -> str:
    return (
        f"An image of shape {shape} seems to have its channels first. Transpose it to (height, "
        "width, channels): np.moveaxis(array, -3, -1) does that for one image or a batch."
    )


def _refuse_rows(rows: list[Array]) -> None:
    length, example = len(rows[0]), ""
    for channels, ending in ((1, ""), (3, ", 3")):
        side = isqrt(length // channels)
        if side**2 * channels == length:
            example = f", such as np.reshape(images, (-1, {side}, {side}{ending}))"
    raise InputError(
        f"Got a row of {length} values for each label, but a row does not say how high and wide "
        "its image is. Use reshape to make (images, height, width) or (images, height, width, "
        f"3){example}."
    )


def is_file(source: Any) -> bool:
    """Whether this is a file's path, its content, or an open file."""
    kinds = (str, os.PathLike, bytes, bytearray, memoryview)
    return isinstance(source, kinds) or hasattr(source, "read")


@contextmanager
def opened(source: Any) -> Iterator[IO[bytes]]:
    """Yield a file at its start. One that the caller opened stays open."""
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as file:  # noqa: PTH123 - making a Path is slow beside a small file
            yield file
        return
    if isinstance(source, TextIOBase):
        raise InputError("opened as text; open it with mode 'rb'")
    if hasattr(source, "read"):
        if hasattr(source, "seekable") and source.seekable():
            source.seek(0)
        source = source.read()
    yield BytesIO(source)
