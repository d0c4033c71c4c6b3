"""Probabilities, thresholds, unfamiliar images and suspect labels, from a study to the commands."""

import json

import numpy as np
import pytest
from helpers import digit_images, save_image
from ruamel.yaml import YAML

from classicvision.core.spreadsheet import read_csv
from classicvision.stages import evaluate, extract, prepare, review, train
from classicvision.study.study import Study

IMAGES, DIGITS = digit_images()
NAMES = {3: "three", 5: "five", 8: "eight"}
CHOSEN = np.flatnonzero(np.isin(DIGITS, list(NAMES)))
MISLABELLED = CHOSEN[:420][DIGITS[CHOSEN[:420]] == 5][::20]


def save_digits(folder, rows):
    for row in rows:
        label = "eight" if row in MISLABELLED else NAMES[DIGITS[row]]
        save_image(folder / label / f"{row}.png", IMAGES[row])
    return folder


def table(path):
    return read_csv(path.read_text().splitlines())


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    root = tmp_path_factory.mktemp("study")
    save_digits(root / "images", CHOSEN[:420])
    save_image(root / "images/three/copy.png", IMAGES[MISLABELLED[0]])
    params = {
        "dataset": {"name": "folder", "path": "images", "size": 16, "validation": 0.4},
        "selection": {"metric": "balanced_accuracy", "recall": {"three": 0.95}},
        "features": {"hog": {"method": "hog", "cell": 4}},
        "experiments": {
            "majority": {"features": "hog", "method": "majority"},
            "ridge": {"features": "hog", "method": "kernel_ridge", "alpha": 0.3},
        },
    }
    YAML().dump(params, root / "params.yaml")
    study = Study(root)
    prepare.main(study)
    extract.main(study, "hog")
    for name in params["experiments"]:
        train.main(study, name)
        evaluate.main(study, name)
    review.main(study)
    return study


def test_every_class_keeps_its_scores(study):
    scores = np.load(study.root / "data/scores/ridge.npz")
    metrics = json.loads((study.root / "metrics/ridge.json").read_text())
    assert scores["validation"].shape == (metrics["validation_images"], 3)
    assert scores["test"].dtype == scores["validation"].dtype == np.float32
    files = [study.root / "images" / name for name in study.split.test_ids]
    np.testing.assert_allclose(study.model("ridge").predict_proba(files), scores["test"], atol=2e-3)
