"""Scores one experiment on the test images."""

import numpy as np

from classicvision.core.files import write_json
from classicvision.core.parallel import chunks
from classicvision.core.spreadsheet import write_csv
from classicvision.numerics.linalg import softmax
from classicvision.study.layout import CONFUSION, DETAILS, METRICS, PREDICTIONS
from classicvision.study.running import run
from classicvision.study.study import Study
from classicvision.training.metrics import accuracies, confusion_matrix, per_class_scores

CHUNK_ROWS = 4096


def main(study: Study, name: str) -> None:
    split, trained = study.split, study.trained(name)
    [source] = trained["inputs"]
    features, score = (
        study.features(source, trained["kept_blocks"]),
        trained["classifier"].class_scores,
    )
    test = np.arange(len(split.labels))[split.test]
    scores = np.vstack([score(features.read(test[rows])) for rows in chunks(len(test), CHUNK_ROWS)])
    actual, predicted = split.labels[split.test], scores.argmax(axis=1)
    confidence = (f"{p:.4f}" for p in softmax(scores * trained["inverse_temperature"]).max(axis=1))
    rows = zip(split.test_ids, *split.classes[[actual, predicted]], confidence, strict=True)
    write_csv(
        study.root / PREDICTIONS / f"{name}.csv", ["id", "actual", "predicted", "score"], rows
    )

    classes = split.classes.tolist()
    confusion = confusion_matrix(actual, predicted, len(classes))
    cells = [
        {"actual": classes[i], "predicted": classes[j], "images": int(confusion[i, j])}
        for i, j in np.argwhere(confusion)
    ]
    write_json(study.root / CONFUSION / f"{name}.json", cells)
    details = {key: trained[key] for key in ("settings", "candidates")}
    details["history"] = getattr(trained["classifier"], "history_", [])
    write_json(
        study.root / DETAILS / f"{name}.json",
        details | {"classes": per_class_scores(confusion, classes)},
    )
    test_set = {"test_images": len(actual), "test_set": split.test_digest.item()}
    write_json(
        study.root / METRICS / f"{name}.json", accuracies(confusion) | trained["scores"] | test_set
    )


if __name__ == "__main__":
    run(main)
