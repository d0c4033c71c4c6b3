"""Decides where the solver's kernel rows are kept, and which are evicted."""

from collections.abc import Callable

import numpy as np

from classicvision.core.estimator import Array

# A page fault costs about as much as computing a row again. So past this many values, rows that are
# unlikely to be needed are evicted even if the budget has room, though each only once.
AMPLE_VALUES = 2**26

# Takes a cache, variables and slots, and writes each variable's kernel row to its slot.
FillRows = Callable[["RowCache", Array, Array], None]


class RowCache:
    """Variable i's row is `rows[slot_of[i]]`, unless that slot is -1."""

    def __init__(self, rows: Array, fill: FillRows) -> None:
        self.rows, self.fill = rows, fill
        self.slot_of, self.owners = np.full(rows.shape[1], -1), np.full(len(rows), -1)
        self.was_evicted = np.zeros(rows.shape[1], bool)
        self.used = 0

    def fetch_all(self) -> None:
        everything = np.arange(len(self.slot_of))
        self._store(everything, everything)

    def fetch(self, variables: Array, kept: Array, settled: Array) -> None:
        """Add the variables' rows. Rows of `kept` variables stay, and `settled` ones go first."""
        slots = np.arange(self.used, min(self.used + len(variables), len(self.rows)))
        if len(slots) < len(variables) or self.used * self.rows.shape[1] > AMPLE_VALUES:
            spare = np.ones(self.used, bool)
            spare[self.slot_of[kept]] = False
            owners = self.owners[: self.used]
            idle = spare & (settled & ~self.was_evicted)[owners]
            busy = np.flatnonzero(spare & ~idle)
            settled_first = busy[np.argsort(~settled[owners[busy]], kind="stable")]
            slots = np.concatenate([np.flatnonzero(idle), slots, settled_first])[: len(variables)]
            evicted = self.owners[slots[slots < self.used]]
            self.slot_of[evicted], self.was_evicted[evicted] = -1, True
        self._store(variables, slots)

    def _store(self, variables: Array, slots: Array) -> None:
        self.fill(self, variables, slots)
        self.owners[slots], self.slot_of[variables] = variables, slots
        self.used = max(self.used, slots.max() + 1)
