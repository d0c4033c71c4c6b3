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

    The output has 2 × gaussians × d columns for each cell of the pyramid, where d is `components`,
    plus two unless `position` is 0. `saturate` adds one column for each Gaussian.

    Parameters
    ----------
    gaussians : int, default=128
        The size of the mixture. Its covariances are diagonal.
    components : int, default=64
        Descriptors are reduced to this length by PCA.
    position : float, default=1.0
        Each descriptor's x and y are added to its components, and scaled to this standard
        deviation. That of a typical component is 1. With 0, they are left out.
    saturate : bool, default=False
        In place of signed square roots, bound each Gaussian's mean offsets and add its share of
        the descriptors. A large plain region, such as sky, then cannot drown the rest.
    temperature : float, default=1.0
        Above 1, an image's descriptors are shared among more Gaussians, which steadies the vector
        of an image that has few.
    descriptor, pyramid, samples, random_state
        See `Encoder`.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    Attributes
    ----------
    mean_ : ndarray of shape (descriptor length,)
        The mean descriptor.
    axes_ : ndarray of shape (components, descriptor length)
        The principal axes.
    priors_ : ndarray of shape (gaussians,)
        The mixture's weights.
    means_, variances_ : ndarray of shape (gaussians, d)
        Its Gaussians.

    See Also
    --------
    VLAD : Offsets from k-means centres alone.
    CovariancePooling : Needs no mixture.

    References
    ----------
    F. Perronnin, J. Sánchez and T. Mensink, "Improving the Fisher kernel for large-scale image
    classification", ECCV, 2010.

    J. Sánchez, F. Perronnin, T. Mensink and J. Verbeek, "Image classification with the Fisher
    vector: theory and practice", International Journal of Computer Vision 105(3), 2013.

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

    @property
    def _dimensions(self) -> int:
        """The length of a point of the mixture: a descriptor's components, then any x and y."""
        return self.components + (2 if self.position else 0)

    def _cell_width(self) -> int:
        return self.gaussians * (2 * self._dimensions + self.saturate)

    def _encoding_operations(self, count: int) -> int:
        projecting = self.components * self.descriptor.length
        # One product gives the posteriors and another the moments, in each grid of the pyramid.
        pooling = len(self.pyramid) * 2 * self.gaussians * (1 + 2 * self._dimensions)
        return count * (projecting + pooling)

    def _learn(self, descriptors: Array, positions: Array, rng: np.random.Generator) -> None:
        """Fit the PCA, and then the mixture by expectation–maximisation from k-means centres."""
        self.mean_, variances, axes = descriptor_axes(descriptors, self.components)
        self.axes_ = axes / (float(np.sqrt(variances.mean())) or 1.0)
        terms = self._terms(descriptors, positions)
        # k-means takes the points x alone, one in each row.
        points = np.ascontiguousarray(terms[1 : 1 + self._dimensions].T)
        self.means_ = kmeans(points, self.gaussians, rng)
        self.variances_ = np.ones_like(self.means_)
        self.priors_: Array = np.full(self.gaussians, 1 / self.gaussians, np.float32)
        for _ in range(EM_ROUNDS):
            parts = parallel_map(
                lambda some: self._moments(terms[:, some]), chunks(len(points), 8192)
            )
            self._maximise(np.sum(parts, axis=0))

    def _maximise(self, moments: Array) -> None:
        """Move each Gaussian to the mean and variance of the points that it accounts for."""
        mass, sums, squares = _split(moments)
        # A Gaussian may have no points at all.
        mass = mass + 1e-3
        self.means_ = sums / mass
        self.variances_ = np.maximum(squares / mass - self.means_**2, 0) + VARIANCE_FLOOR
        self.priors_ = (mass / mass.sum()).ravel()

    def _encode(self, descriptors: Array, positions: Array) -> Array:
        normalise = self._saturated if self.saturate else self._rooted
        vectors = []
        for terms in self._by_cell(self._terms(descriptors, positions), positions):
            by_gaussian = normalise(self._moments(terms, self.temperature))
            # A cell's vector is one Gaussian's values after another's.
            vectors.append(by_gaussian.ravel())
        # Every cell gets unit length, so that each counts the same however many points it has.
        cells = unit_rows(np.stack(vectors))
        # The image's vector is one cell after another, at unit length again.
        return unit_rows(cells.ravel())

    def _rooted(self, moments: Array) -> Array:
        """The published normalisation: by the Fisher information, and then by signed roots."""
        return signed_sqrt(self._gradients(moments) / np.sqrt(self.priors_)[:, None])

    def _saturated(self, moments: Array) -> Array:
        """Each Gaussian's bounded mean offsets, and one more column for its share of the points."""
        moments = moments / max(moments[:, 0].sum(), 1)
        shares = moments[:, :1]
        offsets = self._gradients(moments) / (shares + PRIOR_SHARE * self.priors_[:, None])
        bounded = np.tanh(OFFSET_GAIN * offsets)
        return np.hstack([bounded, np.full_like(shares, SHARE_GAIN)]) * shares**0.25

    def _terms(self, descriptors: Array, positions: Array) -> Array:
        """Return one column [1, x, x²] for each descriptor, where x is its point in the mixture.

        A Gaussian's log density and its statistics are both linear in these terms, so each takes
        one matrix product.
        """
        terms = np.empty((1 + 2 * self._dimensions, len(descriptors)), np.float32)
        # These are views, so writing to them fills `terms`.
        ones, x, squares = np.vsplit(terms, [1, 1 + self._dimensions])
        components, places = np.vsplit(x, [self.components])
        ones[:] = 1
        # The mean is subtracted after projecting, which saves a copy of the descriptors.
        np.matmul(self.axes_, descriptors.T, out=components)
        components -= (self.axes_ @ self.mean_)[:, None]
        if self.position:
            # Positions that are spread evenly from 0 to 1 have a variance of 1/12.
            places[:] = (positions.T - 0.5) * (self.position * 12**0.5)
        np.square(x, out=squares)
        return terms

    def _moments(self, terms: Array, temperature: float = 1) -> Array:
        """Return shape (gaussians, terms): the terms summed with each Gaussian's posteriors."""
        # Expanding log(prior) − ½ Σ (log σ² + (x − μ)² / σ²) gives the factors on 1, x and x².
        precisions = 1 / self.variances_
        constant = (np.log(self.variances_) + self.means_**2 * precisions).sum(axis=1)
        log_density = np.column_stack(
            [np.log(self.priors_) - constant / 2, self.means_ * precisions, -precisions / 2]
        )
        log_density /= temperature
        moments = np.zeros_like(log_density)
        for some in chunks(terms.shape[1], TILE_DESCRIPTORS):
            posteriors = softmax(log_density @ terms[:, some], axis=0)
            moments += posteriors @ terms[:, some].T
        return moments

    def _gradients(self, moments: Array) -> Array:
        """For each Gaussian, the sums of z and of (z² − 1) / √2, where z = (x − μ) / σ."""
        mass, sums, squares = _split(moments)
        first = (sums - mass * self.means_) / np.sqrt(self.variances_)
        second = (squares - 2 * self.means_ * sums + mass * self.means_**2) / self.variances_ - mass
        return np.hstack([first, second / 2**0.5])


def _split(moments: Array) -> tuple[Array, Array, Array]:
    """The columns that hold each Gaussian's sums of 1, of x and of x²."""
    sums, squares = np.hsplit(moments[:, 1:], 2)
    return moments[:, :1], sums, squares
