"""What can be given as an image: a path, bytes, an open file, a PIL image or an array."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from io import BytesIO, TextIOBase
from typing import IO, Any

import numpy as np
from PIL import Image

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array

ImageSource = str | os.PathLike[str] | bytes | IO[bytes] | Image.Image | Array


def as_sources(images: Any, many_bands: bool = False) -> list[ImageSource]:
    """Return a list of images, given either one or several.

    An array of three dimensions is one image if its last has four channels at most, and otherwise
    a stack of grey images. With `many_bands` it is always one image.

    Examples
    --------
    >>> len(as_sources(np.zeros((32, 32, 4)))), len(as_sources(np.zeros((5, 32, 32))))
    (1, 5)
    """
    if isinstance(images, np.ndarray) and images.dtype.kind in "buif":
        has_channels = images.ndim == 3 and (many_bands or images.shape[2] <= 4)
        is_one = images.ndim in (0, 2) or has_channels
    else:
        is_one = is_file(images) or not isinstance(images, Iterable)
    return [images] if is_one else list(images)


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
