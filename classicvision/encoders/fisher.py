"""Improved Fisher vectors (Perronnin, Sánchez and Mensink, 2010), as matrix products."""

import numpy as np

from classicvision.core.estimator import Array, Count, NonNegative, Positive, estimator
from classicvision.core.parallel import chunks, parallel_map
from classicvision.encoders.base import Encoder, descriptor_axes
from classicvision.numerics.kmeans import kmeans
from classicvision.numerics.linalg import signed_sqrt, softmax, unit_rows

EM_ROUNDS = 20
# Descriptors are scaled to a mean variance of one, and no Gaussian gets narrower than this.
VARIANCE_FLOOR = 1e-3
TILE_DESCRIPTORS = 1024
# With `saturate`: offsets level off near a quarter of a standard deviation, and shrink towards
# zero in a Gaussian that has less than PRIOR_SHARE of its usual share of the descriptors.
OFFSET_GAIN, SHARE_GAIN, PRIOR_SHARE = 4, 4, 0.3


@estimator
class FisherVectors(Encoder):
    """How an image's descriptors differ from a Gaussian mixture's means and variances.

    Parameters
    ----------
    gaussians : int, default=128
        The size of the mixture. Its covariances are diagonal.
    components : int, default=64
        Descriptors are reduced to this length by PCA.
    position : float, default=1.0
        Descriptors gain their x and y, with this spread beside the components'; 0 leaves them out.
    saturate : bool, default=False
        In place of signed square roots, bound each Gaussian's mean offsets and add its share of
        the descriptors. A large plain region, such as sky, then cannot drown the rest.
    temperature : float, default=1.0
        Above 1, an image's descriptors are shared among more Gaussians, which steadies the vector
        of an image that has few.

    Attributes
    ----------
    mean_, axes_ : ndarray
        The PCA.
    priors_, means_, variances_ : ndarray
        The mixture.

    Examples
    --------
    >>> from classicvision.descriptors import DenseSIFT
    >>> images = np.random.default_rng(0).integers(256, size=(2, 32, 32), dtype=np.uint8)
    >>> encoder = FisherVectors(descriptor=DenseSIFT(), gaussians=2, components=3, position=0)
    >>> encoder.fit_transform(images).shape
    (2, 12)
    """

    precision = np.float16

    gaussians: Count = 128
    components: Count = 64
    position: NonNegative = 1.0
    saturate: bool = False
    temperature: Positive = 1.0

    def _learn(self, descriptors: Array, positions: Array, rng: np.random.Generator) -> None:
        self.mean_, variances, axes = descriptor_axes(descriptors, self.components)
        self.axes_ = axes / (float(np.sqrt(variances.mean())) or 1.0)
        terms = self._terms(descriptors, positions)
        points = np.ascontiguousarray(np.vsplit(terms[1:], 2)[0].T)
        self.means_ = kmeans(points, self.gaussians, rng)
        self.variances_ = np.ones_like(self.means_)
        self.priors_ = np.full(self.gaussians, 1 / self.gaussians, np.float32)
        for _ in range(EM_ROUNDS):
            parts = parallel_map(
                lambda some: self._moments(terms[:, some]), chunks(len(points), 8192)
            )
            self._maximise(np.sum(parts, axis=0))

    def _maximise(self, moments: Array) -> None:
        mass = moments[:, :1] + 1e-3
        self.means_, mean_squares = np.hsplit(moments[:, 1:] / mass, 2)
        self.variances_ = np.maximum(mean_squares - self.means_**2, 0) + VARIANCE_FLOOR
        self.priors_ = (mass / mass.sum()).ravel()

    def _encode(self, descriptors: Array, positions: Array) -> Array:
        cells = self._by_cell(self._terms(descriptors, positions), positions)
        normalise = self._saturated if self.saturate else self._rooted
        moments = (self._moments(terms, self.temperature) for terms in cells)
        vectors = np.stack([normalise(one).ravel() for one in moments])
        return unit_rows(unit_rows(vectors).ravel())

    def _rooted(self, moments: Array) -> Array:
        return signed_sqrt(self._gradients(moments) / np.sqrt(self.priors_)[:, None])

    def _saturated(self, moments: Array) -> Array:
        moments = moments / max(moments[:, 0].sum(), 1)
        shares = moments[:, :1]
        offsets = self._gradients(moments) / (shares + PRIOR_SHARE * self.priors_[:, None])
        bounded = np.tanh(OFFSET_GAIN * offsets)
        return np.hstack([bounded, np.full_like(shares, SHARE_GAIN)]) * shares**0.25

    def _terms(self, descriptors: Array, positions: Array) -> Array:
        """Columns [1, x, x²]: a Gaussian's log density and statistics are both linear in them."""
        width = self.components + (2 if self.position else 0)
        terms = np.empty((1 + 2 * width, len(descriptors)), np.float32)
        terms[0], x = 1, terms[1 : 1 + width]
        np.matmul(self.axes_, descriptors.T, out=x[: self.components])
        x[: self.components] -= (self.axes_ @ self.mean_)[:, None]
        if self.position:
            x[self.components :] = (positions.T - 0.5) * (self.position * 12**0.5)
        np.square(x, out=terms[1 + width :])
        return terms

    def _moments(self, terms: Array, temperature: float = 1) -> Array:
        """Return shape (gaussians, terms): the terms summed with each Gaussian's posteriors."""
        precisions = 1 / self.variances_
        constant = (np.log(self.variances_) + self.means_**2 * precisions).sum(axis=1)
        log_density = np.column_stack(
            [np.log(self.priors_) - constant / 2, self.means_ * precisions, -precisions / 2]
        )
        log_density /= temperature
        moments = np.zeros_like(log_density)
        for some in chunks(terms.shape[1], TILE_DESCRIPTORS):
            moments += softmax(log_density @ terms[:, some], axis=0) @ terms[:, some].T
        return moments

    def _gradients(self, moments: Array) -> Array:
        mass, (sums, squares) = moments[:, :1], np.hsplit(moments[:, 1:], 2)
        first = (sums - mass * self.means_) / np.sqrt(self.variances_)
        second = (squares - 2 * self.means_ * sums + mass * self.means_**2) / self.variances_ - mass
        return np.hstack([first, second / 2**0.5])
