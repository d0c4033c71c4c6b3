"""Histograms of visual words (Csurka and others, 2004), in a spatial pyramid (Lazebnik, 2006)."""

import numpy as np

from classicvision.core.estimator import Array, Count, estimator
from classicvision.encoders.base import Encoder
from classicvision.encoders.kmeans import kmeans, nearest_centres


@estimator
class BagOfWords(Encoder):
    """Each row holds shares that sum to one or, with `root`, their square roots.

    Grids are weighted as in the pyramid match kernel: ¼, ¼ and ½ for `pyramid=(1, 2, 4)`.
    """

    words: Count = 200
    root: bool = True

    def _learn(self, descriptors: Array, positions: Array, rng: np.random.Generator) -> None:
        self.centres_ = kmeans(descriptors, self.words, rng)

    def _encode(self, descriptors: Array, positions: Array) -> Array:
        nearest = nearest_centres(descriptors, self.centres_)
        counts = np.concatenate(
            [
                np.bincount(cell * self.words + nearest, minlength=cells * self.words)
                * max(grid, 2)
                for grid, (cells, cell) in zip(self.pyramid, self._cells(positions), strict=True)
            ]
        )
        shares = counts / max(counts.sum(), 1)
        return np.sqrt(shares) if self.root else shares
