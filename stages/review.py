"""Lists the labels that deserve a second look."""

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.files import atomic, read_json
from classicvision.core.spreadsheet import read_table, write_csv
from classicvision.datasets.split import ALWAYS_TRAINING
from classicvision.study.layout import FINDINGS, REVIEW, SAMPLES, SCORES
from classicvision.study.params import Params
from classicvision.study.running import run
from classicvision.study.study import Study
from classicvision.training.review import leave_out_probabilities

# Past this many training and validation images, those that are only trained on are not reviewed.
MOST_IMAGES = 20_000


def main(study: Study) -> None:
    with atomic(study.root / REVIEW) as folder:
        write_csv(folder / "labels.csv", ["id", "label", "suggested", "score"], _suspects(study))
        write_csv(folder / "copies.csv", ["picture", "id", "label"], _conflicts(study))


def _suspects(study: Study) -> list[tuple[str, ...]]:
    """Each image with the held-out probability of its label, the lowest first."""
    rows, probabilities = _held_out(study, next(iter(study.ranked_metrics())))
    samples = read_table(study.root / SAMPLES)
    support = probabilities[np.arange(len(rows)), study.split.labels[rows]]
    suggested = study.split.classes[probabilities.argmax(axis=1)]
    return [
        (samples[rows[i]]["id"], samples[rows[i]]["label"], suggested[i], f"{support[i]:.4f}")
        for i in np.argsort(support, kind="stable")
    ]


def _held_out(study: Study, best: str) -> tuple[Array, Array]:
    """Rows of the split, and their probabilities from fits that did not see them."""
    split = study.split
    rows = np.concatenate([split.validation(), np.arange(len(split.labels))[split.test]])
    with np.load(study.root / SCORES / f"{best}.npz", allow_pickle=False) as scores:
        probabilities = np.vstack([scores["validation"], scores["test"]])
    originals = np.flatnonzero(split.copies == 0)
    unscored = split.folds[originals] == ALWAYS_TRAINING
    if not unscored.any() or len(originals) > MOST_IMAGES:
        return rows, probabilities
    names = _extracted(study.params, study.params.experiments[best].features)
    extra = leave_out_probabilities([study.features(name) for name in names], split, originals)
    return np.concatenate([rows, originals[unscored]]), np.vstack([probabilities, extra[unscored]])


def _extracted(params: Params, features: str) -> list[str]:
    """The sets behind any reductions, which have seen the labels and would hide wrong ones."""
    names = []
    for part in params.parts(features):
        source = params.method(part).source
        names += _extracted(params, source) if source else [part]
    return list(dict.fromkeys(names))


def _conflicts(study: Study) -> list[tuple[int, str, str]]:
    """Each copy of a picture that has more than one label, with a number for the picture."""
    conflicts = read_json(study.root / FINDINGS)["conflicts"]
    return [
        (number, *copy)
        for number, conflict in enumerate(conflicts, 1)
        for copy in zip(conflict["ids"], conflict["labels"], strict=True)
    ]


if __name__ == "__main__":
    run(main)
