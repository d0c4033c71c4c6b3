"""Labels, and which rows are for training, validation and test."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.files import atomic

ALWAYS_TRAINING = -1
Rows = slice | Array


@dataclass(frozen=True)
class Split:
    """Rows run: always training, validation folds, test. The first two are the development set.

    `folds`, `groups` and `shifts` cover the development rows. An original image has shift 0, and
    its shifted views follow it. `image_rows` gives each row's place among the packed images, and so
    in every feature matrix.
    """

    classes: Array
    labels: Array
    image_rows: Array
    folds: Array
    groups: Array
    shifts: Array
    test_ids: Array
    test_digest: Array

    @property
    def development(self) -> slice:
        return slice(0, len(self.folds))

    @property
    def test(self) -> slice:
        return slice(len(self.folds), len(self.labels))

    @property
    def originals(self) -> Array:
        """The development rows that are not shifted views."""
        return np.flatnonzero(self.shifts == 0)

    @property
    def fold_numbers(self) -> list[int]:
        return np.unique(self.folds[self.folds != ALWAYS_TRAINING]).tolist()

    @property
    def cross_validated(self) -> bool:
        return len(self.fold_numbers) > 1

    def training(self, fold: int | None = None) -> Rows:
        """The rows outside `fold`; by default, those that a final reducer is fitted on."""
        if not self.cross_validated:
            return slice(0, int(np.sum(self.folds == ALWAYS_TRAINING)))
        return self.development if fold is None else np.flatnonzero(self.folds != fold)

    def validation(self, fold: int | None = None) -> Array:
        """The original images of `fold`; by default, of every fold."""
        held_out = self.folds != ALWAYS_TRAINING if fold is None else self.folds == fold
        return np.flatnonzero(held_out & (self.shifts == 0))

    def names(self, rows: Rows) -> Array:
        """The rows' labels as text."""
        return self.classes[self.labels[rows]]

    def capped(self, rows: Rows, per_class: int | None) -> Rows:
        """The first `per_class` images of each class among `rows`, with their shifted views."""
        if per_class is None:
            return rows
        rows = np.arange(len(self.folds))[rows]
        labels, keep = self.labels[rows], np.zeros(len(rows), bool)
        for label in range(len(self.classes)):
            keep[labels == label] = np.cumsum(self.shifts[rows[labels == label]] == 0) <= per_class
        return rows[keep]

    def save(self, path: Path) -> None:
        with atomic(path) as partial, partial.open("wb") as file:
            np.savez(file, **vars(self))

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as arrays:
            return cls(**arrays)
