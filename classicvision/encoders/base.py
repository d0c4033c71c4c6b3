"""What encoders share: a bounded sample of descriptors to learn from, and spatial pyramids."""

from collections.abc import Iterator, Sequence
from typing import Annotated, NamedTuple, Self

import numpy as np
from annotated_types import MinLen

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, Seed, estimator
from classicvision.core.operations import learned_values
from classicvision.core.parallel import chunks, parallel_map
from classicvision.descriptors.base import Descriptor
from classicvision.features.base import Extractor
from classicvision.images.arrays import Images
from classicvision.numerics.linalg import block_slices, column_means, principal_axes

SAMPLED_IMAGES = 4000
BATCH_DESCRIPTORS = 4096


class Batch(NamedTuple):
    """Several images' descriptors and positions, and how many each image has."""

    descriptors: Array
    positions: Array
    counts: list[int]


@estimator
class Encoder(Extractor):
    """Summarises an image's local descriptors. An image without any gets a row of zeros.

    A subclass writes `_learn` and `_encode`. It may also state its width in `_cell_width` and its
    work in `_encoding_operations`.

    Parameters
    ----------
    descriptor : Descriptor
        Finds and describes an image's local regions.
    pyramid : sequence of int, default=(1,)
        Grids, by their number of cells along each side. Each cell is summarised on its own, so
        (1, 2, 4) gives 1 + 4 + 16 summaries.
    samples : int, default=100000
        The most descriptors to learn from.
    random_state : int, default=0
        Seeds that sample, and the learning.
    mirror, centre, views, average_views, fit_views
        See `Extractor`.

    See Also
    --------
    classicvision.descriptors.base.Descriptor : The base class of the descriptors.

    References
    ----------
    S. Lazebnik, C. Schmid and J. Ponce, "Beyond bags of features: spatial pyramid matching for
    recognizing natural scene categories", CVPR, 2006.
    """

    descriptor: Descriptor
    pyramid: Annotated[Sequence[Count], MinLen(1)] = (1,)
    samples: Count = 100_000
    random_state: Seed = 0

    def check_settings(self) -> None:
        super().check_settings()
        self.descriptor.check_settings()

    def sample(self, images: Images) -> tuple[Array, Array]:
        """Descriptors and their positions, drawn evenly from the images."""
        chosen = np.random.default_rng(self.random_state).permutation(len(images))[:SAMPLED_IMAGES]
        quota = -(-self.samples // len(chosen))

        def draw(rows: slice) -> Array:
            rng, drawn = np.random.default_rng([self.random_state, rows.start]), []
            for index in chosen[rows].tolist():
                descriptors, positions = self.descriptor.describe(images[index])
                kept = rng.choice(len(descriptors), min(quota, len(descriptors)), replace=False)
                drawn.append(np.hstack([descriptors[kept], positions[kept]]))
            return np.vstack(drawn)

        rows = np.vstack(parallel_map(draw, chunks(len(chosen), 32), "sampling"))[: self.samples]
        if len(rows) == 0:
            raise InputError(
                "There are 0 descriptors: the images are flat, or smaller than a descriptor's "
                "window. Use smaller bin_sizes or larger images."
            )
        return np.ascontiguousarray(rows[:, :-2]), rows[:, -2:]

    def fit_sample(self, descriptors: Array, positions: Array) -> Self:
        """Fit on the result of `sample`, which several encoders can share."""
        self._learn(descriptors, positions, np.random.default_rng(self.random_state))
        blank = np.zeros((1, 1), np.uint8)
        self.n_features_out_ = self._describe([blank]).shape[1]
        return self

    def batches(self, images: list[Array]) -> Iterator[Batch]:
        """Describe the images, in batches that fill a matrix product but stay in the cache."""
        waiting, total = [], 0
        for number, image in enumerate(images, start=1):
            waiting.append(self.descriptor.describe(image))
            total += len(waiting[-1][0])
            if total >= BATCH_DESCRIPTORS or number == len(images):
                joined = map(np.vstack, zip(*waiting, strict=True)) if waiting[1:] else waiting[0]
                descriptors, positions = joined
                yield Batch(descriptors, positions, [len(some) for some, _ in waiting])
                waiting, total = [], 0

    def encode(self, batch: Batch) -> Array:
        """One row for each of the batch's images."""
        parts = block_slices(batch.counts)
        return np.stack([self._encode(batch.descriptors[p], batch.positions[p]) for p in parts])

    def _fit(self, images: Images) -> None:
        self.fit_sample(*self.sample(images))

    def _extract(self, images: list[Array]) -> Array:
        return np.vstack([self.encode(batch) for batch in self.batches(images)])

    def _width(self) -> int | None:
        width = self._cell_width()
        return None if width is None else width * self._cell_count()

    def _operations(self, image: Array) -> int:
        encoding = self._encoding_operations(self.descriptor.count(image))
        return self.descriptor.operations(image) + encoding

    def _cell_width(self) -> int | None:
        """The number of columns for one cell of the pyramid, if the settings decide it."""
        return None

    def _encoding_operations(self, count: int) -> int:
        """The multiply-adds for `count` descriptors. By default, each uses all learned numbers."""
        return count * learned_values(self)

    def _cell_count(self) -> int:
        return sum(grid**2 for grid in self.pyramid)

    def _cells(self, positions: Array) -> list[tuple[int, Array]]:
        """For each grid of the pyramid, its number of cells and each position's cell."""
        cells = []
        for grid in self.pyramid:
            x, y = np.minimum((positions * grid).astype(np.int32), grid - 1).T
            cells.append((grid * grid, y * grid + x))
        return cells

    def _by_cell(self, columns: Array, positions: Array) -> Iterator[Array]:
        """For each cell of the pyramid, those of the descriptors' `columns` that lie in it."""
        for cells, cell in self._cells(positions):
            for index in range(cells):
                yield columns if cells == 1 else columns[:, cell == index]

    def _learn(self, descriptors: Array, positions: Array, rng: np.random.Generator) -> None:
        """Learn from a sample of descriptors, and from their positions."""
        raise NotImplementedError

    def _encode(self, descriptors: Array, positions: Array) -> Array:
        """Return one image's row. There may be no descriptors."""
        raise NotImplementedError


def descriptor_axes(descriptors: Array, components: int) -> tuple[Array, Array, Array]:
    """The descriptors' mean, and the variances and axes of their leading principal components."""
    mean = column_means(descriptors)
    variances, axes = principal_axes(descriptors, mean)
    if components > len(axes):
        raise InputError(
            f"Cannot find {components} components in {len(descriptors)} descriptors of "
            f"length {descriptors.shape[1]}. Lower components to {len(axes)} or less."
        )
    return mean, variances[:components], axes[:components]
