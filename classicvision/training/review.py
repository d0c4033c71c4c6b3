"""Held-out probabilities for images that an experiment only ever trained on."""

from collections.abc import Sequence
from math import ceil

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import progress
from classicvision.datasets.split import Split
from classicvision.models.kernel_sum import relative_distances
from classicvision.models.kernel_sum.search import Search
from classicvision.training.calibration import calibrate
from classicvision.training.decision import Decision
from classicvision.training.trainer import Features

# Images are judged within parts of this size at most, so that time grows only with their number.
PART_ROWS = 2000
SEARCH_ROWS = 1000


def leave_out_probabilities(sets: Sequence[Features], split: Split, rows: Array) -> Array:
    """Predict each row without its group, by a learned sum of one kernel for each feature set."""
    labels = split.labels[rows]
    counts = np.bincount(labels, minlength=len(split.classes))
    balanced = counts.mean() / counts
    choice, scores = None, []
    for part in progress(np.array_split(rows, ceil(len(rows) / PART_ROWS)), "reviewing"):
        distances = np.stack([relative_distances(features.read(part)) for features in sets])
        search = Search(distances, split.labels[part], split.groups[part], balanced)
        choice = choice or search.subset(np.arange(len(part))[:SEARCH_ROWS]).best()
        scores.append(search.predictions(choice))
    held_out = np.vstack(scores)
    return Decision(*calibrate(held_out, labels, counts)).probabilities(held_out)
