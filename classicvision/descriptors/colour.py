"""Local colour statistics (Clinchant and others, 2007), here in the Lab space."""

import cv2
import numpy as np

from classicvision.core.estimator import Array, estimator
from classicvision.descriptors.base import CELLS, GridDescriptor
from classicvision.images.arrays import to_rgb

# Lightness varies far more than hue, and would otherwise drown it.
LAB_SCALES = np.array([1 / 255, 3 / 255, 3 / 255], np.float32)


@estimator
class ColourDescriptor(GridDescriptor):
    """The mean and standard deviation of L, a and b in each of 4×4 cells.

    A descriptor has 96 values.

    Parameters
    ----------
    bin_sizes, step, scales
        See `GridDescriptor`.

    See Also
    --------
    PatchDescriptor : Colour together with the pattern of lightness.

    References
    ----------
    F. Perronnin, J. Sánchez and T. Mensink, "Improving the Fisher kernel for large-scale image
    classification", ECCV, 2010. It describes these statistics in RGB.

    Examples
    --------
    >>> ColourDescriptor().describe(np.zeros((32, 32, 3), np.uint8))[0].shape
    (25, 96)
    """

    length = CELLS * CELLS * 6

    def _convert(self, image: Array) -> Array:
        return (cv2.cvtColor(to_rgb(image), cv2.COLOR_RGB2Lab) - np.float32(128)) * LAB_SCALES

    def _fill(
        self, image: Array, size: int, ys: Array, xs: Array, descriptors: Array, positions: Array
    ) -> int:
        mean, mean_square = (cv2.blur(values, (size, size)) for values in (image, image * image))
        cells = np.dstack([mean, np.sqrt(np.maximum(mean_square - mean * mean, 0))])
        height, width = image.shape[:2]
        offsets, count = np.arange(CELLS) * size, len(ys) * len(xs)
        # Number the pixels row by row: first each window's top left cell, then all of its cells.
        corners = np.add.outer(ys * width, xs).ravel()
        pixels = np.add.outer(corners, np.add.outer(offsets * width, offsets))
        descriptors[:count] = cells.reshape(-1, 6).take(pixels, axis=0).reshape(count, -1)
        centres = np.stack(np.meshgrid(xs, ys), axis=-1).reshape(-1, 2) + offsets.mean() + 0.5
        positions[:count] = centres / (width, height)
        return count
