"""Second-order pooling: the descriptors' matrix of moments, raised to a small power."""

import numpy as np

from classicvision.core.estimator import Array, Count, estimator
from classicvision.encoders.base import Encoder, descriptor_axes
from classicvision.numerics.linalg import whitening_scales

# Directions in which few descriptors vary then count nearly as much as the common ones.
POWER = 0.4
WHITENING = 0.5
# A constant value beside each descriptor puts the descriptors' mean among their products.
CONSTANT = 2.0
# A matrix's power, through its eigenvectors, takes the work of about this many matrix products.
POWER_PRODUCTS = 10


@estimator
class CovariancePooling(Encoder):
    """How the descriptors' components vary together, over each cell of the pyramid.

    There is no vocabulary to learn, and a small region that is unlike the rest of an image adds a
    direction of its own to the matrix. So it suits textures and small defects.

    The output has (components + 1)(components + 2) / 2 columns for each cell of the pyramid.

    Parameters
    ----------
    components : int, default=64
        Descriptors are reduced to this length by PCA.
    descriptor, pyramid, samples, random_state
        See `Encoder`.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    Attributes
    ----------
    mean_ : ndarray of shape (descriptor length,)
        The mean descriptor.
    axes_ : ndarray of shape (components, descriptor length)
        The principal axes, partly whitened.

    See Also
    --------
    FisherVectors : Statistics around many centres, for more varied images.
    classicvision.features.PatchCovariance : Covariances of learned patch responses.

    References
    ----------
    J. Carreira, R. Caseiro, J. Batista and C. Sminchisescu, "Semantic segmentation with
    second-order pooling", ECCV, 2012.

    Examples
    --------
    >>> from classicvision.descriptors import DenseSIFT
    >>> images = np.random.default_rng(0).integers(256, size=(2, 32, 32), dtype=np.uint8)
    >>> CovariancePooling(descriptor=DenseSIFT(), components=3).fit_transform(images).shape
    (2, 10)
    """

    precision = np.float16

    components: Count = 64

    def _cell_width(self) -> int:
        return (self.components + 1) * (self.components + 2) // 2

    def _encoding_operations(self, count: int) -> int:
        side = self.components + 1
        projecting = count * self.components * self.descriptor.length
        moments = count * len(self.pyramid) * side**2
        return projecting + moments + self._cell_count() * POWER_PRODUCTS * side**3

    def _learn(self, descriptors: Array, positions: Array, rng: np.random.Generator) -> None:
        self.mean_, variances, axes = descriptor_axes(descriptors, self.components)
        scales = whitening_scales(variances, WHITENING)
        scales /= np.sqrt(np.mean(variances * scales**2)) or 1
        self.axes_ = (axes * scales[:, None]).astype(np.float32)

    def _encode(self, descriptors: Array, positions: Array) -> Array:
        terms = np.full((self.components + 1, len(descriptors)), CONSTANT, np.float32)
        np.matmul(self.axes_, descriptors.T, out=terms[1:])
        terms[1:] -= (self.axes_ @ self.mean_)[:, None]
        return np.concatenate([_pool(inside) for inside in self._by_cell(terms, positions)])


def _pool(terms: Array) -> Array:
    moments = terms @ terms.T / max(terms.shape[1], 1)
    values, vectors = np.linalg.eigh(moments.astype(np.float64))
    # The power would magnify the rounding noise in directions that no descriptor has.
    values = np.maximum(values - 1e-5 * values[-1], 0)
    powered = (vectors * values**POWER) @ vectors.T
    return powered[np.tri(len(powered), dtype=bool)].astype(np.float32)
