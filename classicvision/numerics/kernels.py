"""Kernel functions between the rows of two matrices."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_map
from classicvision.numerics.linalg import exp_in_place, squared_norms, total_variance

KernelName = Literal["linear", "poly", "rbf", "sigmoid", "chi2", "intersection"]
HISTOGRAM_KERNELS = ("chi2", "intersection")
# Element-wise passes run over pieces of this many values, which stay in the core's cache.
TILE_VALUES = 2**16


@dataclass(frozen=True)
class Kernel:
    """As in scikit-learn; `chi2` is exp(−γ Σ (x−y)²/(x+y)) and `intersection` is Σ min(x, y)."""

    name: KernelName
    gamma: float = 1.0
    degree: int = 3
    coef0: float = 0.0

    def __call__(
        self, A: Array, B: Array, norms_b: Array | None = None, out: Array | None = None
    ) -> Array:
        """Return shape (len(A), len(B)). Pass B's squared norms to save computing them again."""
        if out is None:
            out = np.empty((len(A), len(B)), B.dtype)
        if self.name in HISTOGRAM_KERNELS:
            return self._between_histograms(A, B, out)
        np.matmul(A, B.T, out=out)
        norms_b = squared_norms(B) if norms_b is None else norms_b
        self.from_products(out, squared_norms(A), norms_b)
        return out

    def matrix(self, A: Array, B: Array) -> Array:
        """The same as calling the kernel, on every core."""
        out, norms = np.empty((len(A), len(B)), B.dtype), squared_norms(B)

        def fill(rows: slice) -> None:
            if A is B:
                self(A[rows], B[: rows.stop], norms[: rows.stop], out[rows, : rows.stop])
                out[: rows.start, rows] = out[rows, : rows.start].T
            else:
                self(A[rows], B, norms, out[rows])

        # A triangle's longest rows go first, so that the threads finish together.
        parallel_map(fill, chunks(len(A), 256)[::-1], "kernel")
        return out

    def as_rows(self, A: Array) -> Array:
        """Prepare the first argument of `between`."""
        if self.name != "rbf":
            return A
        return np.column_stack([2 * self.gamma * A, -self.gamma * squared_norms(A), _ones(A)])

    def as_columns(self, B: Array) -> Array:
        """Prepare the second argument of `between`, with a column for each row of B."""
        if self.name != "rbf":
            return B.T
        return np.column_stack([B, _ones(B), -self.gamma * squared_norms(B)]).T

    def between(self, rows: Array, columns: Array) -> Array:
        """The same as calling the kernel, but faster where one side is used many times.

        For "rbf", the norms are two more terms of the matrix product, which saves three passes.
        """
        if self.name in HISTOGRAM_KERNELS:
            return self(rows, columns.T)
        values = rows @ columns
        if self.name == "rbf":
            exp_in_place(values)
        else:
            self._from_products_alone(values)
        return values

    def diagonal(self, A: Array) -> Array:
        if self.name in ("rbf", "chi2"):
            return np.ones(len(A), A.dtype)
        if self.name == "intersection":
            return A.sum(axis=1)
        norms = squared_norms(A)
        self.from_products(norms[:, None], norms, norms)
        return norms

    def from_products(self, products: Array, norms_a: Array, norms_b: Array) -> None:
        """Turn a matrix of dot products into kernel values, in place."""
        if self.name == "linear":
            return
        offsets_a, offsets_b = self.gamma * norms_a[:, None], self.gamma * norms_b
        for rows in chunks(len(products), TILE_VALUES // max(1, products.shape[1])):
            tile = products[rows]
            if self.name == "rbf":
                tile *= 2 * self.gamma
                tile -= offsets_b
                tile -= offsets_a[rows]
                exp_in_place(tile)
            else:
                self._from_products_alone(tile)

    def _from_products_alone(self, products: Array) -> None:
        if self.name == "sigmoid":
            np.tanh(self.gamma * products + self.coef0, out=products)
        elif self.name == "poly":
            base = self.gamma * products + self.coef0
            products[:] = 1
            for _ in range(self.degree):
                products *= base

    def _between_histograms(self, A: Array, B: Array, out: Array) -> Array:
        from classicvision.numerics.histogram_kernels import sum_over_bins

        sum_over_bins(np.ascontiguousarray(A), np.ascontiguousarray(B), self.name == "chi2", out)
        if self.name == "chi2":
            out *= -self.gamma
            exp_in_place(out)
        return out


def _ones(A: Array) -> Array:
    return np.ones(len(A), A.dtype)


def scaled_gamma(name: KernelName, X: Array) -> float:
    """scikit-learn's `gamma="scale"`; for `chi2`, one over the mean distance between rows."""
    if name == "chi2":
        a, b = X[np.random.default_rng(0).integers(len(X), size=(2, 512))]
        return 1 / (float(np.sum((a - b) ** 2 / (a + b + 1e-30))) / len(a) or 1.0)
    return 1 / total_variance(X, X.mean(dtype=np.float64).astype(X.dtype))


def check_domain(name: str, X: Array) -> None:
    if name in HISTOGRAM_KERNELS and X.min() < 0:
        raise InputError(
            f"Negative values in data passed to the {name} kernel, which compares histograms. "
            "Use bag-of-words, LBP or colour histogram features without mirror, or another kernel."
        )
