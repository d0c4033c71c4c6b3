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
    windows = descriptors.reshape((-1, CELLS, CELLS, ORIENTATIONS))
    histogram = np.empty(ORIENTATIONS, np.float32)
    count = 0
    for y in ys:
        for x in xs:
            eighths = _strongest_direction(cells, round(y), round(x), histogram)
            _read_turned(cells, size, y, x, eighths, windows[count])
            _mirror_to_one_hand(windows[count])
            if normalise(descriptors[count], root):
                positions[count, 0] = (x + 0.5) / width
                positions[count, 1] = (y + 0.5) / height
                count += 1
    return count


@vectorised
def _strongest_direction(cells: Array, y: int, x: int, histogram: Array) -> float:
    """The peak of the orientations around a point, in eighths of a turn, from 7 to 16."""
    height, width, _ = cells.shape
    histogram[:] = 0
    for down, right in ((0, 0), (-1, -1), (-1, 1), (1, -1), (1, 1)):
        row, column = min(max(y + down, 0), height - 1), min(max(x + right, 0), width - 1)
        for k in range(ORIENTATIONS):
            histogram[k] += cells[row, column, k]
    peak = np.argmax(histogram)
    before, after = histogram[peak - 1], histogram[(peak + 1) % ORIENTATIONS]
    # The centroid of three bins, above most of the floor that they share.
    mass = before + histogram[peak] + after - 2 * min(before, after)
    return ORIENTATIONS + peak + (after - before) / (mass + 1e-9)


@vectorised
def _read_turned(
    cells: Array, size: float, y: float, x: float, eighths: float, window: Array
) -> None:
    """Take the cells nearest to the turned window's, and turn their orientations back."""
    height, width, _ = cells.shape
    angle = np.float32(eighths * np.pi / 4)
    cos, sin = size * np.cos(angle), size * np.sin(angle)
    whole = int(eighths)
    part = np.float32(eighths - whole)
    for i in range(CELLS):
        for j in range(CELLS):
            v, u = i - (CELLS - 1) / 2, j - (CELLS - 1) / 2
            row = np.uint64(min(max(y + u * sin + v * cos + 0.5, 0), height - 1))
            column = np.uint64(min(max(x + u * cos - v * sin + 0.5, 0), width - 1))
            for k in range(ORIENTATIONS):
                lower = cells[row, column, (whole + k) & 7]
                upper = cells[row, column, (whole + k + 1) & 7]
                window[i, j, k] = CELL_WEIGHTS[i, j] * (lower + part * (upper - lower))


@vectorised
def _mirror_to_one_hand(window: Array) -> None:
    """Mirror the window about its direction if its lower half has the stronger gradients."""
    excess = np.float32(0)
    for i in range(CELLS // 2):
        for j in range(CELLS):
            for k in range(ORIENTATIONS):
                excess += window[CELLS - 1 - i, j, k] - window[i, j, k]
    if excess > 0:
        for i in range(CELLS // 2):
            for j in range(CELLS):
                for k in range(ORIENTATIONS):
                    upper, lower = (i, j, k), (CELLS - 1 - i, j, -k & 7)
                    window[upper], window[lower] = window[lower], window[upper]
