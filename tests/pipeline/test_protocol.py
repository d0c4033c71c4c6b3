"""No model learns from the labels that score it. Stages run here without DVC."""

import numpy as np
import pytest
from helpers import class_folders, metrics, small_params

from classicvision.core.files import read_json
from classicvision.stages import combine, curve, evaluate, extract, prepare, reduce, train


def run_stages(images, folder, monkeypatch, **dataset):
    params = small_params(
        dataset={"name": "folder", "path": str(images)} | dataset,
        features={"hog": {"method": "hog"}},
        reductions={"lda": {"features": "hog", "method": "lda"}},
        combinations={"both": {"features": ["lda", "hog"], "weights": [100, 1]}},
        experiments={
            "knn": {"features": "both", "method": "knn", "k": [1, 3]},
            "ridge": {"features": "lda", "method": "kernel_ridge"},
        },
        curves={"sizes": {"features": "hog", "method": "knn", "k": 1, "per_class": [2, 9]}},
    )
    folder.mkdir()
    monkeypatch.chdir(folder)
    prepare.main(params)
    extract.main(params, "features", "hog")
    reduce.main(params, "lda")
    combine.main(params, "both")
    curve.main(params, "sizes")
    for name in params["experiments"]:
        train.main(params, name)
        evaluate.main(params, name)
    return folder


@pytest.mark.parametrize("dataset", [{}, {"folds": 5}, {"folds": 3, "shifted_copies": 2}])
def test_noise_validates_at_chance_even_after_lda(tmp_path, monkeypatch, dataset):
    images = class_folders(tmp_path / "images", {"a": 100, "b": 100})
    study = run_stages(images, tmp_path / "study", monkeypatch, **dataset)
    assert np.max([scores["validation_accuracy"] for scores in metrics(study).values()]) < 0.75
    assert [p["value"] for p in read_json(study / "data/details/curves/sizes.json")] == [2, 9]


def test_other_test_images_change_no_fitted_model(tmp_path, monkeypatch):
    fitted, test_sets = [], set()
    for seed, test in enumerate([{"test/a": 3, "test/b": 3}, {"test/b": 7}], 1):
        images = class_folders(tmp_path / f"images{seed}", {"train/a": 15, "train/b": 15})
        study = run_stages(
            class_folders(images, test, seed), tmp_path / f"study{seed}", monkeypatch
        )
        fitted.append({path.name: path.read_bytes() for path in study.glob("data/*/*.npz")})
        test_sets.add(metrics(study)["knn"]["test_set"])
    assert fitted[0] == fitted[1]
    assert (len(fitted[0]), len(test_sets)) == (6, 2)
