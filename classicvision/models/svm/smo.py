"""The solver's inner loops: choose a working set, optimise it, and update the slopes.

The variables are β = yα, each between `lower` and `upper`, and `slopes` holds y − Kβ. At the
optimum, no variable that can rise has a higher slope than one that can fall. The gap is the largest
such difference.

The loops are plain and allocate nothing, because NumPy's functions take Numba seconds to compile.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from classicvision.core.estimator import Array
from classicvision.core.jit import vectorised

# The most variables in a working set. It must be a power of two.
WORKING_SET = 256
# A working set is solved until the gap has fallen to this share, or for this many steps.
INNER_REDUCTION, INNER_STEPS = 0.5, 10 * WORKING_SET
# Stepping past a pair's optimum, as successive over-relaxation does, saves a third of the steps.
OVERSHOOT = 1.45
LEAST_CURVATURE = 1e-12
HUGE = 1e300


class Dual(NamedTuple):
    beta: Array
    slopes: Array
    lower: Array
    upper: Array
    diagonal: Array


class Scratch(NamedTuple):
    """The loops' memory. `working` is padded with -1, and `slots` and `changes` say what moved."""

    keys: Array
    violators: Array
    seen: Array
    working: Array
    previous: Array
    vectors: Array
    kernel: Array
    slots: Array
    changes: Array

    @classmethod
    def empty(cls, variables: int, dtype: DTypeLike) -> Scratch:
        size = min(variables, WORKING_SET)
        # If all the variables fit, each has a lane to itself.
        lanes = size if size == variables else size // 4
        return cls(
            keys=np.empty((2, lanes)),
            violators=np.empty((2, lanes), np.int64),
            seen=np.zeros(variables, bool),
            working=np.full(size, -1),
            previous=np.empty(size, np.int64),
            vectors=np.empty((7, size)),
            kernel=np.empty((size, size), dtype),
            slots=np.empty(size, np.int64),
            changes=np.empty(size),
        )


@vectorised
def advance(
    dual: Dual,
    rows: Array,
    slot_of: Array,
    scratch: Scratch,
    tolerance: float,
    most_passes: float,
    most_steps: int,
    updates: bool,
) -> tuple[float, float, int, int]:
    """Solve working sets until the gap is below `tolerance`, or passes over rows or steps run out.

    Returns the gap, its middle, and the passes and steps taken. Unless it `updates` the slopes, it
    stops after one working set and leaves that to the caller.
    """
    passes = steps = 0
    while True:
        rise, fall = _find_violators(dual, slot_of, scratch.keys, scratch.violators)
        gap, middle = rise + fall, (rise - fall) / 2
        if gap < tolerance or passes >= most_passes or steps >= most_steps:
            return gap, middle, passes, steps
        working = scratch.working[: _choose(slot_of, scratch)]
        target = tolerance / 2
        if len(working) < len(slot_of):
            target = max(target, INNER_REDUCTION * gap)
        allowed = min(INNER_STEPS, most_steps - steps)
        moved, taken = _optimise(dual, working, rows, slot_of, target, allowed, scratch)
        passes, steps = passes + moved, steps + max(taken, 1)
        if not updates:
            return gap, middle, passes, steps
        slots, changes = scratch.slots[:moved], scratch.changes[:moved]
        update_slopes(dual.slopes, rows, slots, changes, np.int64(0), len(slot_of))


@vectorised
def _find_violators(dual: Dual, slot_of: Array, keys: Array, best: Array) -> tuple[float, float]:
    """Find the worst violators in each direction, among the variables whose rows are cached.

    `keys` and `best` have shape (2, lanes), and variable i is in lane i mod lanes. The lanes'
    maxima serve as well as the overall largest violations, and the search vectorises. Row 0 is for
    variables that can rise, keyed by slope; row 1 is for those that can fall, by minus the slope.
    A lane with no such variable gets the index -1. Returns each row's largest key.
    """
    beta, slopes, lower, upper, _ = dual
    lanes = keys.shape[1]
    rising, falling, risers, fallers = keys[0], keys[1], best[0], best[1]
    for k in range(lanes):
        rising[k] = falling[k] = -HUGE
        risers[k] = fallers[k] = -1
    for start in range(0, len(beta), lanes):
        for k in range(min(lanes, len(beta) - start)):
            # An unsigned index spares the check for a negative one, which would not vectorise.
            i = np.uint64(start + k)
            slope, eligible = slopes[i], slot_of[i] >= 0
            rise = slope if eligible & (beta[i] < upper[i]) else -HUGE
            fall = -slope if eligible & (beta[i] > lower[i]) else -HUGE
            risers[k] = max(risers[k], start + k if rise > rising[k] else -1)
            fallers[k] = max(fallers[k], start + k if fall > falling[k] else -1)
            rising[k], falling[k] = max(rising[k], rise), max(falling[k], fall)
    rise = fall = -HUGE
    for k in range(lanes):
        rise, fall = max(rise, rising[k]), max(fall, falling[k])
    return rise, fall


@vectorised
def _choose(slot_of: Array, scratch: Scratch) -> int:
    """Choose a working set and return its size.

    It has the worst violators and then the newest of the previous set, without which the search
    zigzags.
    """
    working, previous, seen = scratch.working, scratch.previous, scratch.seen
    for k in range(len(working)):
        previous[k], working[k] = working[k], -1
    count = 0
    for candidates in (scratch.violators[0], scratch.violators[1], previous):
        for i in candidates:
            if i >= 0 and slot_of[i] >= 0 and not seen[i] and count < len(working):
                working[count], seen[i] = i, True
                count += 1
    for k in range(count):
        seen[working[k]] = False
    return count


@vectorised
def _optimise(
    dual: Dual,
    working: Array,
    rows: Array,
    slot_of: Array,
    target: float,
    max_steps: int,
    scratch: Scratch,
) -> tuple[int, int]:
    """Run sequential minimal optimisation on the working set until its gap is below `target`.

    Pairs are chosen by second-order gain (Fan, Chen and Lin, 2005). Updates `dual.beta`, and lists
    the slots and changes of the variables that moved in `scratch`. Returns the number of those
    variables, and of steps.
    """
    size = len(working)
    vectors, kernel = scratch.vectors, scratch.kernel
    beta, slopes, lower, upper = vectors[0], vectors[1], vectors[2], vectors[3]
    diagonal, keys, gathered = vectors[4], vectors[5], vectors[6]
    bits = keys.view(np.int64)
    for k in range(size):
        v = working[k]
        beta[k], slopes[k], diagonal[k] = dual.beta[v], dual.slopes[v], dual.diagonal[v]
        lower[k], upper[k], gathered[k] = dual.lower[v], dual.upper[v], 0

    def local_row(i: int) -> Array:
        if not gathered[i]:
            slot = np.uint64(slot_of[working[i]])
            for k in range(size):
                kernel[i, k] = rows[slot, np.uint64(working[k])]
            gathered[i] = 1
        return kernel[i]

    steps = 0
    while steps < max_steps:
        for k in range(size):
            keys[k] = slopes[k] if beta[k] < upper[k] else -HUGE
        i = _largest(bits, size)
        highest, diagonal_i, row_i = keys[i], diagonal[i], local_row(i)
        violators = 0
        for k in range(size):
            gap = max(highest - slopes[k], 0.0) if beta[k] > lower[k] else 0.0
            violators += gap > target
            keys[k] = gap * gap / max(diagonal_i + diagonal[k] - 2 * row_i[k], LEAST_CURVATURE)
        if violators == 0:
            break
        j = _largest(bits, size)
        row_j = local_row(j)
        room_i, room_j = upper[i] - beta[i], beta[j] - lower[j]
        curvature = max(diagonal_i + diagonal[j] - 2 * row_i[j], LEAST_CURVATURE)
        step = min(OVERSHOOT * (highest - slopes[j]) / curvature, room_i, room_j)
        beta[i] = upper[i] if step == room_i else beta[i] + step
        beta[j] = lower[j] if step == room_j else beta[j] - step
        for k in range(size):
            slopes[k] -= step * (np.float64(row_i[k]) - row_j[k])
        steps += 1

    count = 0
    for k in range(size):
        v = working[k]
        if beta[k] != dual.beta[v]:
            scratch.slots[count], scratch.changes[count] = slot_of[v], beta[k] - dual.beta[v]
            dual.beta[v] = beta[k]
            count += 1
    return count, steps


@vectorised
def _largest(bits: Array, size: int) -> int:
    """`argmax` of floats as an integer maximum, which vectorises. The index fills the low bits."""
    magnitude = 2**63 - 1
    best = -magnitude
    for k in range(size):
        ordered = bits[k] ^ ((bits[k] >> 63) & magnitude)
        best = max(best, (ordered & -WORKING_SET) | k)
    return best & (WORKING_SET - 1)


@vectorised
def update_slopes(
    slopes: Array, rows: Array, slots: Array, changes: Array, start: int | np.int64, stop: int
) -> None:
    """Subtract the changed rows in these columns, four in a pass, as memory traffic is the cost."""
    whole = len(slots) - len(slots) % 4
    for m in range(0, whole, 4):
        a, b, c, d = rows[slots[m]], rows[slots[m + 1]], rows[slots[m + 2]], rows[slots[m + 3]]
        by_a, by_b, by_c, by_d = changes[m], changes[m + 1], changes[m + 2], changes[m + 3]
        for k in range(np.uint64(start), np.uint64(stop)):
            slopes[k] -= by_a * a[k] + by_b * b[k] + by_c * c[k] + by_d * d[k]
    for m in range(whole, len(slots)):
        a, by_a = rows[slots[m]], changes[m]
        for k in range(np.uint64(start), np.uint64(stop)):
            slopes[k] -= by_a * a[k]
