"""Optimises the variables whose kernel rows are cached, by working sets and shrinking.

Each change to a variable costs a pass over its row. So when the same few variables keep changing,
they are solved as a shrunk problem of their own, whose rows are short.
"""

from collections.abc import Sequence
from math import inf

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks
from classicvision.models.svm import smo
from classicvision.models.svm.kernel_rows import copying, share_out
from classicvision.models.svm.row_cache import RowCache
from classicvision.models.svm.smo import WORKING_SET, Dual

# A shrunk problem is solved until the gap has fallen to this share.
SHRUNK_REDUCTION = 0.2
# It leaves out the variables that are pushed outwards by this share of the gap.
SHRINKING_PULL = 0.25
# It has at most this share of the variables, and is made once each has had this many passes.
SHRUNK_SHARE, SHRINKING_PASSES = 0.25, 16
# From this many variables, threads share each update of the slopes, in spans of this length.
SPLIT_SIZE, SPAN = 16_384, 1024


class Optimiser:
    """Improves `dual` in place. `middle` is the slope halfway across the gap."""

    def __init__(self, dual: Dual, cache: RowCache, max_steps: int, shrinking: bool = True) -> None:
        self.dual, self.cache, self.max_steps = dual, cache, max_steps
        self.size, self.steps, self.middle = len(dual.beta), 0, 0.0
        self._scratch = smo.Scratch.empty(self.size, cache.rows.dtype)
        self._passes, self._shrunk_at = 0, 0
        self._next_try = WORKING_SET if shrinking and self.size > 2 * WORKING_SET else inf

    def improve(self, tolerance: float, most_passes: float = inf) -> float:
        """Work until the gap is below `tolerance`, or passes or steps run out; return the gap."""
        last_pass = self._passes + most_passes
        while True:
            gap = self._advance(tolerance, min(last_pass, self._next_try))
            if gap < tolerance or self._passes >= last_pass or self.steps >= self.max_steps:
                return gap
            self._try_shrinking(gap, tolerance)

    def worst(self) -> Array:
        """The worst violators, as `improve` left them."""
        violators = self._scratch.violators
        return violators[violators >= 0]

    def settled(self, least_pull: float) -> Array:
        """Which variables are held so firmly against a bound that they are unlikely to move."""
        beta, slopes, lower, upper, _ = self.dual
        at_upper = (slopes > self.middle + least_pull) & (beta == upper)
        at_lower = (slopes < self.middle - least_pull) & (beta == lower)
        return at_upper | at_lower

    def _advance(self, tolerance: float, last_pass: float) -> float:
        cache, scratch, is_split = self.cache, self._scratch, self.size >= SPLIT_SIZE
        while True:
            limits = float(tolerance), float(last_pass - self._passes), self.max_steps - self.steps
            gap, self.middle, passes, steps = smo.advance(
                self.dual, cache.rows, cache.slot_of, scratch, *limits, not is_split
            )
            self._passes += passes
            self.steps += steps
            if not is_split or steps == 0:
                return gap
            self._update_slopes(scratch.slots[:passes], scratch.changes[:passes])

    def _try_shrinking(self, gap: float, tolerance: float) -> None:
        active = np.flatnonzero(~self.settled(SHRINKING_PULL * gap) & (self.cache.slot_of >= 0))
        spent = self._passes - self._shrunk_at
        if 0 < len(active) <= min(SHRUNK_SHARE * len(self.cache.rows), spent / SHRINKING_PASSES):
            self._solve_shrunk(active, max(tolerance / 2, SHRUNK_REDUCTION * gap))
            self._shrunk_at, spent = self._passes, 0
        self._next_try = self._passes + WORKING_SET + spent / 4

    def _solve_shrunk(self, active: Array, tolerance: float) -> None:
        rows, slots = self.cache.rows, self.cache.slot_of[active]
        matrix = np.empty((len(active), len(active)), rows.dtype)
        cache = RowCache(matrix, copying(rows, slots, active))
        cache.fetch_all()
        dual = Dual(*(values[active] for values in self.dual))
        shrunk = Optimiser(dual, cache, self.max_steps - self.steps)
        shrunk.improve(tolerance)
        self.steps += shrunk.steps
        changes = dual.beta - self.dual.beta[active]
        self.dual.beta[active] = dual.beta
        moved = np.flatnonzero(changes)
        self._passes += len(moved)
        self._update_slopes(slots[moved], changes[moved])

    def _update_slopes(self, slots: Array, changes: Array) -> None:
        def update(spans: Sequence[slice]) -> None:
            start, stop = spans[0].start, spans[-1].stop
            smo.update_slopes(self.dual.slopes, self.cache.rows, slots, changes, start, stop)

        share_out(update, chunks(self.size, SPAN), len(slots) * self.size)
