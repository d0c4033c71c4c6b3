"""The dual of one two-class SVM, by working sets and sequential minimal optimisation.

The variables are β = yα, each between `lower` and `upper`, and `slopes` holds y − Kβ. A working
set is the worst violators plus as many of the previous set, without which the search zigzags.
Within it, pairs are chosen by second-order gain (Fan, Chen and Lin, 2005).
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.jit import compiled, vectorised
from classicvision.models.svm.row_cache import RowCache

# Each working set takes this many new variables that should rise, and as many that should fall.
NEW_A_SIDE = 32
WORKING_SET = 4 * NEW_A_SIDE  # a power of two
SMALLEST_CACHE = 4 * WORKING_SET
# A working set is solved until its own violation has fallen to this share.
INNER_REDUCTION = 0.5
# Stepping past a pair's optimum, as successive over-relaxation does, saves a third of the steps.
OVERSHOOT = 1.45
INNER_STEPS = 10 * WORKING_SET
# A variable at a bound counts as settled if its gradient pushes outwards by more than this.
FIRM_PULL = 0.5
HUGE = 1e300

FillRows = Callable[[Array, Array], None]


class Dual(NamedTuple):
    beta: Array
    slopes: Array
    lower: Array
    upper: Array
    diagonal: Array


class Solution(NamedTuple):
    beta: Array
    bias: float
    steps: int
    converged: bool


def solve(
    fill_rows: FillRows,
    cache: RowCache,
    diagonal: Array,
    signs: Array,
    costs: Array,
    tol: float,
    max_steps: int,
) -> Solution:
    """`fill_rows(variables, slots)` writes those variables' kernel rows to `cache.rows[slots]`."""
    size = len(signs)
    bounds = signs * costs
    dual = Dual(
        np.zeros(size), signs.copy(), np.minimum(bounds, 0), np.maximum(bounds, 0), diagonal
    )
    working, steps = np.empty(0, np.int64), 0
    missing = np.arange(size) if size <= SMALLEST_CACHE else _rows_to_compute(dual, cache.slot_of)
    while True:
        fill_rows(missing, cache.admit(missing, working, partial(_settled, dual, working)))
        working, steps = _advance(dual, cache.rows, cache.slot_of, working, tol, steps, max_steps)
        if len(working) == 0 or steps >= max_steps:
            return Solution(dual.beta, _bias(dual), steps, len(working) == 0)
        missing = _rows_to_compute(dual, cache.slot_of)


def _settled(dual: Dual, working: Array) -> Array:
    """Which variables are held so firmly against a bound that they are unlikely to move again."""
    pull = dual.slopes - dual.slopes[working].mean()
    return (np.abs(pull) > FIRM_PULL) & (dual.beta == np.where(pull > 0, dual.upper, dual.lower))


@compiled
def _rows_to_compute(dual: Dual, slot_of: Array) -> Array:
    """The missing rows of this working set and of likely later ones, since BLAS favours batches."""
    return _distinct(_worst_violators(dual, slot_of < 0)[1].ravel(), len(slot_of))


def _bias(dual: Dual) -> float:
    can_rise, can_fall = dual.beta < dual.upper, dual.beta > dual.lower
    free = can_rise & can_fall
    if free.any():
        return float(dual.slopes[free].mean())
    return float(dual.slopes[can_rise].max() + dual.slopes[can_fall].min()) / 2


@compiled
def _advance(
    dual: Dual, cache: Array, slot_of: Array, working: Array, tol: float, steps: int, max_steps: int
) -> tuple[Array, int]:
    """Optimise until a working set needs rows that are not cached. An empty one means solved."""
    while steps < max_steps:
        slots = slot_of[working]
        if np.any(slots < 0):
            break
        if len(working):
            changes, taken = _optimise(dual, cache, slots, working, tol, max_steps - steps)
            _update_slopes(dual.slopes, cache, slots, changes)
            steps += max(taken, 1)
        working = _select(dual, working, tol)
        if len(working) == 0:
            break
    return working, steps


@compiled
def _select(dual: Dual, previous: Array, tol: float) -> Array:
    keys, best = _worst_violators(dual, np.ones(len(dual.beta), np.bool_))
    if keys[0].max() + keys[1].max() < tol:
        return previous[:0]
    return _distinct(np.concatenate((best.ravel(), previous)), len(dual.beta))[:WORKING_SET]


@compiled
def _distinct(variables: Array, size: int) -> Array:
    """Drop repeats and -1, and keep the order."""
    seen, kept, count = np.zeros(size, np.bool_), np.empty_like(variables), 0
    for i in variables:
        if i >= 0 and not seen[i]:
            kept[count], seen[i] = i, True
            count += 1
    return kept[:count]


@vectorised
def _worst_violators(dual: Dual, eligible: Array) -> tuple[Array, Array]:
    """Find the largest KKT violation in each direction, within each of `NEW_A_SIDE` lanes.

    Variable i is in lane i mod `NEW_A_SIDE`. The lanes' maxima serve as well as the overall largest
    violations, and the search vectorises. Returns keys and indices, with -1 for none. Row 0 is for
    variables that can rise, keyed by slope; row 1 is for those that can fall, by minus the slope.
    """
    keys, best = np.full((2, NEW_A_SIDE), -HUGE), np.full((2, NEW_A_SIDE), -1)
    for start in range(0, len(dual.beta), NEW_A_SIDE):
        run = slice(start, start + NEW_A_SIDE)
        beta, slopes = dual.beta[run], dual.slopes[run]
        lower, upper, allowed = dual.lower[run], dual.upper[run], eligible[run]
        for k in range(len(beta)):
            rises = (slopes[k] > keys[0, k]) & (beta[k] < upper[k]) & allowed[k]
            falls = (-slopes[k] > keys[1, k]) & (beta[k] > lower[k]) & allowed[k]
            if rises:
                keys[0, k], best[0, k] = slopes[k], start + k
            if falls:
                keys[1, k], best[1, k] = -slopes[k], start + k
    return keys, best


@vectorised
def _optimise(
    dual: Dual, cache: Array, slots: Array, working: Array, tol: float, max_steps: int
) -> tuple[Array, int]:
    """Run SMO on the working set; return the changes to its β and the number of steps."""
    beta, slopes, diagonal = dual.beta[working], dual.slopes[working], dual.diagonal[working]
    lower, upper, size = dual.lower[working], dual.upper[working], len(working)
    kernel, gathered = np.empty((size, size)), np.zeros(size, np.bool_)
    keys = np.empty(size)
    steps, target = 0, 0.0
    while steps < min(max_steps, INNER_STEPS):
        for k in range(size):
            keys[k] = slopes[k] if beta[k] < upper[k] else -HUGE
        i = _largest(keys)
        highest = keys[i]
        row_i = _local_row(kernel, gathered, i, cache[slots[i]], working)
        violators = 0
        for k in range(size):
            gap = max(highest - slopes[k], 0.0) if beta[k] > lower[k] else 0.0
            violators += gap > target
            keys[k] = gap * gap / max(diagonal[i] + diagonal[k] - 2 * row_i[k], 1e-12)
        if violators == 0:
            break
        if steps == 0:
            target = max(tol / 2, INNER_REDUCTION * (highest - slopes[beta > lower].min()))
        j = _largest(keys)
        row_j = _local_row(kernel, gathered, j, cache[slots[j]], working)
        room_i, room_j = upper[i] - beta[i], beta[j] - lower[j]
        curvature = max(diagonal[i] + diagonal[j] - 2 * row_i[j], 1e-12)
        step = min(OVERSHOOT * (highest - slopes[j]) / curvature, room_i, room_j)
        beta[i] = upper[i] if step == room_i else beta[i] + step
        beta[j] = lower[j] if step == room_j else beta[j] - step
        for k in range(size):
            slopes[k] -= step * (row_i[k] - row_j[k])
        steps += 1
    changes = np.empty(size)
    for k in range(size):
        changes[k] = beta[k] - dual.beta[working[k]]
        dual.beta[working[k]] = beta[k]
    return changes, steps


@vectorised
def _largest(values: Array) -> int:
    """`argmax` as an integer maximum, which vectorises. The index replaces a value's low bits."""
    bits, best = values.view(np.int64), np.iinfo(np.int64).min
    for k in range(len(bits)):
        ordered = bits[k] ^ ((bits[k] >> 63) & np.iinfo(np.int64).max)
        best = max(best, (ordered & -WORKING_SET) | k)
    return best & (WORKING_SET - 1)


@compiled
def _local_row(kernel: Array, gathered: Array, i: int, row: Array, working: Array) -> Array:
    if not gathered[i]:
        for k in range(len(working)):
            kernel[i, k] = kernel[k, i] if gathered[k] else row[working[k]]
        gathered[i] = True
    return kernel[i]


@vectorised
def _update_slopes(slopes: Array, cache: Array, slots: Array, changes: Array) -> None:
    """Subtract the changed rows, four in a pass, because memory traffic is the cost."""
    moved = np.nonzero(changes)[0]
    whole = len(moved) - len(moved) % 4
    for start in range(0, whole, 4):
        a, b, c, d = moved[start : start + 4]
        row_a, row_b, row_c, row_d = (
            cache[slots[a]],
            cache[slots[b]],
            cache[slots[c]],
            cache[slots[d]],
        )
        by_a, by_b, by_c, by_d = changes[a], changes[b], changes[c], changes[d]
        for k in range(len(slopes)):
            slopes[k] -= by_a * row_a[k] + by_b * row_b[k] + by_c * row_c[k] + by_d * row_d[k]
    for a in moved[whole:]:
        row_a, by_a = cache[slots[a]], changes[a]
        for k in range(len(slopes)):
            slopes[k] -= by_a * row_a[k]
