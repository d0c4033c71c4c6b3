"""A weighted sum of kernels, one for each block of columns, optionally blind to mirroring."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import iadd

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_map
from classicvision.numerics.kernels import Kernel
from classicvision.numerics.linalg import block_slices, squared_norms

TILE_COLUMNS = 1024


@dataclass(frozen=True)
class KernelSum:
    """With `mirror`, each block holds its symmetric columns and then its antisymmetric ones."""

    kernel: Kernel
    widths: Sequence[int]
    weights: Sequence[float]
    mirror: bool

    def __call__(self, A: Array, B: Array) -> Array:
        out = np.empty((len(A), len(B)), np.float32)

        def fill(columns: slice) -> None:
            out[:, columns] = self._tile(A, B[columns])

        parallel_map(fill, chunks(len(B), TILE_COLUMNS))
        return out

    def times(self, A: Array, B: Array, coefficients: Array) -> Array:
        """Return K(A, B) @ coefficients without holding the matrix."""

        def product(rows: slice) -> Array:
            total = np.zeros((len(A[rows]), coefficients.shape[1]), np.float32)
            for tile in chunks(len(B), TILE_COLUMNS):
                total += self._tile(A[rows], B[tile]) @ coefficients[tile]
            return total

        return np.vstack(parallel_map(product, chunks(len(A), TILE_COLUMNS // 2), "kernel"))

    def _tile(self, A: Array, B: Array) -> Array:
        return reduce(iadd, self._terms(A, B))

    def _terms(self, A: Array, B: Array) -> Iterator[Array]:
        for block, weight in zip(block_slices(self.widths), self.weights, strict=True):
            a, b = A[:, block], B[:, block]
            norms = squared_norms(a), squared_norms(b)
            views = self._products(a, b)
            for values in views:
                self.kernel.from_products(values, *norms)
                if (share := weight / len(views)) != 1:
                    values *= share
                yield values

    def _products(self, a: Array, b: Array) -> list[Array]:
        if not self.mirror:
            return [a @ b.T]
        # a·b and a·mirror(b) are the sum and difference of two half-size products.
        half = a.shape[1] // 2
        symmetric, antisymmetric = a[:, :half] @ b[:, :half].T, a[:, half:] @ b[:, half:].T
        return [symmetric + antisymmetric, np.subtract(symmetric, antisymmetric, out=symmetric)]
