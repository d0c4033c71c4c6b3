"""Scores one experiment on the test images."""

from typing import Any

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.files import atomic, write_json
from classicvision.core.parallel import chunks
from classicvision.core.spreadsheet import write_csv
from classicvision.study.layout import CONFUSION, DETAILS, METRICS, PREDICTIONS, SCORES
from classicvision.study.running import run
from classicvision.study.study import Study
from classicvision.training.metrics import (
    confusion_matrix,
    per_class_scores,
    recall_and_false_alarms,
    summary,
)

CHUNK_ROWS = 4096


def main(study: Study, name: str) -> None:
    split, trained = study.split, study.trained(name)
    decision, held_out = trained["decision"], trained["held_out"]
    scores = _test_scores(study, trained)
    actual, predicted = split.labels[split.test], decision.labels(scores)
    probabilities = decision.probabilities(scores).astype(np.float32)

    confidence = (f"{p:.4f}" for p in probabilities[np.arange(len(predicted)), predicted])
    rows = zip(split.test_ids, *split.classes[[actual, predicted]], confidence, strict=True)
    write_csv(
        study.root / PREDICTIONS / f"{name}.csv", ["id", "actual", "predicted", "score"], rows
    )
    with atomic(study.root / SCORES / f"{name}.npz") as partial, partial.open("wb") as file:
        np.savez(file, test=probabilities, validation=decision.probabilities(held_out))

    classes = split.classes.tolist()
    confusion = confusion_matrix(actual, predicted, len(classes))
    cells = [
        {"actual": classes[i], "predicted": classes[j], "images": int(confusion[i, j])}
        for i, j in np.argwhere(confusion)
    ]
    write_json(study.root / CONFUSION / f"{name}.json", cells)
    write_json(study.root / DETAILS / f"{name}.json", _details(study, trained, confusion))
    sizes = {
        "validation_images": len(held_out),
        "test_images": len(actual),
        "test_set": split.test_digest.item(),
    }
    metrics = summary(actual, predicted, probabilities) | trained["scores"] | sizes
    write_json(study.root / METRICS / f"{name}.json", metrics)


def _test_scores(study: Study, trained: dict[str, Any]) -> Array:
    [source] = trained["inputs"]
    features = study.features(source, trained["kept_blocks"])
    test = np.arange(len(study.split.labels))[study.split.test]
    batches = (features.read(test[rows]) for rows in chunks(len(test), CHUNK_ROWS))
    return np.vstack([trained["classifier"].class_scores(batch) for batch in batches])


def _details(study: Study, trained: dict[str, Any], test: Array) -> dict[str, Any]:
    """`test` is the test images' confusion matrix."""
    split, decision, classes = study.split, trained["decision"], study.split.classes.tolist()
    predicted = decision.labels(trained["held_out"])
    validation = confusion_matrix(split.labels[split.validation()], predicted, len(classes))

    def threshold(label: int) -> dict[str, Any]:
        row = {
            "class": classes[label],
            "wanted_recall": trained["recalls"][label],
            "threshold": decision.thresholds[label],
        }
        for part, confusion in (("validation", validation), ("test", test)):
            found = recall_and_false_alarms(confusion, label)
            row |= {f"{part}_{key}": value for key, value in found.items()}
        return row

    return {
        "settings": trained["settings"],
        "candidates": trained["candidates"],
        "history": getattr(trained["classifier"], "history_", []),
        "classes": per_class_scores(test, classes),
        "validation_classes": per_class_scores(validation, classes),
        "thresholds": [threshold(label) for label in decision.thresholds],
        "unfamiliar_test_images": study.novelty()["unfamiliar_test_images"],
    }


if __name__ == "__main__":
    run(main)
