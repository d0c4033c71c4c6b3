"""Histograms of uniform local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from annotated_types import MinLen
from skimage.feature import local_binary_pattern

from classicvision.core.estimator import Array, Count, estimator
from classicvision.features.base import Extractor
from classicvision.images import grid_cells, to_grey

NEIGHBOURS = 8
PATTERNS = NEIGHBOURS * (NEIGHBOURS - 1) + 3


@estimator
class LocalBinaryPatterns(Extractor):
    """For each of `radii` and each of `grid`² cells, the shares of 59 patterns or their roots."""

    radii: Annotated[Sequence[Count], MinLen(1)] = (1, 2)
    grid: Count = 2
    root: bool = True

    def _extract(self, images: list[Array]) -> Array:
        shares = np.stack([self._histograms(to_grey(image)) for image in images])
        return np.sqrt(shares) if self.root else shares

    def _histograms(self, image: Array) -> Array:
        counts = [
            np.bincount(codes[cell].astype(np.intp).ravel(), minlength=PATTERNS)
            for radius in self.radii
            for codes in [local_binary_pattern(image, NEIGHBOURS, radius, "nri_uniform")]
            for cell in grid_cells(image, self.grid)
        ]
        return np.ravel(counts) / (image.size * len(self.radii))
