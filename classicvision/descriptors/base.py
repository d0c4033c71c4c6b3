"""What local descriptors share."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated, ClassVar

import numpy as np
from annotated_types import Le, MinLen

from classicvision.core.estimator import Array, Count, Estimator, Positive, estimator
from classicvision.core.operations import pixel_operations
from classicvision.images.arrays import rescale, rescaled_shape

CELLS = 4
# Each value of a descriptor is gathered, weighted and normalised.
OPERATIONS_A_VALUE = 8


class Descriptor(Estimator):
    """Turns an image into any number of local descriptors, each of `length` values.

    A subclass sets `length` and writes `describe`. It may also write a quicker `count`.

    Attributes
    ----------
    length : int
        The number of values in one descriptor.

    See Also
    --------
    classicvision.encoders.base.Encoder : Turns an image's descriptors into one row.
    """

    length: ClassVar[int]

    def describe(self, image: Array) -> tuple[Array, Array]:
        """Find and describe the local regions of one image.

        Parameters
        ----------
        image : uint8 ndarray of shape (height, width) or (height, width, 3)

        Returns
        -------
        descriptors : float32 ndarray of shape (n, length)
        positions : float32 ndarray of shape (n, 2)
            Each region's x and y, from 0 to 1.
        """
        raise NotImplementedError

    def count(self, image: Array) -> int:
        """Say how many descriptors an image gives at most. By default it is described to see.

        Parameters
        ----------
        image : uint8 ndarray of shape (height, width) or (height, width, 3)

        Returns
        -------
        int
        """
        return len(self.describe(image)[0])

    def operations(self, image: Array) -> int:
        """Count roughly the multiply-adds that `describe` takes.

        Parameters
        ----------
        image : uint8 ndarray of shape (height, width) or (height, width, 3)

        Returns
        -------
        int
        """
        return pixel_operations(image.shape) + self.count(image) * self.length * OPERATIONS_A_VALUE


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
        levels = [self._convert(rescale(image, scale)) for scale in self.scales]
        grids = [
            (level, size, *self._window_starts(level.shape, size))
            for level in levels
            for size in self.bin_sizes
        ]
        most = sum(len(ys) * len(xs) for _, _, ys, xs in grids)
        descriptors = np.empty((most, self.length), np.float32)
        positions = np.empty((most, 2), np.float32)
        done = 0
        for level, size, ys, xs in grids:
            if len(ys) and len(xs):
                done += self._fill(level, size, ys, xs, descriptors[done:], positions[done:])
        return descriptors[:done], positions[:done]

    def count(self, image: Array) -> int:
        shapes = (rescaled_shape(image, scale) for scale in self.scales)
        grids = (self._window_starts(shape, size) for shape in shapes for size in self.bin_sizes)
        return sum(len(ys) * len(xs) for ys, xs in grids)

    def operations(self, image: Array) -> int:
        # The image is filtered again for each scale and each size of cell.
        filterings = len(self.bin_sizes) * sum(scale**2 for scale in self.scales)
        return super().operations(image) + round((filterings - 1) * pixel_operations(image.shape))

    def _window_starts(self, shape: tuple[int, ...], size: int) -> tuple[Array, Array]:
        span = (self.cells - 1) * size
        return _starts(shape[0] - span, self.step), _starts(shape[1] - span, self.step)

    def _convert(self, image: Array) -> Array:
        """Turn a uint8 image into the planes that `_fill` reads."""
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
