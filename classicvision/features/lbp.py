"""Histograms of uniform local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from annotated_types import MinLen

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
        from skimage.feature import local_binary_pattern

        first_bins = grid_cells(image, self.grid) * PATTERNS
        codes = (local_binary_pattern(image, NEIGHBOURS, r, "nri_uniform") for r in self.radii)
        bins = ((first_bins + code.astype(int)).ravel() for code in codes)
        counts = np.hstack([np.bincount(b, minlength=self.grid**2 * PATTERNS) for b in bins])
        return counts / counts.sum()
