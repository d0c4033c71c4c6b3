"""The outline of an object on a plain background, as seen from points along it."""

from typing import Annotated

import cv2
import numpy as np
from annotated_types import Ge

from classicvision.core.estimator import Array, estimator
from classicvision.descriptors.base import Descriptor
from classicvision.images.arrays import border_pixels, to_grey

# How far along the outline each chord reaches, as a share of its length.
REACHES = np.array([2, 3, 5, 8, 12, 18, 27, 40, 60, 90, 135, 200]) / 512
TANGENT_REACH = 6 / 512
SHORTEST_OUTLINE = 8


@estimator
class ContourDescriptor(Descriptor):
    """Chords from each point of the longest outline to others near and far, and to the centre.

    Chords are measured against the tangent and against the arcs that they span, so the object's
    place, size and angle do not matter. Short ones show teeth and corners, and long ones lobes.
    The object is whichever side of Otsu's threshold holds less of the image's border.

    A descriptor has 50 values: the x and y of 24 chords and of the line from the centre.

    Parameters
    ----------
    points : int, default=512
        How many evenly spaced points of the outline are described.

    See Also
    --------
    OrientedSIFT : For an object's inside, at any angle.

    Examples
    --------
    >>> square = np.pad(np.full((20, 20), 255, np.uint8), 6)
    >>> ContourDescriptor(points=64).describe(square)[0].shape
    (64, 50)
    """

    length = 2 * (2 * len(REACHES) + 1)

    points: Annotated[int, Ge(16)] = 512

    def count(self, image: Array) -> int:
        return self.points

    def describe(self, image: Array) -> tuple[Array, Array]:
        pixels = _longest_outline(to_grey(image))
        if len(pixels) < SHORTEST_OUTLINE:
            return np.empty((0, self.length), np.float32), np.empty((0, 2), np.float32)
        outline, spacing = _evenly_spaced(pixels, self.points)

        reaches = np.ceil(REACHES * self.points).astype(int)
        steps = np.concatenate([reaches, -reaches])
        ends = outline.take(np.arange(self.points)[:, None] + steps, mode="wrap")
        chords = (ends - outline[:, None]) / (steps * spacing)
        radii = outline - outline.mean()
        vectors = np.column_stack([chords, radii / np.abs(radii).mean()])

        reach = int(np.ceil(TANGENT_REACH * self.points))
        tangents = np.roll(outline, -reach) - np.roll(outline, reach)
        vectors *= np.exp(-1j * np.angle(tangents))[:, None]
        positions = (np.column_stack([outline.real, outline.imag]) + 0.5) / image.shape[1::-1]
        return vectors.astype(np.complex64).view(np.float32), positions.astype(np.float32)


def _longest_outline(grey: Array) -> Array:
    """The outline's pixels in order, as complex numbers x + iy."""
    _, mask = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)
    if border_pixels(mask).mean() > 0.5:
        mask = 1 - mask
    outlines, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    x, y = max(outlines, key=len, default=np.empty((0, 1, 2)))[:, 0].T
    return x + 1j * y


def _evenly_spaced(pixels: Array, count: int) -> tuple[Array, float]:
    """Points along a closed curve with its pixel steps smoothed, and the arc between two."""
    smooth = (np.roll(pixels, 1) + 2 * pixels + np.roll(pixels, -1)) / 4
    closed = np.append(smooth, smooth[0])
    arcs = np.append(0, np.cumsum(np.abs(np.diff(closed))))
    spacing = float(arcs[-1] / count)
    return np.interp(np.arange(count) * spacing, arcs, closed), spacing
