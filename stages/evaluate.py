"""Scores one experiment on the test images."""

import numpy as np

from classicvision.core.files import write_json
from classicvision.core.parallel import chunks
from classicvision.core.spreadsheet import write_csv
from classicvision.datasets.split import Split
from classicvision.export import storage
from classicvision.numerics.linalg import softmax
from classicvision.study.feature_sets import FeatureSet
from classicvision.study.layout import CONFUSION, DETAILS, METRICS, MODELS, PREDICTIONS
from classicvision.study.params import Block
from classicvision.study.running import run
from classicvision.training.metrics import accuracies, confusion_matrix, per_class_scores

CHUNK_ROWS = 4096


def main(params: Block, name: str) -> None:
    split, trained = Split.load(), storage.load(MODELS / f"{name}.npz", "classifier")
    features = FeatureSet(*trained["inputs"]).matrix()[split.test]
    score = trained["classifier"].class_scores
    scores = np.vstack([score(features[rows]) for rows in chunks(len(features), CHUNK_ROWS)])
    actual, predicted = split.labels[split.test], scores.argmax(axis=1)
    confidence = (f"{p:.4f}" for p in softmax(scores * trained["sharpness"]).max(axis=1))
    rows = zip(split.test_ids, *split.classes[[actual, predicted]], confidence, strict=True)
    write_csv(PREDICTIONS / f"{name}.csv", ["id", "actual", "predicted", "score"], rows)

    classes = split.classes.tolist()
    confusion = confusion_matrix(actual, predicted, len(classes))
    cells = [
        {"actual": classes[i], "predicted": classes[j], "images": int(confusion[i, j])}
        for i, j in np.argwhere(confusion)
    ]
    write_json(CONFUSION / f"{name}.json", cells)
    details = {key: trained[key] for key in ("settings", "candidates")}
    details["history"] = getattr(trained["classifier"], "history_", [])
    write_json(
        DETAILS / f"{name}.json", details | {"classes": per_class_scores(confusion, classes)}
    )
    test_set = {"test_images": len(actual), "test_set": split.test_digest.item()}
    write_json(METRICS / f"{name}.json", accuracies(confusion) | trained["scores"] | test_set)


if __name__ == "__main__":
    run(main)
