"""The folds and groups with which a classifier is validated."""

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array


def held_out_masks(folds: ArrayLike, labels: Array) -> list[Array]:
    """For each fold that is not negative, in order, which rows are in it."""
    numbers = np.asarray(folds)
    if numbers.shape != labels.shape or numbers.max() < 0:
        raise InputError("folds needs one number a row, and some of them must be 0 or more.")
    masks = [numbers == fold for fold in np.unique(numbers[numbers >= 0])]
    if any(len(np.unique(labels[~mask])) <= labels.max() for mask in masks):
        raise InputError("Each fold must leave some rows of every class to train on.")
    return masks


def leading_training_rows(masks: list[Array]) -> int:
    """If there is one fold and its rows come last, how many come before it. Otherwise 0."""
    first = int(masks[0].argmax())
    return first if len(masks) == 1 and masks[0][first:].all() else 0


def marked_rows(mask: Array) -> slice | Array:
    """An index of the marked rows. It is a slice where possible, since that copies nothing."""
    rows = np.flatnonzero(mask)
    return slice(rows[0], rows[-1] + 1) if rows[-1] - rows[0] + 1 == len(rows) else rows


def row_groups(groups: ArrayLike | None, labels: Array) -> Array:
    """By default, each row is a group of its own."""
    checked = np.arange(len(labels)) if groups is None else np.asarray(groups)
    if checked.shape != labels.shape:
        raise InputError(f"groups has shape {checked.shape}, but there are {len(labels)} rows.")
    return checked
