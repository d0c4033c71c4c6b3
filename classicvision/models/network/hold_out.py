"""The examples that a network sets aside to choose its epoch."""

from math import ceil

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.models.folds import row_groups

SHARE = 0.1


def hold_out(
    labels: Array, groups: ArrayLike | None, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Return the rows to train on and the rows to hold out: a share of each class's groups."""
    groups = row_groups(groups, labels)
    _, first_rows, group_of = np.unique(groups, return_index=True, return_inverse=True)
    is_held = np.zeros(len(first_rows), bool)
    for label in np.unique(labels):
        # A group of several classes counts for its first example's. No class gives up its last.
        own = rng.permutation(np.flatnonzero(labels[first_rows] == label))
        is_held[own[1:][: ceil(SHARE * len(own))]] = True
    if not is_held.any():
        raise InputError(
            "A network needs a class with at least two examples in different groups, so that it "
            "can hold one out. Add images, or use another method."
        )
    return np.flatnonzero(~is_held[group_of]), np.flatnonzero(is_held[group_of])
