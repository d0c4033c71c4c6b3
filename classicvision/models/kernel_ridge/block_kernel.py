"""A weighted sum of kernels, one for each block of columns, optionally blind to mirroring."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product
from operator import iadd

import numpy as np
from numpy.typing import DTypeLike

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_map, parallel_stream
from classicvision.numerics.kernels import Kernel
from classicvision.numerics.rounding import RoundedRows

TILE_ROWS, TILE_COLUMNS = 1024, 512


@dataclass(frozen=True)
class Examples:
    """One part for each block; with `mirror`, its symmetric and then its antisymmetric columns."""

    parts: Sequence[RoundedRows]

    def __len__(self) -> int:
        return len(self.parts[0].norms)

    def __getitem__(self, rows: slice | Array) -> Examples:
        return Examples([part.take(rows) for part in self.parts])


@dataclass(frozen=True)
class BlockKernel:
    kernel: Kernel
    weights: Sequence[float]
    mirror: bool
    dtype: DTypeLike

    def tile(self, A: Examples, B: Examples) -> Array:
        """Return K(A, B), on one thread."""
        return reduce(iadd, self._terms(A, B))

    def matrix(self, A: Examples, B: Examples) -> Array:
        """Return K(A, B), on every core."""
        out = np.empty((len(A), len(B)), self.dtype)

        def fill(place: tuple[slice, slice]) -> None:
            out[place] = self.tile(A[place[0]], B[place[1]])

        parallel_map(fill, _tiles(len(A), len(B)))
        return out

    def times(self, A: Examples, B: Examples, coefficients: Array) -> Array:
        """Return K(A, B) @ coefficients without holding the matrix."""

        def share(place: tuple[slice, slice]) -> Array:
            return self.tile(B[place[0]], A[place[1]]).T @ coefficients[place[0]]

        total = np.zeros((len(A), coefficients.shape[1]), self.dtype)
        places = _tiles(len(B), len(A))
        for (_, rows), part in zip(places, parallel_stream(share, places, "kernel"), strict=True):
            total[rows] += part
        return total

    def diagonal(self, A: Examples) -> Array:
        squares = [A[rows] for rows in chunks(len(A), 64)]
        return np.concatenate(parallel_map(lambda B: self.tile(B, B).diagonal().copy(), squares))

    def _terms(self, A: Examples, B: Examples) -> Iterator[Array]:
        blocks = chunks(len(A.parts), 2 if self.mirror else 1)
        for block, weight in zip(blocks, self.weights, strict=True):
            left, right = A.parts[block], B.parts[block]
            views = [a.products(b, self.dtype) for a, b in zip(left, right, strict=True)]
            if self.mirror:
                # a·b and a·mirror(b) are the sum and difference of two half-size products.
                symmetric, antisymmetric = views
                views = [symmetric + antisymmetric, symmetric - antisymmetric]
            for values in views:
                self.kernel.from_products(values, self._norms(left), self._norms(right))
                share = weight / len(views)
                if share != 1:
                    values *= share
                yield values

    def _norms(self, parts: Sequence[RoundedRows]) -> Array:
        return np.sum([part.norms for part in parts], axis=0).astype(self.dtype)


def _tiles(rows: int, columns: int) -> list[tuple[slice, slice]]:
    return list(product(chunks(rows, TILE_ROWS), chunks(columns, TILE_COLUMNS)))
