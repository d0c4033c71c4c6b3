"""Second-order pooling of patch-dictionary maps, with a matrix square root (Lin and Maji, 2017)."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, estimator
from classicvision.core.parallel import chunks
from classicvision.features.patches import PatchFeatures, PerLayer
from classicvision.numerics.convolution import triangular_windows
from classicvision.numerics.linalg import ROOT_ITERATIONS, approximate_square_roots

# This many values of the matrices stay in the core's cache.
CACHED_VALUES = 2**16
# A Newton–Schulz iteration takes three matrix products, and the first takes none.
ROOT_PRODUCTS = 3 * (ROOT_ITERATIONS - 1)


@estimator
class PatchCovariance(PatchFeatures):
    """How the channels of `PatchFeatures` vary together, in overlapping windows of the last grid.

    Where `PatchFeatures` tells which patterns a region has, this tells which of them meet.

    The output has windows² × (c + 1)(c + 2) / 2 columns, where c is the last of `channels`. It has
    half as many when averaged over the mirrored view alone, which takes no extra time.

    Parameters
    ----------
    atoms, grids, channels : sequence of int, default=(256,), (14,), (64,)
        As in `PatchFeatures`. A window should hold about as many cells as there are channels.
    windows : int, default=2
        The number of windows along each side, which must be even.
    patch_sizes, normalise, random_state
        See `PatchFeatures`.
    size
        See `FixedSizeExtractor`.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    See Also
    --------
    PatchFeatures : The same layers, pooled into means.
    classicvision.encoders.CovariancePooling : Covariances of local descriptors.

    References
    ----------
    T.-Y. Lin and S. Maji, "Improved bilinear pooling with CNNs", BMVC, 2017.

    Examples
    --------
    >>> images = np.random.default_rng(0).integers(256, size=(2, 32, 32), dtype=np.uint8)
    >>> PatchCovariance(atoms=[8], channels=[4]).fit_transform(images).shape
    (2, 60)
    """

    atoms: PerLayer = (256,)
    grids: PerLayer = (14,)
    channels: PerLayer = (64,)
    windows: Count = 2

    def check_settings(self) -> None:
        super().check_settings()
        if self.windows % 2 or self.windows > self.grids[-1]:
            raise InputError("windows must be an even number, and at most the last of grids.")

    def _output_cells(self) -> int:
        return self.windows**2

    def _operations(self, image: Array) -> int:
        side = self.channels[-1] + 1
        covered = sum(len(cells) for cells, _ in _windows(self.grids[-1], self.windows))
        moments, roots = covered * side**2, self.windows**2 * ROOT_PRODUCTS * side**3
        return super()._operations(image) + moments + roots

    def _summarise(self, maps: Array) -> Array:
        # A constant channel puts the channels' means among their products.
        cells = np.concatenate([maps, np.ones_like(maps[..., :1])], axis=3)
        width = cells.shape[-1]
        cells, windows = cells.reshape(len(maps), -1, width), _windows(self.grids[-1], self.windows)
        result = np.empty((len(maps), len(windows), len(_triangle(width))), np.float32)
        for images in chunks(len(maps), CACHED_VALUES // (len(windows) * width**2)):
            weighted = [cells[images, inside] * weights for inside, weights in windows]
            moments = np.stack([window.mT @ window for window in weighted], axis=1)
            roots = approximate_square_roots(moments.reshape(-1, width, width))
            # The roots are symmetric, so one triangle of each is kept.
            result[images] = roots.reshape(len(moments), len(windows), -1).take(_triangle(width), 2)
        return result.reshape(len(maps), self.windows, self.windows, -1)

    def _output_signs(self) -> Array:
        signs = np.append(self._signs(-1), np.float32(1))
        return np.outer(signs, signs).take(_triangle(len(signs)))


@cache
def _triangle(width: int) -> Array:
    """The places of a symmetric matrix's distinct values."""
    return np.flatnonzero(np.tri(width))


@cache
def _windows(grid: int, count: int) -> Sequence[tuple[Array, Array]]:
    """For each window, the cells that it covers and the square roots of their weights."""
    along = triangular_windows(grid, count).T
    return [(np.flatnonzero(row), np.sqrt(row[row > 0, None])) for row in np.kron(along, along)]
