"""Lists the labels that deserve a second look."""

import numpy as np

from classicvision.core.files import atomic, read_json
from classicvision.core.spreadsheet import read_table, write_csv
from classicvision.study.layout import FINDINGS, REVIEW, SAMPLES, SCORES
from classicvision.study.running import run
from classicvision.study.study import Study
from classicvision.workflow.review import held_out_probabilities


def main(study: Study) -> None:
    with atomic(study.root / REVIEW) as folder:
        write_csv(folder / "labels.csv", ["id", "label", "suggested", "score"], _suspects(study))
        write_csv(folder / "copies.csv", ["picture", "id", "label"], _conflicts(study))


def _suspects(study: Study) -> list[tuple[str, ...]]:
    """Each image with the held-out probability of its label, the lowest first."""
    best = next(iter(study.ranked_metrics()))
    with np.load(study.root / SCORES / f"{best}.npz", allow_pickle=False) as scores:
        rows, probabilities = held_out_probabilities(study.workspace, study.params, best, **scores)
    samples = read_table(study.root / SAMPLES)
    support = probabilities[np.arange(len(rows)), study.split.labels[rows]]
    suggested = study.split.classes[probabilities.argmax(axis=1)]
    return [
        (samples[rows[i]]["id"], samples[rows[i]]["label"], suggested[i], f"{support[i]:.4f}")
        for i in np.argsort(support, kind="stable")
    ]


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
