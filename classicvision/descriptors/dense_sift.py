"""SIFT (Lowe, 2004) on a grid, from whole-image filters.

As in VLFeat's flat-window mode, each of eight orientation planes is smoothed once by a triangle,
descriptors are read off the result, and the Gaussian window weighs whole cells.
"""

import cv2
import numpy as np

from classicvision.core.estimator import Array, NonNegative, estimator
from classicvision.core.jit import vectorised
from classicvision.descriptors.base import CELLS, GridDescriptor
from classicvision.images.arrays import to_grey

ORIENTATIONS = 8
LENGTH = CELLS * CELLS * ORIENTATIONS
CLIP = np.float32(0.2)
# Windows with a smaller gradient than this, in grey levels a pixel, are flat and are left out.
FLAT = 1e-2
_GAUSSIAN = np.exp(-((np.arange(CELLS) - (CELLS - 1) / 2) ** 2) / 8)
CELL_WEIGHTS = np.outer(_GAUSSIAN, _GAUSSIAN).astype(np.float32)


@estimator
class DenseSIFT(GridDescriptor):
    """Eight gradient directions in each of 4×4 cells. Flat windows are left out.

    A descriptor has 128 values.

    Parameters
    ----------
    blur : float, default=0.0
        The σ of a Gaussian blur that comes first, as a share of the bin size.
    root : bool, default=False
        Give RootSIFT: the square roots of the descriptor's shares.
    bin_sizes, step, scales
        See `GridDescriptor`.

    See Also
    --------
    OrientedSIFT : Turns each window to its strongest gradient.
    KeypointSIFT : Describes blobs only.

    References
    ----------
    D. G. Lowe, "Distinctive image features from scale-invariant keypoints", International Journal
    of Computer Vision 60(2), 2004.

    R. Arandjelović and A. Zisserman, "Three things everyone should know to improve object
    retrieval", CVPR, 2012.

    Examples
    --------
    >>> image = np.random.default_rng(0).integers(256, size=(32, 32), dtype=np.uint8)
    >>> DenseSIFT().describe(image)[0].shape
    (25, 128)
    """

    length = LENGTH
    blur: NonNegative = 0.0
    root: bool = False

    def _convert(self, image: Array) -> Array:
        return to_grey(image).astype(np.float32)

    def _fill(
        self, image: Array, size: int, ys: Array, xs: Array, descriptors: Array, positions: Array
    ) -> int:
        if self.blur:
            image = cv2.GaussianBlur(image, (0, 0), self.blur * size)
        return self._describe(image, size, ys, xs, descriptors, positions)

    def _describe(
        self, image: Array, size: int, ys: Array, xs: Array, descriptors: Array, positions: Array
    ) -> int:
        return _describe(image, size, ys, xs, self.root, descriptors, positions)


@vectorised
def _describe(
    image: Array, size: int, ys: Array, xs: Array, root: bool, descriptors: Array, positions: Array
) -> int:
    height, width = image.shape
    rows, row_of = _cell_centres(ys, size, height)
    columns, column_of = _cell_centres(xs, size, width)
    cells = smooth_at(orientation_planes(image), size, rows, columns)
    windows = descriptors.reshape((-1, CELLS, CELLS, ORIENTATIONS))
    count, middle = 0, (CELLS - 1) * size / 2 + 0.5
    for y in ys:
        for x in xs:
            for i in range(CELLS):
                for j in range(CELLS):
                    row, column = row_of[y + i * size], column_of[x + j * size]
                    for k in range(ORIENTATIONS):
                        windows[count, i, j, k] = CELL_WEIGHTS[i, j] * cells[row, column, k]
            if normalise(descriptors[count], root):
                positions[count, 0] = (x + middle) / width
                positions[count, 1] = (y + middle) / height
                count += 1
    return count


@vectorised
def _cell_centres(starts: Array, size: int, side: int) -> tuple[Array, Array]:
    """The coordinates at which some cell has its centre, and each one's index among them."""
    needed = np.zeros(side, np.int64)
    for start in starts:
        for cell in range(CELLS):
            needed[start + cell * size] = 1
    return np.nonzero(needed)[0], np.cumsum(needed) - 1


@vectorised
def orientation_planes(image: Array) -> Array:
    """Return shape (height, width × 8): each gradient's length, shared by two orientations."""
    height, width = image.shape
    planes = np.zeros((height, width * ORIENTATIONS), np.float32)
    across, lengths, angles = np.empty((3, width), np.float32)
    for y in range(height):
        above, line, below = image[max(y - 1, 0)], image[y], image[min(y + 1, height - 1)]
        for x in range(width - 2):
            across[x + 1] = (line[x + 2] - line[x]) * np.float32(0.5)
        across[0], across[-1] = line[1] - line[0], line[-1] - line[-2]
        scale = np.float32(0.5 if 0 < y < height - 1 else 1)
        for x in range(width):
            dx, dy = across[x], (below[x] - above[x]) * scale
            lengths[x], angles[x] = np.sqrt(dx * dx + dy * dy), _eighths(dx, dy)
        plane = planes[y]
        for x in range(width):
            lower = np.uint64(angles[x])
            share, first = (angles[x] - np.float32(lower)) * lengths[x], np.uint64(x * ORIENTATIONS)
            plane[first + (lower & np.uint64(7))] = lengths[x] - share
            plane[first + ((lower + np.uint64(1)) & np.uint64(7))] = share
    return planes


@vectorised
def _eighths(dx: np.float32, dy: np.float32) -> np.float32:
    """The angle in eighths of a turn, within 0.002. Unlike arctan2, this vectorises."""
    one, run, rise = np.float32(1), abs(dx), abs(dy)
    slope = min(run, rise) / max(run, rise, np.float32(1e-20))
    angle = slope + slope * (one - slope) * (np.float32(0.3116) + np.float32(0.0844) * slope)
    angle = np.float32(2) - angle if rise > run else angle
    angle = np.float32(4) - angle if dx < 0 else angle
    return np.float32(8) - angle if dy < 0 else angle


@vectorised
def smooth_at(planes: Array, size: int, rows: Array, columns: Array) -> Array:
    """Apply the triangular filter only where a cell needs it, repeating the border pixels."""
    height, width = len(planes), planes.shape[1] // ORIENTATIONS
    cells = np.zeros((len(rows), len(columns), ORIENTATIONS), np.float32)
    line = np.empty(planes.shape[1], np.float32)
    pixels = line.reshape((width, ORIENTATIONS))
    weights = ((size - np.abs(np.arange(1 - size, size))) / size**2).astype(np.float32)
    for i, y in enumerate(rows):
        line[:] = 0
        for tap, weight in enumerate(weights):
            plane = planes[min(max(y + tap + 1 - size, 0), height - 1)]
            for k in range(len(line)):
                line[k] += weight * plane[k]
        for j, x in enumerate(columns):
            for tap, weight in enumerate(weights):
                source = min(max(x + tap + 1 - size, 0), width - 1)
                for k in range(ORIENTATIONS):
                    cells[i, j, k] += weight * pixels[source, k]
    return cells


@vectorised
def normalise(descriptor: Array, root: bool) -> bool:
    """Scale to unit length, clip, and scale again. Return False for a flat window."""
    squares = np.float32(0)
    for k in range(LENGTH):
        squares += descriptor[k] * descriptor[k]
    if squares < FLAT**2:
        return False
    limit, total, squares = CLIP * np.sqrt(squares), np.float32(0), np.float32(0)
    for k in range(LENGTH):
        descriptor[k] = value = min(descriptor[k], limit)
        total += value
        squares += value * value
    if root:
        for k in range(LENGTH):
            descriptor[k] = np.sqrt(descriptor[k] / total)
    else:
        for k in range(LENGTH):
            descriptor[k] /= np.sqrt(squares)
    return True
