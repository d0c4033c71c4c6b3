"""Lloyd's k-means. scikit-learn's sums in thread order, so its result varies from run to run."""

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.core.jit import compiled
from classicvision.core.parallel import chunks, parallel_map
from classicvision.numerics.linalg import squared_norms, sum_by_group

# Early rounds move the centres far, and a part of the points shows the way as well as all do.
STRIDES = (8,) * 8 + (4,) * 6 + (2,) * 3 + (1,) * 3
LEAST_POINTS_A_CLUSTER, AMPLE_POINTS_A_CLUSTER = 12, 500
TILE_POINTS = 512
# The same on every machine, so that the sums are added in the same order.
TASKS = 16


def nearest_centres(points: Array, centres: Array) -> Array:
    nearest, half_norms = np.zeros(len(points), np.int32), squared_norms(centres) / 2
    for rows in chunks(len(points), TILE_POINTS):
        closest_rows(centres @ points[rows].T, half_norms, nearest[rows])
    return nearest


@compiled
def closest_rows(products: Array, half_norms: Array, nearest: Array) -> None:
    """`argmax(products − half_norms, axis=0)` in one pass, which vectorises across the points."""
    best = np.full(len(nearest), -np.inf, products.dtype)
    for centre in range(len(products)):
        row, offset = products[centre], half_norms[centre]
        for k in range(len(row)):
            closeness = row[k] - offset
            if closeness > best[k]:
                best[k], nearest[k] = closeness, centre


def enough_points(points: Array, count: int) -> Array:
    """An even part of the points, if there are far more than `count` clusters need."""
    return points[:: max(1, len(points) // (AMPLE_POINTS_A_CLUSTER * count))]


def kmeans(points: Array, count: int, rng: np.random.Generator) -> Array:
    """Return shape (count, features). A cluster that empties restarts at a random point."""
    if count > len(points):
        raise InputError(
            f"Cannot make {count} clusters from {len(points)} descriptors. "
            "Ask for fewer, or use larger images or denser descriptors."
        )
    points = enough_points(points, count)
    centres = points[rng.choice(len(points), count, replace=False)]

    def totals(some: Array) -> tuple[Array, Array]:
        nearest = nearest_centres(some, centres)
        return sum_by_group(some, nearest, count), np.bincount(nearest, minlength=count)

    for stride in STRIDES:
        used = points[:: min(stride, max(1, len(points) // (LEAST_POINTS_A_CLUSTER * count)))]
        tasks = chunks(len(used), max(2 * TILE_POINTS, -(-len(used) // TASKS)))
        parts = parallel_map(totals, [used[rows] for rows in tasks])
        sums, sizes = (sum(part) for part in zip(*parts, strict=True))
        centres = (sums / np.maximum(sizes, 1)[:, None]).astype(points.dtype)
        centres[sizes == 0] = points[rng.integers(len(points), size=np.sum(sizes == 0))]
    return centres
