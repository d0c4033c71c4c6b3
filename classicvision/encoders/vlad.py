"""Vectors of locally aggregated descriptors (Jégou and others, 2010)."""

import numpy as np

from classicvision.core.estimator import Array, Count, estimator
from classicvision.encoders.base import Encoder
from classicvision.numerics.kmeans import kmeans, nearest_centres
from classicvision.numerics.linalg import signed_sqrt, sum_by_group, unit_rows


@estimator
class VLAD(Encoder):
    """For each word, the sum of its descriptors' offsets from it; square-rooted, then L2.

    Parameters
    ----------
    words : int, default=64
        The size of the vocabulary, which k-means learns.

    Attributes
    ----------
    centres_ : ndarray of shape (words, descriptor length)

    Examples
    --------
    >>> from classicvision.descriptors import DenseSIFT
    >>> images = np.random.default_rng(0).integers(256, size=(2, 32, 32), dtype=np.uint8)
    >>> VLAD(descriptor=DenseSIFT(), words=2).fit_transform(images).shape
    (2, 256)
    """

    precision = np.float16

    words: Count = 64

    def _cell_width(self) -> int:
        return self.words * self.descriptor.length

    def _encoding_operations(self, count: int) -> int:
        return count * self.words * self.descriptor.length

    def _learn(self, descriptors: Array, positions: Array, rng: np.random.Generator) -> None:
        self.centres_ = kmeans(descriptors, self.words, rng)

    def _encode(self, descriptors: Array, positions: Array) -> Array:
        nearest = nearest_centres(descriptors, self.centres_)
        offsets = descriptors - self.centres_[nearest]
        rows = []
        for cells, cell in self._cells(positions):
            # One group for each cell and word, so that a cell's sums lie together as one row.
            sums = sum_by_group(offsets, cell * self.words + nearest, cells * self.words)
            rows.append(sums.reshape(cells, -1))
        # Every cell counts the same, and the whole vector has unit length.
        return unit_rows(unit_rows(signed_sqrt(np.vstack(rows))).ravel())
