"""Lloyd's k-means. scikit-learn's sums in thread order, so its result varies from run to run."""

from collections.abc import Callable, Iterable
from functools import partial, reduce

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.core.jit import compiled
from classicvision.core.parallel import chunks, parallel_map
from classicvision.numerics.linalg import squared_norms, sum_by_group, unit_rows

# Each round uses every n-th point. Early rounds move the centres far, so a subsample is enough.
STRIDES = (8,) * 8 + (4,) * 6 + (2,) * 3 + (1,) * 3
LEAST_POINTS_A_CLUSTER, AMPLE_POINTS_A_CLUSTER = 12, 500
TILE_POINTS = 512
# The same on every machine, so that the sums are added in the same order.
TASKS = 16
SPHERICAL_ROUNDS, SPHERICAL_TASK_POINTS = 8, 4096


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
    """An evenly spaced subsample, if there are far more than `count` clusters need."""
    return points[:: max(1, len(points) // (AMPLE_POINTS_A_CLUSTER * count))]


def kmeans(points: Array, count: int, rng: np.random.Generator) -> Array:
    """Return shape (count, features). A cluster that empties restarts at a random point."""
    if count > len(points):
        raise InputError(
            f"Cannot make {count} clusters from {len(points)} descriptors. "
            "Ask for fewer, or use larger images or denser descriptors."
        )
    points = enough_points(points, count)
    start = points[rng.choice(len(points), count, replace=False)]

    def assign(some: Array, centres: Array) -> tuple[Array, None]:
        return nearest_centres(some, centres), None

    def update(_: Array, sums: Array, sizes: Array) -> Array:
        centres = (sums / np.maximum(sizes, 1)[:, None]).astype(points.dtype)
        centres[sizes == 0] = points[rng.integers(len(points), size=np.sum(sizes == 0))]
        return centres

    rounds = []
    for stride in STRIDES:
        used = points[:: min(stride, max(1, len(points) // (LEAST_POINTS_A_CLUSTER * count)))]
        tasks = chunks(len(used), max(2 * TILE_POINTS, -(-len(used) // TASKS)))
        rounds.append([used[rows] for rows in tasks])
    return _lloyd(start, rounds, assign, update)


def spherical_kmeans(points: Array, count: int, rng: np.random.Generator) -> Array:
    """Return `count` unit vectors. A point and its negative count as the same direction."""
    start = unit_rows(points[rng.choice(len(points), count, replace=False)])

    def assign(some: Array, centres: Array) -> tuple[Array, Array]:
        similarity = some @ centres.T
        nearest = np.abs(similarity).argmax(axis=1)
        return nearest, similarity[np.arange(len(some)), nearest]

    def update(centres: Array, sums: Array, _: Array) -> Array:
        # Adding the old centre keeps one that no point chose.
        return unit_rows(centres + sums)

    tasks = [points[rows] for rows in chunks(len(points), SPHERICAL_TASK_POINTS)]
    return _lloyd(start, [tasks] * SPHERICAL_ROUNDS, assign, update)


def _lloyd(
    centres: Array,
    rounds: Iterable[list[Array]],
    assign: Callable[[Array, Array], tuple[Array, Array | None]],
    update: Callable[[Array, Array, Array], Array],
) -> Array:
    """Run each round, which is a list of arrays of points, one for each parallel task.

    `assign(points, centres)` gives each point's cluster and, optionally, its weight.
    `update(centres, sums, sizes)` gives new centres from the clusters' weighted sums and sizes.
    """

    def totals(centres: Array, points: Array) -> tuple[Array, Array]:
        nearest, weights = assign(points, centres)
        sums = sum_by_group(points, nearest, len(centres), weights)
        return sums, np.bincount(nearest, minlength=len(centres))

    for tasks in rounds:
        parts = parallel_map(partial(totals, centres), tasks)
        sums, sizes = (reduce(np.add, part) for part in zip(*parts, strict=True))
        centres = update(centres, sums, sizes)
    return centres
