"""Whitened patch-dictionary features in one or more layers, with no filter learned from labels.

One layer follows Coates, Lee and Ng (2011): normalise and whiten every patch, compare it with
k-means atoms, rectify, pool. Departures: the dictionary holds each atom's mirror image, pooling is
triangular, and PCA thins the channels so that the next layer can treat them as an image.
"""

from collections.abc import Sequence
from typing import Annotated, Literal

import numba
import numpy as np
from annotated_types import MinLen
from numpy.lib.stride_tricks import sliding_window_view

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, Seed, estimator
from classicvision.core.linalg import interleave, principal_axes, unit_rows, whitening_scales
from classicvision.core.parallel import chunks, parallel_map
from classicvision.features.base import FixedSizeExtractor
from classicvision.images import Images, sample_images

PerLayer = Annotated[Sequence[Count], MinLen(1)]

SAMPLE_PIXELS = 2**21
PATCHES_PER_ATOM = 100
KMEANS_ROUNDS = 8
PATCHES_PER_PRODUCT = 1024
# Each pair is for the first layer, whose input is pixels, and for those after it.
CONTRAST_FLOOR = (10.0, 0.1)
WHITENING_FLOOR = (0.1, 0.1)
THRESHOLD = (0.5, 0.5)
CHANNEL_WHITENING = (0.5, 0.5)
PAD = (0, 1)
POWER = (0.5, 0.5)
SQUARE = (False, False)


@estimator
class PatchFeatures(FixedSizeExtractor):
    """Each list has one entry a layer; the output has grids[-1]² × channels[-1] columns.

    A layer compares patches of `patch_sizes` with `atoms` filters, pools the responses to `grids`
    cells a side and keeps `channels` principal components of each cell.
    """

    patch_sizes: PerLayer = (5,)
    atoms: PerLayer = (512,)
    grids: PerLayer = (4,)
    channels: PerLayer = (256,)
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
        maps = self._stack(sample, self.channels_).astype(np.float32)
        for layer in range(len(self.atoms)):
            maps = self._fit_layer(layer, maps, rng)

    def _fit_layer(self, layer: int, maps: Array, rng: np.random.Generator) -> Array:
        kind, size, atoms = min(layer, 1), self.patch_sizes[layer], self.atoms[layer]
        windows = sliding_window_view(self._pad(layer, maps), (size, size), axis=(1, 2))
        where = tuple(
            rng.integers(extent, size=PATCHES_PER_ATOM * atoms) for extent in windows.shape[:3]
        )
        chosen = np.ascontiguousarray(windows[where].transpose(0, 2, 3, 1))
        patches = np.empty((len(chosen), chosen[0].size), np.float32)
        _normalised_patches(chosen, size, layer == 0, CONTRAST_FLOOR[kind], patches)
        signs = np.ones(maps.shape[3], np.float32) if layer == 0 else self._signs(layer - 1)
        self.filters_.append(
            _learn_filters(patches, size, signs, atoms, WHITENING_FLOOR[kind], rng)
        )

        # Some tens of thousands of cells settle the channels' covariance.
        maps = (
            maps
            if layer + 1 < len(self.atoms)
            else maps[: max(64, 20_000 // self.grids[layer] ** 2)]
        )
        some = maps[: max(64, 40_000 // self.grids[layer] ** 2)]
        pooled = np.concatenate(
            parallel_map(lambda rows: self._pool(layer, some[rows]), chunks(len(some), 32))
        )
        mean, projection = _learn_projection(
            pooled, self.channels[layer], CHANNEL_WHITENING[layer + 1 == len(self.atoms)]
        )
        self.means_.append(mean)
        self.projections_.append(projection)
        if layer + 1 == len(self.atoms):
            return maps
        return np.concatenate(
            parallel_map(lambda rows: self._layer(layer, maps[rows]), chunks(len(maps), 32))
        )

    def _describe(self, images: list[Array]) -> Array:
        maps = self._stack(images, self.channels_).astype(np.float32)
        for layer in range(len(self.atoms)):
            maps = self._layer(layer, maps)
        if not self.mirror:
            return maps.reshape(len(images), -1)
        # The mirrored image's features are these, reordered, so they cost nothing.
        half = self.grids[-1] // 2
        left, right = maps[:, :, :half], _mirrored(maps, self._signs(-1))[:, :, :half]
        return interleave(left + right, left - right).reshape(len(images), -1)

    def _layer(self, layer: int, maps: Array) -> Array:
        grid, channels = self.grids[layer], self.channels[layer]
        result = np.empty((len(maps), grid, grid, channels), np.float32)
        for rows in chunks(
            len(maps), max(PATCHES_PER_PRODUCT // maps[0, ..., 0].size, 256 // grid**2)
        ):
            pooled = self._pool(layer, maps[rows]).reshape(-1, 2, self.atoms[layer])
            cells = result[rows].reshape(-1, 2, channels // 2)
            for parity in range(2):
                np.matmul(pooled[:, parity], self.projections_[layer][parity], out=cells[:, parity])
        result -= self.means_[layer]
        return result

    def _pool(self, layer: int, maps: Array) -> Array:
        """Return shape (images, grid, grid, 2, atoms): symmetric then antisymmetric channels."""
        kind, size, grid = min(layer, 1), self.patch_sizes[layer], self.grids[layer]
        filters = self.filters_[layer]
        maps = self._pad(layer, maps)
        height, width = maps.shape[1] - size + 1, maps.shape[2] - size + 1
        pooled = np.empty((len(maps), grid, grid, 2, filters.shape[1]), np.float32)
        batch = max(1, PATCHES_PER_PRODUCT // (height * width))
        patches = np.empty((batch * height * width, len(filters)), np.float32)
        responses = np.empty((len(patches), filters.shape[1]), np.float32)
        down, across = _triangles(height, grid), _triangles(width, grid)
        for rows in chunks(len(maps), batch):
            used = (rows.stop - rows.start) * height * width
            _normalised_patches(maps[rows], size, layer == 0, CONTRAST_FLOOR[kind], patches)
            np.matmul(patches[:used], filters, out=responses[:used])
            _rectify_and_pool(
                responses, np.float32(THRESHOLD[kind]), down, across, pooled[rows], SQUARE[kind]
            )
        return pooled

    def _pad(self, layer: int, maps: Array) -> Array:
        margin = (self.patch_sizes[layer] - 1) // 2 * PAD[min(layer, 1)]
        if margin == 0:
            return maps
        return np.pad(
            maps,
            [(0, 0), (margin, margin), (margin, margin), (0, 0)],
            "constant" if layer else "reflect",
        )

    def _signs(self, layer: int) -> Array:
        """What mirroring an image does to each of a layer's channels."""
        return np.repeat(np.array([1, -1], np.float32), self.channels[layer] // 2)


def _mirrored(maps: Array, signs: Array) -> Array:
    return maps[:, :, ::-1] * signs


def _learn_filters(
    patches: Array, size: int, signs: Array, atoms: int, floor: float, rng: np.random.Generator
) -> Array:
    """Return shape (patch values, atoms): whitening folded into atoms, then their mirror images."""
    variances, axes = principal_axes(patches, np.zeros(patches.shape[1], np.float32))
    whitening = (axes.T / np.sqrt(variances + floor)).astype(np.float32)
    whitened = patches @ whitening
    filters = _spherical_kmeans(whitened, atoms // 2, rng) @ whitening.T
    twins = _mirrored(filters.reshape(len(filters), size, size, -1), signs)
    filters = np.concatenate([filters, twins.reshape(filters.shape)]).T
    return np.ascontiguousarray(filters / ((patches[:4096] @ filters).std() or 1))


def _spherical_kmeans(points: Array, count: int, rng: np.random.Generator) -> Array:
    """Cluster directions; a point and its negative are one, as both signs are rectified."""
    from scipy.sparse import csr_array

    centres = unit_rows(points[rng.choice(len(points), count, replace=False)])

    def weighted_sums(rows: slice) -> Array:
        similarity = points[rows] @ centres.T
        nearest, index = np.abs(similarity).argmax(axis=1), np.arange(len(similarity))
        weights = csr_array(
            (similarity[index, nearest], (nearest, index)), shape=similarity.T.shape
        )
        return weights @ points[rows]

    for _ in range(KMEANS_ROUNDS):
        centres = unit_rows(centres + sum(parallel_map(weighted_sums, chunks(len(points), 8192))))
    return centres


def _learn_projection(pooled: Array, channels: int, whitening: float) -> tuple[Array, Array]:
    """PCA of each parity on its own, so that mirroring only changes the signs of channels."""
    cells = pooled.reshape(-1, 2, pooled.shape[-1])
    # Antisymmetric channels average to zero over an image and its mirror image.
    means = np.stack([cells[:, 0].mean(axis=0), np.zeros_like(cells[0, 1])])
    variances = np.zeros((2, channels // 2))
    projection = np.zeros((2, cells.shape[2], channels // 2), np.float32)
    for parity in range(2):
        found, axes = (
            part[: channels // 2] for part in principal_axes(cells[:, parity], means[parity])
        )
        variances[parity, : len(found)], projection[parity, :, : len(found)] = found, axes.T
    scales = whitening_scales(variances, whitening)
    scales /= np.sqrt(np.mean(variances * scales**2)) or 1
    projection *= scales[:, None]
    return np.einsum("pa,pac->pc", means, projection).ravel(), projection


def _triangles(length: int, cells: int) -> Array:
    """Weights (length, cells) of overlapping triangular windows, each summing to one."""
    position = (np.arange(length)[:, None] + 0.5) * cells / length - 0.5
    weights = np.maximum(1 - np.abs(position - np.arange(cells)) / max(1, cells / length), 0)
    return (weights / weights.sum(axis=0)).astype(np.float32)


@numba.njit(nogil=True, cache=True, fastmath=True)
def _normalised_patches(maps: Array, size: int, centre: bool, floor: float, out: Array) -> None:
    """Write every patch of `maps` as a row of `out`, divided by its contrast."""
    count, height, width, channels = maps.shape
    lines, span = maps.reshape(count, height, -1), size * channels
    row = 0
    for image in range(count):
        for y in range(height - size + 1):
            for x in range(width - size + 1):
                patch = out[row]
                for dy in range(size):
                    source, target = lines[image, y + dy, x * channels :], patch[dy * span :]
                    for k in range(span):
                        target[k] = source[k]
                total = squares = np.float32(0)
                for k in range(len(patch)):
                    total += patch[k]
                    squares += patch[k] * patch[k]
                mean = np.float32(total / len(patch) if centre else 0)
                scale = np.float32(1 / np.sqrt(squares / len(patch) - mean * mean + floor))
                for k in range(len(patch)):
                    patch[k] = (patch[k] - mean) * scale
                row += 1


@numba.njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _rectify_and_pool(
    responses: Array, threshold: np.float32, down: Array, across: Array, out: Array, square: bool
) -> None:
    """Pool max(±response − threshold, 0), take roots, then add and subtract mirror twins."""
    grid, atoms, zero = out.shape[1], responses.shape[1], np.float32(0)
    line = np.empty((grid, 2, atoms), np.float32)
    cells = np.empty((grid, grid, 2, atoms), np.float32)
    row = 0
    for image in range(len(out)):
        cells[:] = 0
        for y in range(len(down)):
            line[:] = 0
            for x in range(len(across)):
                response = responses[row]
                row += 1
                for column in range(grid):
                    weight = across[x, column]
                    if weight > 0:
                        above, below = line[column, 0], line[column, 1]
                        if square:
                            for k in range(atoms):
                                above[k] += weight * max(response[k] - threshold, zero) ** 2
                                below[k] += weight * max(-response[k] - threshold, zero) ** 2
                        else:
                            for k in range(atoms):
                                above[k] += weight * max(response[k] - threshold, zero)
                                below[k] += weight * max(-response[k] - threshold, zero)
            for cell_row in range(grid):
                weight = down[y, cell_row]
                if weight > 0:
                    target, source = cells[cell_row].ravel(), line.ravel()
                    for k in range(len(source)):
                        target[k] += weight * source[k]
        half = atoms // 2
        sums = cells.reshape((grid * grid, 2, 2, half))
        result = out[image].reshape(sums.shape)
        for cell in range(len(sums)):
            for sign in range(2):
                own, twin = sums[cell, sign, 0], sums[cell, sign, 1]
                symmetric, antisymmetric = result[cell, 0, sign], result[cell, 1, sign]
                for k in range(half):
                    a, b = np.sqrt(own[k]), np.sqrt(twin[k])
                    symmetric[k] = a + b
                    antisymmetric[k] = a - b
