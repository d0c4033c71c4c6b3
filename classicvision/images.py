"""Images in memory: uint8 arrays, (height, width) if grey and (height, width, 3) if RGB."""

from collections.abc import Sequence
from typing import Any, Literal

import cv2
import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array

Images = Sequence[Array] | Array
Shape = tuple[int, int]


def check_image(image: Any) -> Array:
    array = np.asarray(image)
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.dtype != np.uint8 or array.shape[2:] not in ((), (3,)) or array.ndim < 2:
        raise InputError(
            "Expected a sequence of uint8 images of shape (height, width) or (height, width, 3), "
            f"but one item is {array.dtype} with shape {array.shape}."
        )
    if array.size == 0:
        raise InputError(f"An image has no pixels: its shape is {array.shape}.")
    return array


def to_grey(image: Array) -> Array:
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)


def to_rgb(image: Array) -> Array:
    return image if image.ndim == 3 else cv2.cvtColor(image, cv2.COLOR_GRAY2RGB)


def with_channels(image: Array, channels: Literal[1, 3]) -> Array:
    return to_rgb(image) if channels == 3 else to_grey(image)


def resize(image: Array, shape: Shape) -> Array:
    if image.shape[:2] == shape:
        return image
    shrinking = shape[0] * shape[1] < image.shape[0] * image.shape[1]
    interpolation = cv2.INTER_AREA if shrinking else cv2.INTER_CUBIC
    return cv2.resize(image, shape[::-1], interpolation=interpolation)


def sample_images(images: Images, count: int, rng: np.random.Generator) -> list[Array]:
    """Up to `count` of the images, in random order."""
    return [check_image(images[int(index)]) for index in rng.permutation(len(images))[:count]]


def grid_cells(image: Array, grid: int) -> Array:
    """The number of the cell that each pixel is in, when the image is cut into `grid`² cells."""
    rows, columns = (np.arange(side) * grid // side for side in image.shape[:2])
    return rows[:, None] * grid + columns
