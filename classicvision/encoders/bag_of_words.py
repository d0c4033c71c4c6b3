"""Histograms of visual words (Csurka and others, 2004), in a spatial pyramid (Lazebnik, 2006)."""

import numpy as np

from classicvision.core.estimator import Array, Count, estimator
from classicvision.encoders.base import Batch, Encoder
from classicvision.numerics.kmeans import kmeans, nearest_centres


@estimator
class BagOfWords(Encoder):
    """The share of an image's descriptors that is nearest to each word.

    Grids are weighted as in the pyramid match kernel: ¼, ¼ and ½ for `pyramid=(1, 2, 4)`.

    The output has `words` columns for each cell of the pyramid.

    Parameters
    ----------
    words : int, default=200
        The size of the vocabulary, which k-means learns.
    root : bool, default=True
        Give the square roots of the shares, which suit Euclidean distances.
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
    VLAD : Also records how descriptors differ from their words.
    FisherVectors : The same with a Gaussian mixture.

    References
    ----------
    G. Csurka, C. Dance, L. Fan, J. Willamowski and C. Bray, "Visual categorization with bags of
    keypoints", ECCV Workshop on Statistical Learning in Computer Vision, 2004.

    S. Lazebnik, C. Schmid and J. Ponce, "Beyond bags of features: spatial pyramid matching for
    recognizing natural scene categories", CVPR, 2006.

    Examples
    --------
    >>> from classicvision.descriptors import DenseSIFT
    >>> images = np.random.default_rng(0).integers(256, size=(2, 32, 32), dtype=np.uint8)
    >>> BagOfWords(descriptor=DenseSIFT(), words=4).fit_transform(images).shape
    (2, 4)
    """

    precision = np.float16

    words: Count = 200
    root: bool = True

    def _cell_width(self) -> int:
        return self.words

    def _encoding_operations(self, count: int) -> int:
        return count * self.words * self.descriptor.length

    def _learn(self, descriptors: Array, positions: Array, rng: np.random.Generator) -> None:
        self.centres_ = kmeans(descriptors, self.words, rng)

    def encode(self, batch: Batch) -> Array:
        nearest = nearest_centres(batch.descriptors, self.centres_)
        images = len(batch.counts)
        owners, levels = np.repeat(np.arange(images), batch.counts), []
        for grid, (cells, cell) in zip(self.pyramid, self._cells(batch.positions), strict=True):
            # One bin for each image, cell and word, so that one count serves the whole batch.
            bins = (owners * cells + cell) * self.words + nearest
            level = np.bincount(bins, minlength=images * cells * self.words)
            levels.append(max(grid, 2) * level.reshape(images, -1))
        counts = np.hstack(levels)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        return np.sqrt(shares) if self.root else shares
