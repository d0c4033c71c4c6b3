"""Vectors of locally aggregated descriptors (Jégou and others, 2010)."""

import numpy as np

from classicvision.core.estimator import Array, Count, estimator
from classicvision.encoders.base import Encoder
from classicvision.numerics.kmeans import kmeans, nearest_centres
from classicvision.numerics.linalg import signed_sqrt, sum_by_group, unit_rows


@estimator
class VLAD(Encoder):
    """For each word, the sum of the offsets of the descriptors that are nearest to it.

    The sums get signed square roots, and the vector is scaled to unit length.

    The output has words × descriptor.length columns for each cell of the pyramid.

    Parameters
    ----------
    words : int, default=64
        The size of the vocabulary, which k-means learns.
    descriptor, pyramid, samples, random_state
        See `Encoder`.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    Attributes
    ----------
    centres_ : ndarray of shape (words, descriptor length)
        The words.

    See Also
    --------
    BagOfWords : Only counts each word's descriptors.
    FisherVectors : Also records their spread.

    References
    ----------
    H. Jégou, M. Douze, C. Schmid and P. Pérez, "Aggregating local descriptors into a compact image
    representation", CVPR, 2010.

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
