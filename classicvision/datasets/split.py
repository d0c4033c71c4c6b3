"""Labels, and which rows are for training, validation and test."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.files import atomic
from classicvision.study.layout import SPLIT

ALWAYS_TRAINING = -1


@dataclass(frozen=True)
class Split:
    """Rows run: always training, validation folds, test. The first two are the development set.

    `folds` and `copies` cover the development rows; copy 0 is an original image, and its shifted
    copies follow it.
    """

    classes: Array
    labels: Array
    folds: Array
    copies: Array
    test_ids: Array
    test_digest: Array

    @property
    def development(self) -> slice:
        return slice(0, len(self.folds))

    @property
    def test(self) -> slice:
        return slice(len(self.folds), len(self.labels))

    @property
    def fold_numbers(self) -> list[int]:
        return np.unique(self.folds[self.folds != ALWAYS_TRAINING]).tolist()

    @property
    def cross_validated(self) -> bool:
        return len(self.fold_numbers) > 1

    def training(self, fold: int | None = None) -> slice | Array:
        """The rows outside `fold`; by default, those that features are fitted on."""
        if not self.cross_validated:
            return slice(0, int(np.sum(self.folds == ALWAYS_TRAINING)))
        return self.development if fold is None else np.flatnonzero(self.folds != fold)

    def validation(self, fold: int) -> Array:
        return np.flatnonzero((self.folds == fold) & (self.copies == 0))

    def capped(self, rows: slice | Array, per_class: int | None) -> slice | Array:
        """The first `per_class` images of each class among `rows`, with their copies."""
        if per_class is None:
            return rows
        rows = np.arange(len(self.folds))[rows]
        labels, keep = self.labels[rows], np.zeros(len(rows), bool)
        for label in range(len(self.classes)):
            keep[labels == label] = np.cumsum(self.copies[rows[labels == label]] == 0) <= per_class
        return rows[keep]

    def save(self) -> None:
        with atomic(SPLIT) as partial, partial.open("wb") as file:
            np.savez(file, **vars(self))

    @classmethod
    def load(cls) -> Self:
        with np.load(SPLIT, allow_pickle=False) as arrays:
            return cls(**arrays)
