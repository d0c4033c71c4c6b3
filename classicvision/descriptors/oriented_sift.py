"""Dense SIFT with each window turned to its own strongest gradient."""

import numpy as np

from classicvision.core.estimator import Array, estimator
from classicvision.core.jit import vectorised
from classicvision.descriptors.base import CELLS
from classicvision.descriptors.dense_sift import (
    CELL_WEIGHTS,
    ORIENTATIONS,
    DenseSIFT,
    normalise,
    orientation_planes,
    smooth_at,
)


@estimator
class OrientedSIFT(DenseSIFT):
    """Dense SIFT that hardly changes when the image is turned by any angle, or mirrored.

    It costs about as much as one upright description, where averaging over views costs eight.

    A descriptor has 128 values.

    Parameters
    ----------
    blur, root
        See `DenseSIFT`.
    bin_sizes, step, scales
        See `GridDescriptor`.

    See Also
    --------
    DenseSIFT : Upright windows, for images that have a top.

    References
    ----------
    D. G. Lowe, "Distinctive image features from scale-invariant keypoints", International Journal
    of Computer Vision 60(2), 2004.

    Examples
    --------
    >>> image = np.random.default_rng(0).integers(256, size=(32, 32), dtype=np.uint8)
    >>> OrientedSIFT(step=8).describe(image)[0].shape
    (9, 128)
    """

    def _describe(
        self, image: Array, size: int, ys: Array, xs: Array, descriptors: Array, positions: Array
    ) -> int:
        # Turned windows have their cells anywhere, so cells are computed every half a cell.
        stride = max(1, size // 2)
        rows, columns = (np.arange(0, side, stride) for side in image.shape)
        cells = smooth_at(orientation_planes(image), size, rows, columns)
        middle = (CELLS - 1) * size / 2
        ys, xs = (ys + middle) / stride, (xs + middle) / stride
        return _describe(cells, size / stride, ys, xs, self.root, descriptors, positions)


@vectorised
def _describe(
    cells: Array,
    size: float,
    ys: Array,
    xs: Array,
    root: bool,
    descriptors: Array,
    positions: Array,
) -> int:
    height, width, _ = cells.shape
    histograms = cells.reshape((-1, ORIENTATIONS))
    strengths = np.zeros(len(histograms), np.float32)
    for place in range(len(histograms)):
        for k in range(ORIENTATIONS):
            strengths[place] += histograms[place, k]
    around, places = np.empty(ORIENTATIONS, np.float32), np.empty((CELLS, CELLS), np.uint32)
    count = 0
    for y in ys:
        for x in xs:
            eighths = _strongest_direction(cells, round(y), round(x), around)
            _place_cells(height, width, size, y, x, eighths, places)
            _read_turned(histograms, places, eighths, _hand(strengths, places), descriptors, count)
            if normalise(descriptors[count], root):
                positions[count, 0] = (x + 0.5) / width
                positions[count, 1] = (y + 0.5) / height
                count += 1
    return count


@vectorised
def _strongest_direction(cells: Array, y: int, x: int, histogram: Array) -> float:
    """The peak of the orientations around a point, in eighths of a turn, from 7 to 16."""
    height, width, _ = cells.shape
    for k in range(ORIENTATIONS):
        histogram[k] = 0
    for down, right in ((0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)):
        row, column = min(max(y + down, 0), height - 1), min(max(x + right, 0), width - 1)
        for k in range(ORIENTATIONS):
            histogram[k] += cells[row, column, k]
    peak, highest = 0, histogram[0]
    for k in range(1, ORIENTATIONS):
        peak = k if histogram[k] > highest else peak
        highest = max(highest, histogram[k])
    before, after = histogram[peak - 1], histogram[(peak + 1) % ORIENTATIONS]
    # The centroid of three bins, above most of the floor that they share.
    mass = before + histogram[peak] + after - 2 * min(before, after)
    return ORIENTATIONS + peak + (after - before) / (mass + 1e-9)


@vectorised
def _place_cells(
    height: int, width: int, size: float, y: float, x: float, eighths: float, places: Array
) -> None:
    """Write the numbers of the cells that are nearest to the turned window's."""
    angle = np.float32(eighths * np.pi / 4)
    cos, sin = size * np.cos(angle), size * np.sin(angle)
    for i in range(CELLS):
        for j in range(CELLS):
            v, u = i - (CELLS - 1) / 2, j - (CELLS - 1) / 2
            row = min(max(int(y + 0.5 + u * sin + v * cos), 0), height - 1)
            column = min(max(int(x + 0.5 + u * cos - v * sin), 0), width - 1)
            places[i, j] = row * width + column


@vectorised
def _hand(strengths: Array, places: Array) -> int:
    """−1, for a window that is to be mirrored, if its lower half has the stronger gradients."""
    excess = np.float32(0)
    for i in range(CELLS // 2):
        for j in range(CELLS):
            lower, upper = places[CELLS - 1 - i, j], places[i, j]
            excess += CELL_WEIGHTS[i, j] * (strengths[lower] - strengths[upper])
    return -1 if excess > 0 else 1


@vectorised
def _read_turned(
    histograms: Array, places: Array, eighths: float, hand: int, descriptors: Array, row: int
) -> None:
    """Read the cells with their orientations turned back, and mirrored if `hand` is −1."""
    # Orientations are read away from the window's direction, starting at the bin just behind it.
    first = int(eighths) if hand > 0 else int(eighths) + 1
    part = np.float32(abs(eighths - first))
    for i in range(CELLS):
        for j in range(CELLS):
            cell, weight = places[i if hand > 0 else CELLS - 1 - i, j], CELL_WEIGHTS[i, j]
            behind = weight * histograms[cell, first & 7]
            for k in range(ORIENTATIONS):
                ahead = weight * histograms[cell, (first + hand * (k + 1)) & 7]
                column = np.uint64((i * CELLS + j) * ORIENTATIONS + k)
                descriptors[row, column] = behind + part * (ahead - behind)
                behind = ahead
