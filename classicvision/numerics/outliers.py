"""Keeps a few huge rows from erasing, by rounding, the differences between all the others."""

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.core.memory import require_memory
from classicvision.numerics.linalg import NOISE_FLOOR, squared_distances, squared_norms

SAMPLED_ROWS = 128
# Beyond these values of `remoteness`, sums of squares lose the ordinary rows.
FLOAT32_LIMIT, FLOAT64_LIMIT = 1e2, 1e6


def trimmed_means(X: Array) -> Array:
    """Each column's mean over the middle half of a sample of its values."""
    sample = np.sort(X[:: -(-len(X) // SAMPLED_ROWS)], axis=0)
    cut = (len(sample) + 1) // 4
    return sample[cut : len(sample) - cut].mean(axis=0, dtype=np.float64).astype(X.dtype)


def remoteness(X: Array) -> Array:
    """Each row's distance from the centre, as a multiple of the distances' 95th percentile."""
    centre = trimmed_means(X)
    distances = np.sqrt(squared_distances(X, centre), dtype=np.float64)
    ordinary = np.quantile(distances, 0.95, method="lower")
    if ordinary <= NOISE_FLOOR * np.sqrt(squared_norms(centre)):
        return np.zeros(len(X))  # the ordinary rows have no differences to lose
    return distances / ordinary


def check_remoteness(X: Array, limit: float) -> float:
    """Return the largest `remoteness`, or raise `InputError` if that is above `limit`."""
    ratios = remoteness(X)
    if ratios.max() > limit:
        raise InputError(
            f"Row {ratios.argmax()} of X is {ratios.max():.0e} times as far from the centre as "
            "ordinary rows are, so rounding would hide them. Remove it, or correct its values."
        )
    return ratios.max()


def with_enough_precision(X: Array) -> Array:
    """X, in a type that is precise enough for its covariance."""
    if check_remoteness(X, FLOAT64_LIMIT) <= FLOAT32_LIMIT:
        return X
    require_memory(X.nbytes + 8 * X.size, "Working in double precision")
    return X.astype(np.float64, copy=False)
