"""Histograms of uniform local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from annotated_types import MinLen

from classicvision.core.estimator import Array, Count, estimator
from classicvision.core.jit import compiled
from classicvision.features.base import Extractor
from classicvision.images.arrays import grid_cells, to_grey

NEIGHBOURS = 8
PATTERNS = NEIGHBOURS * (NEIGHBOURS - 1) + 3
_ANGLES = 2 * np.pi * np.arange(NEIGHBOURS) / NEIGHBOURS
DIRECTIONS = np.column_stack([-np.sin(_ANGLES), np.cos(_ANGLES)])


@estimator
class LocalBinaryPatterns(Extractor):
    """The shares of 59 patterns of brighter and darker neighbours, in each cell of a grid.

    The output has 59 × grid² columns for each radius.

    Parameters
    ----------
    radii : sequence of int, default=(1, 2)
        The distances of the eight neighbours, in pixels. Each gives histograms of its own.
    grid : int, default=2
        The number of cells along each side.
    root : bool, default=True
        Give the square roots of the shares, which suit Euclidean distances.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    See Also
    --------
    FilterQuantiles : Texture as the quantiles of filters' responses.

    References
    ----------
    T. Ojala, M. Pietikäinen and T. Mäenpää, "Multiresolution gray-scale and rotation invariant
    texture classification with local binary patterns", IEEE Transactions on Pattern Analysis and
    Machine Intelligence 24(7), 2002.

    Examples
    --------
    >>> images = np.random.default_rng(0).integers(256, size=(2, 32, 32), dtype=np.uint8)
    >>> LocalBinaryPatterns(radii=[1], grid=1).fit_transform(images).shape
    (2, 59)
    """

    radii: Annotated[Sequence[Count], MinLen(1)] = (1, 2)
    grid: Count = 2
    root: bool = True

    def _width(self) -> int:
        return len(self.radii) * self.grid**2 * PATTERNS

    def _operations(self, image: Array) -> int:
        return len(self.radii) * super()._operations(image)

    def _extract(self, images: list[Array]) -> Array:
        shares = np.stack([self._histograms(to_grey(image)) for image in images])
        return np.sqrt(shares) if self.root else shares

    def _histograms(self, image: Array) -> Array:
        counts = [
            np.bincount(codes[cell].ravel(), minlength=PATTERNS)
            for radius in self.radii
            for codes in [pattern_codes(image, radius)]
            for cell in grid_cells(image, self.grid)
        ]
        return np.ravel(counts) / (image.size * len(self.radii))


@compiled
def pattern_codes(image: Array, radius: int) -> Array:
    """Each pixel's pattern, as scikit-image's `nri_uniform` gives it, down to its rounding."""
    height, width = image.shape
    padded = np.zeros((height + 2 * radius + 1, width + 2 * radius + 1), np.uint8)
    padded[radius : radius + height, radius : radius + width] = image
    codes = np.zeros((height, width), np.uint8)
    for bit, (down, right) in enumerate(np.round(radius * DIRECTIONS, 5)):
        top, left = radius + int(np.floor(down)), radius + int(np.floor(right))
        across = (np.arange(width) + right) % 1
        for y in range(height):
            upper, lower = padded[y + top, left:], padded[y + top + 1, left:]
            centres, row, along = padded[y + radius, radius:], codes[y], (y + down) % 1
            for x in range(width):
                above = (1 - across[x]) * upper[x] + across[x] * upper[x + 1]
                below = (1 - across[x]) * lower[x] + across[x] * lower[x + 1]
                row[x] |= ((1 - along) * above + along * below >= centres[x]) << bit
    return _pattern_numbers()[codes.ravel()].reshape(height, width)


@compiled
def _pattern_numbers() -> Array:
    """Every ring of bits with one run of ones has its own number; the others share the last."""
    numbers = np.full(2**NEIGHBOURS, PATTERNS - 1, np.uint8)
    numbers[0], numbers[-1] = 0, PATTERNS - 2
    for ones in range(1, NEIGHBOURS):
        run = 2**ones - 1
        for turn in range(NEIGHBOURS):
            ring = (run >> turn | run << NEIGHBOURS - turn) % 2**NEIGHBOURS
            numbers[ring] = 1 + (ones - 1) * NEIGHBOURS + turn
    return numbers
