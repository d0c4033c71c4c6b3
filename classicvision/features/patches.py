"""Whitened patch-dictionary features in one or more layers, with no filter learned from labels.

One layer follows Coates, Lee and Ng (2011): normalise and whiten every patch, compare it with
k-means atoms, rectify, pool. Departures: the dictionary holds each atom's mirror image, pooling is
triangular, and PCA thins the channels so that the next layer can treat them as an image.
"""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Annotated, Literal

import numpy as np
from annotated_types import MinLen
from numpy.lib.stride_tricks import sliding_window_view

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, Seed, estimator
from classicvision.core.parallel import chunks, parallel_map
from classicvision.features.base import FixedSizeExtractor
from classicvision.images.arrays import Images, sample_images
from classicvision.numerics.convolution import Patches, TwinFilters
from classicvision.numerics.kmeans import spherical_kmeans
from classicvision.numerics.linalg import (
    interleave,
    leading_axes,
    principal_axes,
    unit_rows,
    whitening_scales,
)

PerLayer = Annotated[Sequence[Count], MinLen(1)]

SAMPLE_PIXELS = 2**21
SAMPLE_CELLS = 30_000
PATCHES_PER_ATOM, MOST_PATCHES = 100, 60_000
CELLS_PER_PRODUCT = 512
# A response is rectified with both signs, and each result is added to two windows.
POOLING_OPERATIONS = 6
# A later layer takes its products in 7 bits from this many values a patch, and this many atoms.
# The first never does: whitening pixels would magnify the rounding errors.
LEAST_ROUNDED = 256
CHANNEL_WHITENING = 0.5
# Added to a patch's variance, and to the variances that whitening divides by. Each pair is for the
# first layer, whose input is pixels, and for later ones, whose input has unit variance.
CONTRAST_FLOOR = (100.0, 1.0)
WHITENING_FLOOR = (0.1, 1.0)


@estimator
class PatchFeatures(FixedSizeExtractor):
    """Pooled responses to a learned dictionary of patches, in one or more layers.

    Each list has one entry for each layer. The output has grids[-1]² × channels[-1] columns, or
    half as many when averaged over the mirrored view alone, which takes no extra time.

    Parameters
    ----------
    patch_sizes : sequence of int, default=(5,)
        The side of a patch: in pixels for the first layer, and in cells for later ones.
    atoms : sequence of int, default=(512,)
        The number of filters that each patch is compared with. Half mirror the other half.
    grids : sequence of int, default=(4,)
        The responses are pooled into this many cells along each side.
    channels : sequence of int, default=(256,)
        The number of principal components that each cell keeps.
    normalise : bool, default=False
        Scale each cell of the output to unit length.
    random_state : int, default=0
        Seeds the sample of patches and their k-means.
    size
        See `FixedSizeExtractor`.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    Attributes
    ----------
    filters_, means_, projections_ : list of ndarray
        Each layer's filters without their mirror twins, and the offset and matrix of its PCA.
    rounded_layers_ : list of int
        The layers that are wide enough to take their products in 7 bits.
    channels_ : {1, 3}
        Whether images are seen in grey or in colour.

    See Also
    --------
    PatchCovariance : The same layers, pooled into covariances.

    References
    ----------
    A. Coates, H. Lee and A. Y. Ng, "An analysis of single-layer networks in unsupervised feature
    learning", AISTATS, 2011.

    Examples
    --------
    >>> images = np.random.default_rng(0).integers(256, size=(2, 32, 32), dtype=np.uint8)
    >>> PatchFeatures(atoms=[8], grids=[2], channels=[4]).fit_transform(images).shape
    (2, 16)
    """

    precision = np.float16

    patch_sizes: PerLayer = (5,)
    atoms: PerLayer = (512,)
    grids: PerLayer = (4,)
    channels: PerLayer = (256,)
    normalise: bool = False
    random_state: Seed = 0

    def check_settings(self) -> None:
        super().check_settings()
        if len({*map(len, (self.patch_sizes, self.atoms, self.grids, self.channels))}) > 1:
            raise InputError("patch_sizes, atoms, grids and channels need one entry a layer each.")
        if any(count % 2 for count in (*self.atoms, *self.channels, self.grids[-1])):
            raise InputError("atoms, channels and the last of grids must be even numbers.")
        if any(kept > 2 * atoms for kept, atoms in zip(self.channels, self.atoms, strict=True)):
            raise InputError("channels can be at most twice atoms, layer by layer.")

    def _fit(self, images: Images) -> None:
        super()._fit(images)
        self._require_side(self.patch_sizes[0], "patch_sizes")
        rng = np.random.default_rng(self.random_state)
        sample = sample_images(images, max(64, SAMPLE_PIXELS // int(np.prod(self.shape_))), rng)
        self.channels_: Literal[1, 3] = 3 if any(image.ndim == 3 for image in sample) else 1
        self.filters_: list[Array] = []
        self.means_: list[Array] = []
        self.projections_: list[Array] = []
        self.rounded_layers_ = [
            layer
            for layer, (size, atoms) in enumerate(zip(self.patch_sizes, self.atoms, strict=True))
            if layer and min(size**2 * self.channels[layer - 1], atoms) >= LEAST_ROUNDED
        ]
        maps = self._stack(sample, self.channels_).astype(np.float32)
        for layer in range(len(self.atoms)):
            if layer:
                maps = _in_parallel(partial(self._layer, layer - 1), maps)
            self.filters_.append(self._learn_filters(layer, maps, rng))
            vars(self).pop("_twins", None)  # cached before this layer had filters
            some = maps[: max(64, SAMPLE_CELLS // self.grids[layer] ** 2)]
            pooled = _in_parallel(partial(self._pool, layer), some)
            mean, projection = _learn_projection(pooled, self.channels[layer])
            self.means_.append(mean)
            self.projections_.append(projection)

    def _learn_filters(self, layer: int, maps: Array, rng: np.random.Generator) -> Array:
        """Return shape (patch values, atoms / 2): the atoms, with the whitening folded in."""
        size, atoms = self.patch_sizes[layer], self.atoms[layer]
        windows = sliding_window_view(self._pad(layer, maps), (size, size), axis=(1, 2))
        count = min(PATCHES_PER_ATOM * atoms, MOST_PATCHES)
        places = rng.integers(windows.shape[:3], size=(count, 3))
        chosen = np.ascontiguousarray(windows[*places.T].transpose(0, 2, 3, 1))
        patches = self._patches(layer).rows(chosen)
        variances, axes = principal_axes(patches, np.zeros_like(patches[0]))
        whitening = (axes.T / np.sqrt(variances + WHITENING_FLOOR[layer > 0])).astype(np.float32)
        filters = whitening @ spherical_kmeans(patches @ whitening, atoms // 2, rng).T
        return filters / ((patches[:4096] @ filters).std() or 1)

    def _extract(self, images: list[Array]) -> Array:
        return self._cells(images).reshape(len(images), -1)

    def _cells(self, images: list[Array]) -> Array:
        """Return the output in shape (images, cells down, cells across, values)."""
        maps = self._stack(images, self.channels_).astype(np.float32)
        for layer in range(len(self.atoms)):
            maps = self._layer(layer, maps)
        cells = self._summarise(maps)
        return unit_rows(cells) if self.normalise else cells

    def _summarise(self, maps: Array) -> Array:
        return maps

    def _output_signs(self) -> Array:
        """What mirroring an image does to each value of an output cell."""
        return self._signs(-1)

    @property
    def passes(self) -> int:
        """How many times the layers run for one image. A lone mirror image needs no pass."""
        return super().passes // (2 if self._mirrors_once else 1)

    @property
    def _only_mirrors(self) -> bool:
        return self.mirror and not self.views

    @property
    def _averages_mirrored_view(self) -> bool:
        return list(self.views) == ["mirrored"] and self.average_views

    @property
    def _mirrors_once(self) -> bool:
        """Whether `_halves` stands in for a pass over the mirror image, and halves the width."""
        return self._only_mirrors or self._averages_mirrored_view

    def _width(self) -> int:
        return self._output_cells() * len(self._output_signs()) // (2 if self._mirrors_once else 1)

    def _output_cells(self) -> int:
        return self.grids[-1] ** 2

    def _operations(self, image: Array) -> int:
        height, width = self._seen_shape(image)
        depth: int = 3 if image.ndim == 3 else 1
        if self.__sklearn_is_fitted__():
            depth = self.channels_
        total = 0
        for layer, size in enumerate(self.patch_sizes):
            atoms, grid, channels = self.atoms[layer], self.grids[layer], self.channels[layer]
            lost = size - 1 - 2 * self._margin(layer)
            places = max(0, height - lost) * max(0, width - lost)
            # An atom and its twin share one product.
            comparing = places * size**2 * depth * atoms // 2
            pooling = places * atoms * POOLING_OPERATIONS
            projecting = grid**2 * atoms * channels
            total += comparing + pooling + projecting
            height, width, depth = grid, grid, channels
        return total

    def _describe(self, images: list[Array]) -> Array:
        if not self._only_mirrors:
            return super()._describe(images)
        left, right = self._halves(images)
        return interleave(left + right, left - right)

    def _extract_views(self, images: list[Array]) -> Array:
        if not self._averages_mirrored_view:
            return super()._extract_views(images)
        # The average's right half would only repeat its left half.
        left, right = self._halves(images)
        return (left + right) / 2

    def _halves(self, images: list[Array]) -> tuple[Array, Array]:
        """The left half's features, of each image and of its mirror image.

        The latter are the right half's, reordered, so they cost nothing.
        """
        left, right = np.split(self._cells(images), 2, axis=2)
        right = right[:, :, ::-1] * self._output_signs()
        return left.reshape(len(images), -1), right.reshape(len(images), -1)

    def _layer(self, layer: int, maps: Array) -> Array:
        grid, channels = self.grids[layer], self.channels[layer]
        result = np.empty((len(maps), grid, grid, channels), np.float32)
        for rows in chunks(len(maps), CELLS_PER_PRODUCT // grid**2):
            # The symmetric and the antisymmetric half of a cell each have a PCA of their own.
            pooled = self._pool(layer, maps[rows]).reshape(-1, 2, self.atoms[layer])
            cells = result[rows].reshape(-1, 2, channels // 2)
            for parity in range(2):
                np.matmul(pooled[:, parity], self.projections_[layer][parity], out=cells[:, parity])
        result -= self.means_[layer]
        return result

    def _pool(self, layer: int, maps: Array) -> Array:
        return self._twins[layer].pool(self._pad(layer, maps), self.grids[layer])

    def _patches(self, layer: int) -> Patches:
        signs = self._signs(layer - 1) if layer else np.ones(self.channels_, np.float32)
        return Patches(self.patch_sizes[layer], signs, layer == 0, CONTRAST_FLOOR[layer > 0])

    @cached_property
    def _twins(self) -> list[TwinFilters]:
        """The filters learned so far, laid out for multiplying."""
        return [
            TwinFilters(self._patches(layer), filters, layer in self.rounded_layers_)
            for layer, filters in enumerate(self.filters_)
        ]

    def _pad(self, layer: int, maps: Array) -> Array:
        """Surround the maps with zeros, which are their mean."""
        margin = self._margin(layer)
        return (
            np.pad(maps, [(0, 0), (margin, margin), (margin, margin), (0, 0)]) if margin else maps
        )

    def _margin(self, layer: int) -> int:
        """Later layers' maps are small, so their borders count."""
        return (self.patch_sizes[layer] - 1) // 2 if layer else 0

    def _signs(self, layer: int) -> Array:
        """What mirroring an image does to each of a layer's channels."""
        return np.repeat(np.array([1, -1], np.float32), self.channels[layer] // 2)


def _in_parallel(function: Callable[[Array], Array], maps: Array) -> Array:
    return np.concatenate(parallel_map(lambda rows: function(maps[rows]), chunks(len(maps), 32)))


def _learn_projection(pooled: Array, channels: int) -> tuple[Array, Array]:
    """PCA of each parity on its own, so that mirroring only changes the signs of channels."""
    cells = pooled.reshape(-1, 2, pooled.shape[-1])
    # Antisymmetric channels average to zero over an image and its mirror image.
    means = np.stack([cells[:, 0].mean(axis=0), np.zeros_like(cells[0, 1])])
    variances = np.zeros((2, channels // 2))
    projection = np.zeros((2, cells.shape[2], channels // 2), np.float32)
    for parity in range(2):
        found, axes = leading_axes(cells[:, parity], means[parity], channels // 2)
        variances[parity, : len(found)], projection[parity, :, : len(found)] = found, axes.T
    scales = whitening_scales(variances, CHANNEL_WHITENING)
    scales /= np.sqrt(np.mean(variances * scales**2)) or 1
    projection *= scales[:, None]
    return np.einsum("pa,pac->pc", means, projection).ravel(), projection
