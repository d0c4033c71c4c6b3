"""Decides where the solver's kernel rows are kept, and which are evicted."""

from collections.abc import Callable

import numpy as np

from classicvision.core.estimator import Array

# A page fault costs about as much as computing a row again. So past this many values, rows that are
# unlikely to be needed are evicted even if the budget has room.
AMPLE_VALUES = 2**27


class RowCache:
    """Variable i's row is `rows[slot_of[i]]`, unless that slot is -1."""

    def __init__(self, rows: Array) -> None:
        self.rows = rows
        self.slot_of, self.owners = np.full(rows.shape[1], -1), np.full(len(rows), -1)
        self.used = 0

    def admit(self, variables: Array, working: Array, settled: Callable[[], Array]) -> Array:
        """Return slots for the variables' rows. Rows of the `working` set stay."""
        slots = np.arange(self.used, min(self.used + len(variables), len(self.rows)))
        if len(slots) < len(variables) or self.used * self.rows.shape[1] > AMPLE_VALUES:
            spare = np.ones(self.used, bool)
            held = self.slot_of[working]
            spare[held[held >= 0]] = False
            idle = settled()[self.owners[: self.used]]
            choices = [np.flatnonzero(spare & idle), slots, np.flatnonzero(spare & ~idle)]
            slots = np.concatenate(choices)[: len(variables)]
            self.slot_of[self.owners[slots[slots < self.used]]] = -1
        self.owners[slots], self.slot_of[variables] = variables, slots
        self.used = max(self.used, slots.max() + 1)
        return slots
