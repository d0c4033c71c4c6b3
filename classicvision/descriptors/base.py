"""What local descriptors share."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Le, MinLen

from classicvision.core.estimator import Array, Count, Estimator, Positive, estimator
from classicvision.images.arrays import rescale

CELLS = 4


class Descriptor(Estimator):
    """Turns an image into any number of local descriptors, each of `length` values."""

    length: ClassVar[int]

    def describe(self, image: Array) -> tuple[Array, Array]:
        """Return float32 descriptors (n, length) and positions (n, 2): x and y from 0 to 1."""
        raise NotImplementedError


@estimator
class GridDescriptor(Descriptor):
    """Describes square windows of cells, on a grid.

    Parameters
    ----------
    bin_sizes : sequence of int, default=(4,)
        The sides of the cells, in pixels. Each gives a grid of windows.
    step : int, default=4
        The distance between neighbouring windows, in pixels.
    scales : sequence of float, default=(1.0,)
        The image is described at each of these magnifications. Unlike larger cells, a smaller
        image has fewer windows, so coarse scales cost little.
    """

    cells: ClassVar[int] = CELLS

    bin_sizes: Annotated[Sequence[Count], MinLen(1)] = (4,)
    step: Count = 4
    scales: Annotated[Sequence[Annotated[Positive, Le(4)]], MinLen(1)] = (1.0,)

    def describe(self, image: Array) -> tuple[Array, Array]:
        grids = []
        for scale in self.scales:
            level = self._convert(rescale(image, scale))
            for size in self.bin_sizes:
                span = (self.cells - 1) * size
                ys, xs = (_starts(side - span, self.step) for side in level.shape[:2])
                grids.append((level, size, ys, xs))
        most = sum(len(ys) * len(xs) for _, _, ys, xs in grids)
        descriptors = np.empty((most, self.length), np.float32)
        positions = np.empty((most, 2), np.float32)
        done = 0
        for level, size, ys, xs in grids:
            if len(ys) and len(xs):
                done += self._fill(level, size, ys, xs, descriptors[done:], positions[done:])
        return descriptors[:done], positions[:done]

    def _convert(self, image: Array) -> Array:
        raise NotImplementedError

    def _fill(
        self, image: Array, size: int, ys: Array, xs: Array, descriptors: Array, positions: Array
    ) -> int:
        """Write one cell size's descriptors and positions, and return how many there are."""
        raise NotImplementedError


@lru_cache(maxsize=4096)
def _starts(room: int, step: int) -> Array:
    """Where the windows' first cells have their centres, with the slack split evenly."""
    return np.arange((room - 1) % step // 2, room, step)
