"""Rows rounded to 7 bits for the integer product, except in columns where rounding would hurt."""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from classicvision.core.estimator import Array
from classicvision.numerics.linalg import squared_norms
from classicvision.numerics.products import LARGEST, ZERO, integer_product, transposed

# Narrower rows gain little speed, and have too few columns for their errors to cancel.
LEAST_ROUNDED_COLUMNS = 128
# The shares of the columns, those with the largest values, that are tried as floats in turn.
FLOAT_SHARES = (0, 1 / 64, 1 / 16, 1 / 4)
TOLERATED_NOISE = 0.01


class RoundedRows(NamedTuple):
    """Row i is (codes[i] − ZERO) × steps[i] beside floats[i], and has squared length norms[i]."""

    codes: Array
    steps: Array
    floats: Array
    norms: Array

    @classmethod
    def empty(cls, rows: int, is_float: Array) -> RoundedRows:
        floats = np.empty((rows, np.count_nonzero(is_float)), np.float32)
        codes = np.empty((rows, np.count_nonzero(~is_float)), np.uint8)
        return cls(codes, np.empty(rows, np.float32), floats, np.empty(rows))

    def fill(self, rows: slice, values: Array, is_float: Array) -> None:
        """Store `values` in these rows, each scaled by its largest value."""
        floats = self.floats[rows] = values.compress(is_float, axis=1)
        rest = values.compress(~is_float, axis=1) if floats.size else values
        levels, steps = round_to_levels(rest, LARGEST)
        self.codes[rows], self.steps[rows] = levels + ZERO, steps
        self.norms[rows] = _exact_norms(levels) * steps.astype(float) ** 2 + _exact_norms(floats)

    def take(self, rows: slice | Array) -> RoundedRows:
        return RoundedRows(*(array[rows] for array in self))

    def products(self, other: RoundedRows, dtype: DTypeLike) -> Array:
        """Return the dot product of each row with each of `other`'s."""
        if not self.codes.size:
            return np.matmul(self.floats, other.floats.T, dtype=dtype)
        products = integer_product(self.codes, transposed(other.codes)).astype(dtype)
        products *= self.steps[:, None]
        products *= other.steps
        if self.floats.size:
            products += np.matmul(self.floats, other.floats.T, dtype=dtype)
        return products


def round_to_levels(rows: Array, largest: int) -> tuple[Array, Array]:
    """Return whole numbers from −largest to largest, and the step that scales each row back."""
    peaks = np.abs(rows).max(axis=1, initial=0)
    steps = np.maximum(peaks / largest, np.finfo(np.float32).tiny).astype(np.float32)
    return np.rint(rows / steps[:, None]), steps


def choose_float_columns(sample: Array, least_variance: float) -> Array:
    """Mark the columns that must stay floats, judging by a sample of centred rows.

    Rounding adds its noise to every eigenvalue of the rows' Gram matrix, so the noise must be far
    below the median eigenvalue. That fails if a few columns or directions dominate, as with mixed
    units or heavy tails. A column that the noise would drown also stays a float, unless its
    variance is below `least_variance`, where the caller could make no use of it.
    """
    width = sample.shape[1]
    if width < LEAST_ROUNDED_COLUMNS or len(sample) < 2:
        return np.ones(width, bool)
    tolerated = TOLERATED_NOISE * np.median(np.linalg.eigvalsh(sample @ sample.T))
    # Rows that ranked the columns would understate the noise, so other rows measure it.
    ranking, measuring = np.array_split(np.abs(sample), 2)
    largest_first = np.argsort(-ranking.max(axis=0), kind="stable")
    variances = squared_norms(sample.T) / len(sample)
    is_float = np.zeros(width, bool)
    for share in FLOAT_SHARES:
        is_float[largest_first[: int(share * width)]] = True
        steps = measuring.compress(~is_float, axis=1).max(axis=1) / LARGEST
        noise = np.mean(steps**2) / 12
        if noise * np.count_nonzero(~is_float) <= tolerated:
            return is_float | ((variances > least_variance) & (variances < noise))
    return np.ones(width, bool)


def _exact_norms(rows: Array) -> Array:
    return np.einsum("ij,ij->i", rows, rows, dtype=np.float64)
