"""Small patches of pixels, split into pattern, brightness, contrast and colour."""

from collections.abc import Sequence
from typing import Annotated

import cv2
import numpy as np
from annotated_types import MinLen

from classicvision.core.estimator import Array, Count, estimator
from classicvision.core.jit import vectorised
from classicvision.descriptors.base import GridDescriptor
from classicvision.images.arrays import to_rgb

SIDE = 6
SAMPLES = SIDE * SIDE
# Colour is averaged over blocks of 2×2 samples.
COLOUR_SIDE = SIDE // 2
FIRST_COLOUR = SAMPLES + 2
# In grey levels. A pattern with less contrast than this is mostly noise, and is scaled down.
CONTRAST_FLOOR = 3.0
# These give each part a spread like that of the pattern's leading components.
BRIGHTNESS_GAIN, CONTRAST_GAIN, COLOUR_GAIN = 0.04, 2.0, 1 / 3
NEUTRAL = 128


@estimator
class PatchDescriptor(GridDescriptor):
    """6×6 lightness samples at unit contrast, their mean and log contrast, and 3×3 Lab colours.

    SIFT discards brightness, contrast and colour; this descriptor keeps them.

    Parameters
    ----------
    bin_sizes : sequence of int, default=(1,)
        The distances between samples, in pixels.
    oriented : bool, default=False
        Turn each patch to the gradient at its middle, so that turning the image changes little.

    Examples
    --------
    >>> image = np.random.default_rng(0).integers(256, size=(16, 16, 3), dtype=np.uint8)
    >>> PatchDescriptor(oriented=True).describe(image)[0].shape
    (9, 56)
    """

    length = FIRST_COLOUR + 2 * COLOUR_SIDE**2
    cells = SIDE

    bin_sizes: Annotated[Sequence[Count], MinLen(1)] = (1,)
    oriented: bool = False

    def _convert(self, image: Array) -> Array:
        return cv2.cvtColor(to_rgb(image), cv2.COLOR_RGB2Lab)

    def _fill(
        self, image: Array, size: int, ys: Array, xs: Array, descriptors: Array, positions: Array
    ) -> int:
        directions = np.ones((len(ys), len(xs)), np.complex64)
        if self.oriented:
            smooth = cv2.GaussianBlur(image[..., 0].astype(np.float32), (0, 0), size * SIDE / 5)
            _point_up_the_gradient(smooth, ys, xs, (SIDE - 1) * size, directions)
        _describe(image, size, ys, xs, directions, descriptors, positions)
        return directions.size


@vectorised
def _point_up_the_gradient(smooth: Array, ys: Array, xs: Array, span: int, out: Array) -> None:
    """Where there is a gradient, write its direction as a complex number of unit length."""
    for i, y in enumerate(ys):
        for j, x in enumerate(xs):
            top, left = y + (span - 1) // 2, x + (span - 1) // 2
            bottom, right = y + span // 2 + 1, x + span // 2 + 1
            falling = smooth[bottom, right] - smooth[top, left]
            rising = smooth[top, right] - smooth[bottom, left]
            length = np.sqrt(2 * (falling**2 + rising**2))
            if length > 1e-3:
                out[i, j] = complex((falling + rising) / length, (falling - rising) / length)


@vectorised
def _describe(
    lab: Array, size: int, ys: Array, xs: Array, directions: Array, out: Array, positions: Array
) -> None:
    height, width, _ = lab.shape
    middle = (SIDE - 1) * size / 2
    for i, y in enumerate(ys):
        for j, x in enumerate(xs):
            row = i * len(xs) + j
            _sample(lab, y + middle, x + middle, size * directions[i, j], out[row])
            _normalise(out[row])
            positions[row, 0] = (x + middle + 0.5) / width
            positions[row, 1] = (y + middle + 0.5) / height


@vectorised
def _sample(lab: Array, y: float, x: float, stride: complex, out: Array) -> None:
    """Interpolate the lightness samples, and add up each block's colours."""
    height, width, _ = lab.shape
    one = np.uint64(1)
    out[FIRST_COLOUR:] = 0
    for i in range(SIDE):
        for j in range(SIDE):
            v, u = i - (SIDE - 1) / 2, j - (SIDE - 1) / 2
            down = min(max(y + u * stride.imag + v * stride.real, 0), height - 1)
            across = min(max(x + u * stride.real - v * stride.imag, 0), width - 1)
            top, left = np.uint32(min(down, height - 2)), np.uint32(min(across, width - 2))
            down, across = down - top, across - left
            upper = (1 - across) * lab[top, left, 0] + across * lab[top, left + one, 0]
            lower = (1 - across) * lab[top + one, left, 0] + across * lab[top + one, left + one, 0]
            out[i * SIDE + j] = upper + down * (lower - upper)
            block = FIRST_COLOUR + 2 * (i // 2 * COLOUR_SIDE + j // 2)
            row, column = top + np.uint32(down > 0.5), left + np.uint32(across > 0.5)
            out[block] += lab[row, column, 1]
            out[block + 1] += lab[row, column, 2]


@vectorised
def _normalise(descriptor: Array) -> None:
    total = squares = np.float32(0)
    for k in range(SAMPLES):
        total += descriptor[k]
    mean = total / np.float32(SAMPLES)
    for k in range(SAMPLES):
        descriptor[k] -= mean
        squares += descriptor[k] * descriptor[k]
    contrast = np.float32(np.sqrt(squares / SAMPLES + CONTRAST_FLOOR**2))
    for k in range(SAMPLES):
        descriptor[k] /= contrast
    descriptor[SAMPLES] = BRIGHTNESS_GAIN * mean
    descriptor[SAMPLES + 1] = CONTRAST_GAIN * np.log(contrast)
    # Like a square root, so that faint tints count beside strong colours.
    for k in range(FIRST_COLOUR, len(descriptor)):
        tint = descriptor[k] / np.float32(4) - np.float32(NEUTRAL)
        descriptor[k] = np.float32(COLOUR_GAIN) * tint / np.sqrt(abs(tint) + np.float32(4))
