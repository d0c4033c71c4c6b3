"""Solves the dual of one two-class SVM, computing as few kernel rows as it can.

Only variables whose rows are cached are optimised. The others join in batches, in a random order,
if they violate the solution so far. Taking the worst violators first would compute twice as many
rows: they are mostly noise, and their solution makes easy examples look like violators.
"""

from typing import NamedTuple

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.jit import vectorised
from classicvision.models.svm.optimiser import Optimiser
from classicvision.models.svm.row_cache import RowCache
from classicvision.models.svm.smo import WORKING_SET, Dual

SMALLEST_CACHE = 3 * WORKING_SET
# The tolerance starts here, and falls by this factor whenever few violators are left to join.
FIRST_TOLERANCE, TIGHTENING = 1.5, 0.4
# A batch has at least this many rows, which BLAS needs, and grows with the cache by this share.
LEAST_BATCH, GROWTH = 256, 0.3
# Between batches, the optimiser may make this many passes over a row for each row of a batch.
PATIENCE = 4
# A variable at a bound counts as settled if its slope pushes outwards by more than this.
FIRM_PULL = 0.5


class Solution(NamedTuple):
    beta: Array
    bias: float
    steps: int
    converged: bool


def solve(
    cache: RowCache,
    diagonal: Array,
    signs: Array,
    costs: Array,
    tol: float,
    max_steps: int,
    shrinking: bool,
) -> Solution:
    bounds = signs * costs
    lower, upper = np.minimum(bounds, 0), np.maximum(bounds, 0)
    dual = Dual(np.zeros(len(signs)), signs.copy(), lower, upper, diagonal)
    optimiser = Optimiser(dual, cache, max_steps, shrinking)
    if len(signs) <= SMALLEST_CACHE:
        cache.fetch_all()
        converged = optimiser.improve(tol) < tol
    else:
        converged = _solve_in_batches(optimiser, tol)
    return Solution(dual.beta, _bias(dual), optimiser.steps, converged)


def _solve_in_batches(optimiser: Optimiser, tol: float) -> bool:
    dual, cache = optimiser.dual, optimiser.cache
    order, place = np.random.default_rng(0).permutation(len(dual.beta)), 0
    tolerance = max(tol, FIRST_TOLERANCE)
    while optimiser.steps < optimiser.max_steps:
        size = min(max(LEAST_BATCH, int(GROWTH * cache.used)), len(cache.rows) // 2)
        gap = optimiser.improve(tolerance, PATIENCE * size)
        slack, batch = max(gap, tolerance) / 2, np.empty(size, np.int64)
        count, place = _find_newcomers(
            dual, cache.slot_of, order, place, optimiser.middle, slack, batch
        )
        if count:
            cache.fetch(np.sort(batch[:count]), optimiser.worst(), optimiser.settled(FIRM_PULL))
        if gap < tol and tolerance == tol and count == 0:
            return True
        if gap < tolerance and count < size:
            tolerance = max(tol, TIGHTENING * tolerance)
    return False


@vectorised
def _find_newcomers(
    dual: Dual, slot_of: Array, order: Array, start: int, middle: float, slack: float, found: Array
) -> tuple[int, int]:
    """Go round `order` from `start`, and fill `found` with violators whose rows are not cached.

    Slopes within `slack` of `middle` are tolerated. Returns the count, and where to start next.
    """
    count, place = 0, start
    for _ in range(len(order)):
        i = order[place]
        place = place + 1 if place + 1 < len(order) else 0
        rises = (dual.slopes[i] > middle + slack) & (dual.beta[i] < dual.upper[i])
        falls = (dual.slopes[i] < middle - slack) & (dual.beta[i] > dual.lower[i])
        if (rises | falls) & (slot_of[i] < 0):
            found[count] = i
            count += 1
            if count == len(found):
                break
    return count, place


def _bias(dual: Dual) -> float:
    can_rise, can_fall = dual.beta < dual.upper, dual.beta > dual.lower
    free = can_rise & can_fall
    if free.any():
        return float(dual.slopes[free].mean())
    return float(dual.slopes[can_rise].max() + dual.slopes[can_fall].min()) / 2
