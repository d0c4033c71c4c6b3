"""What local descriptors share."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import MinLen

from classicvision.core.estimator import Array, Count, Estimator, estimator

CELLS = 4


class Descriptor(Estimator):
    length: ClassVar[int]

    def describe(self, image: Array) -> tuple[Array, Array]:
        """Return float32 descriptors (n, length) and positions (n, 2): x and y from 0 to 1."""
        raise NotImplementedError


@estimator
class GridDescriptor(Descriptor):
    """Describes windows of 4×4 cells, `step` pixels apart, at each cell size in `bin_sizes`."""

    bin_sizes: Annotated[Sequence[Count], MinLen(1)] = (4,)
    step: Count = 4

    def describe(self, image: Array) -> tuple[Array, Array]:
        height, width = image.shape[:2]
        grids = [
            (size, _starts(height, size, self.step), _starts(width, size, self.step))
            for size in self.bin_sizes
        ]
        most = sum(len(ys) * len(xs) for _, ys, xs in grids)
        descriptors = np.empty((most, self.length), np.float32)
        positions = np.empty((most, 2), np.float32)
        image, done = self._convert(image), 0
        for size, ys, xs in grids:
            if len(ys) and len(xs):
                done += self._fill(image, size, ys, xs, descriptors[done:], positions[done:])
        return descriptors[:done], positions[:done]

    def _convert(self, image: Array) -> Array:
        raise NotImplementedError

    def _fill(
        self, image: Array, size: int, ys: Array, xs: Array, descriptors: Array, positions: Array
    ) -> int:
        """Write one cell size's descriptors and positions, and return how many there are."""
        raise NotImplementedError


@lru_cache(maxsize=4096)
def _starts(side: int, size: int, step: int) -> Array:
    """Where the windows' first cells have their centres, with the slack split evenly."""
    room = side - (CELLS - 1) * size
    return np.arange((room - 1) % step // 2, room, step)
