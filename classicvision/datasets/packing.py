"""Lays a data set out as rows: training, then validation, then test."""

import hashlib

import cv2
import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.reading import Picture
from classicvision.datasets.split import ALWAYS_TRAINING, Split
from classicvision.datasets.splitting import Group

DIRECTIONS = [(1, 1), (-1, -1), (1, -1), (-1, 1), (1, 0), (-1, 0), (0, 1), (0, -1)]


def arrange(
    pictures: list[Picture], groups: list[Group], settings: DatasetSettings
) -> tuple[Split, list[int]]:
    """Return the split, and for each row the index of the picture that it shows.

    Test images keep the data set's order. The others are shuffled, so that the first few of a
    class are a random sample, and each is followed by its shifted copies.
    """
    development = sorted(
        (group for group in groups if group.part != "test"),
        key=lambda group: (group.fold != ALWAYS_TRAINING, group.draw("order", settings.seed)),
    )
    copies = range(1 + settings.shifted_copies)
    rows = [
        (i, copy, group.fold) for group in development for i in group.members for copy in copies
    ]
    indices, copy_numbers, folds = np.array(rows).T
    test = sorted(i for group in groups if group.part == "test" for i in group.members)
    shown = [*indices.tolist(), *test]
    classes, labels = np.unique([pictures[i].sample.label for i in shown], return_inverse=True)
    test_ids = np.array([pictures[i].sample.id for i in test])
    test_set = hashlib.sha1(
        b"".join(pictures[i].key + pictures[i].sample.label.encode() for i in test)
    )
    split = Split(
        classes, labels, folds, copy_numbers, test_ids, np.array(test_set.hexdigest()[:12])
    )
    for fold in split.fold_numbers:
        if len(unlearnable := np.setdiff1d(classes, classes[labels[split.training(fold)]])):
            raise InputError(
                f"The images of {unlearnable.tolist()} are also in another class. "
                "Give each picture one label."
            )
    return split, shown


def shifted(image: Array, copy: int, share: float) -> Array:
    """Move an image by `share` of its size, filling the gap with its reflection."""
    (height, width), (down, right) = image.shape[:2], DIRECTIONS[copy - 1]
    dy, dx = max(1, round(height * share)), max(1, round(width * share))
    padded = cv2.copyMakeBorder(image, dy, dy, dx, dx, cv2.BORDER_REFLECT_101)
    return padded[dy * (1 - down) :, dx * (1 - right) :][:height, :width]
