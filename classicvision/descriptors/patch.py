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
# Each sample's offset down and across from the patch's middle.
OFFSETS = (np.indices((SIDE, SIDE)).reshape(2, -1) - (SIDE - 1) / 2).astype(np.float32)


@estimator
class PatchDescriptor(GridDescriptor):
    """6×6 lightness samples at unit contrast, their mean and log contrast, and 3×3 Lab colours.

    SIFT discards brightness, contrast and colour; this descriptor keeps them. It has 56 values.

    Parameters
    ----------
    bin_sizes : sequence of int, default=(1,)
        The distances between samples, in pixels.
    oriented : bool, default=False
        Turn each patch to the gradient at its middle, so that turning the image changes little.
    step, scales
        See `GridDescriptor`.

    See Also
    --------
    ColourDescriptor : Colour statistics alone.
    classicvision.features.PatchFeatures : Patches compared with a learned dictionary.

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
        return cv2.cvtColor(to_rgb(image), cv2.COLOR_RGB2Lab).astype(np.float32)

    def _fill(
        self, image: Array, size: int, ys: Array, xs: Array, descriptors: Array, positions: Array
    ) -> int:
        directions = np.ones((len(ys), len(xs)), np.complex64)
        if self.oriented:
            smooth = cv2.GaussianBlur(image[..., 0], (0, 0), size * SIDE / 5)
            _point_up_the_gradient(smooth, ys, xs, (SIDE - 1) * size, directions)
        _describe(image, size, ys, xs, directions, OFFSETS, descriptors, positions)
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
    lab: Array,
    size: int,
    ys: Array,
    xs: Array,
    directions: Array,
    offsets: Array,
    out: Array,
    positions: Array,
) -> None:
    height, width, _ = lab.shape
    values, middle = lab.ravel(), (SIDE - 1) * size / 2
    places, shares = np.empty((2, SAMPLES), np.uint32), np.empty((2, SAMPLES), np.float32)
    for i, y in enumerate(ys):
        for j, x in enumerate(xs):
            row = i * len(xs) + j
            centre, stride = complex(x + middle, y + middle), size * directions[i, j]
            _locate(
                np.complex64(centre), np.complex64(stride), offsets, height, width, places, shares
            )
            _sample(values, np.uint64(3 * width), places, shares, out, row)
            _normalise(out, row)
            positions[row, 0] = (x + middle + 0.5) / width
            positions[row, 1] = (y + middle + 0.5) / height


@vectorised
def _locate(
    centre: np.complex64,
    stride: np.complex64,
    offsets: Array,
    height: int,
    width: int,
    places: Array,
    shares: Array,
) -> None:
    """For each sample, write two places among the image's values and two shares of a pixel.

    The places are those of the pixel above and left of the sample, and of the nearest pixel. The
    shares are how far down and across from the former it lies.
    """
    zero, half, one = np.float32(0), np.float32(0.5), np.float32(1)
    bottom, right, line = np.float32(height - 1), np.float32(width - 1), np.int32(width)
    for k in range(offsets.shape[1]):
        v, u = offsets[0, k], offsets[1, k]
        y = min(max(centre.imag + u * stride.imag + v * stride.real, zero), bottom)
        x = min(max(centre.real + u * stride.real - v * stride.imag, zero), right)
        top, left = np.floor(min(y, bottom - one)), np.floor(min(x, right - one))
        shares[0, k], shares[1, k] = y - top, x - left
        corner = np.int32(top) * line + np.int32(left)
        places[0, k] = 3 * corner
        places[1, k] = 3 * (corner + (y - top > half) * line + (x - left > half))


@vectorised
def _sample(
    values: Array, line: np.uint64, places: Array, shares: Array, out: Array, row: int
) -> None:
    """Interpolate the lightness samples, and add up each block's colours."""
    one, two, pixel = np.uint64(1), np.uint64(2), np.uint64(3)
    for k in range(SAMPLES):
        above, below, across = places[0, k], places[0, k] + line, shares[1, k]
        upper = values[above] + across * (values[above + pixel] - values[above])
        lower = values[below] + across * (values[below + pixel] - values[below])
        out[row, k] = upper + shares[0, k] * (lower - upper)
    for i in range(COLOUR_SIDE):
        for j in range(COLOUR_SIDE):
            a = b = np.float32(0)
            for k in (0, 1, SIDE, SIDE + 1):
                nearest = places[1, 2 * (i * SIDE + j) + k]
                a += values[nearest + one]
                b += values[nearest + two]
            block = FIRST_COLOUR + 2 * (i * COLOUR_SIDE + j)
            out[row, block], out[row, block + 1] = a, b


@vectorised
def _normalise(out: Array, row: int) -> None:
    total = squares = np.float32(0)
    for k in range(SAMPLES):
        total += out[row, k]
    mean = total / np.float32(SAMPLES)
    for k in range(SAMPLES):
        squares += (out[row, k] - mean) ** 2
    contrast = np.sqrt(squares / np.float32(SAMPLES) + np.float32(CONTRAST_FLOOR**2))
    for k in range(SAMPLES):
        out[row, k] = (out[row, k] - mean) / contrast
    out[row, SAMPLES] = BRIGHTNESS_GAIN * mean
    out[row, SAMPLES + 1] = CONTRAST_GAIN * np.log(contrast)
    # Like a square root, so that faint tints count beside strong colours.
    for k in range(FIRST_COLOUR, out.shape[1]):
        tint = out[row, k] / np.float32(4) - np.float32(NEUTRAL)
        out[row, k] = np.float32(COLOUR_GAIN) * tint / np.sqrt(abs(tint) + np.float32(4))
