"""How an experiment is chosen and scored. Stages run here without DVC."""

import numpy as np
import pytest
from helpers import class_folders, metrics, noise, run_stages, save_image, small_params
from PIL import Image, ImageEnhance
from skimage import data

from classicvision.core.files import read_json, write_json
from classicvision.images.views import shifted
from classicvision.models import KernelRidgeClassifier, NearestNeighbours
from classicvision.workflow.workspace import IMAGE_STEP_FILE


def folder_params(images, **dataset):
    return small_params(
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


def digit_params(**sections):
    dataset = {"name": "digits", "path": "data/raw", "size": 16, "classes": ["3", "5", "8"]}
    return small_params(dataset=dataset, **sections)


@pytest.mark.parametrize("dataset", [{}, {"folds": 5}, {"folds": 3, "shifted_copies": 2}])
def test_noise_validates_at_chance_even_after_lda(tmp_path, dataset):
    images = class_folders(tmp_path / "images", {"a": 100, "b": 100})
    study = run_stages(tmp_path / "study", folder_params(images, **dataset)).root
    assert np.max([scores["validation_accuracy"] for scores in metrics(study).values()]) < 0.75
    assert [p["value"] for p in read_json(study / "data/details/curves/sizes.json")] == [2, 9]


def test_random_labels_on_pictures_that_appear_twice_score_at_chance(tmp_path):
    for index in range(200):
        picture = Image.fromarray(noise(index, (8, 8, 3))).resize(
            (64, 64), Image.Resampling.BICUBIC
        )
        twin = ImageEnhance.Brightness(picture.resize((50, 50))).enhance(1.15)
        save_image(tmp_path / "images" / "ab"[index % 2] / f"{index}.png", np.asarray(picture))
        save_image(
            tmp_path / "images" / "ab"[index % 2] / f"{index}.jpg", np.asarray(twin), quality=70
        )

    def accuracies(**dataset):
        params = small_params(
            dataset={"name": "folder", "path": "../images", "folds": 5} | dataset,
            features={"pixels": {"method": "pixels", "size": 8}},
            experiments={"knn": {"features": "pixels", "method": "knn", "k": 1}},
        )
        scores = metrics(run_stages(tmp_path / "study", params).root)["knn"]
        return scores["validation_accuracy"], scores["accuracy"]

    assert min(accuracies(group_copies=False)) > 0.75
    assert accuracies() == pytest.approx((0.5, 0.5), abs=0.16)


@pytest.mark.parametrize("features", ["fisher", "whitened"])
def test_validation_agrees_with_test_on_a_small_set(tmp_path, features):
    """Features that were fitted on the validation images would make it far lower."""
    for name in ("brick", "grass", "gravel"):
        texture = getattr(data, name)()[::2, ::2]
        for index, (y, x) in enumerate(50 * np.array([*np.ndindex(5, 5)])):
            part = "test" if index % 5 < 3 else "train"
            save_image(
                tmp_path / "images" / part / name / f"{index}.png", texture[y : y + 48, x : x + 48]
            )
    descriptor = {"method": "dense_sift", "bin_sizes": [3, 4], "step": 2}
    params = small_params(
        dataset={"name": "folder", "path": "../images", "folds": 5},
        features={"lbp": {"method": "lbp"}},
        encodings={"fisher": {"method": "fisher", "gaussians": 16, "descriptor": descriptor}},
        reductions={
            "whitened": {"features": "lbp", "method": "pca", "whiten": 1.0, "variance": 0.999}
        },
        experiments={"ridge": {"features": features, "method": "kernel_ridge"}},
    )
    scores = metrics(run_stages(tmp_path / "study", params).root)["ridge"]
    assert scores["validation_accuracy"] == pytest.approx(scores["accuracy"], abs=0.2)


def test_other_test_images_change_no_fitted_model(tmp_path):
    fitted, test_sets = [], set()
    for seed, test in enumerate([{"test/a": 3, "test/b": 3}, {"test/b": 7}], 1):
        images = class_folders(tmp_path / f"images{seed}", {"train/a": 15, "train/b": 15})
        study = run_stages(
            tmp_path / f"study{seed}", folder_params(class_folders(images, test, seed))
        ).root
        paths = [*study.glob("data/steps/*"), *study.glob("data/models/*")]
        paths.append(study / "data/images" / IMAGE_STEP_FILE)
        fitted.append({path.name: path.read_bytes() for path in paths})
        test_sets.add(metrics(study)["knn"]["test_set"])
    assert fitted[0] == fitted[1]
    assert (len(fitted[0]), len(test_sets)) == (6, 2)


def test_shifted_copies_follow_their_original_and_caps_count_originals(tmp_path):
    images = class_folders(tmp_path / "images", {"a": 20, "b": 10})
    study = run_stages(tmp_path / "study", folder_params(images, shifted_copies=2))
    split = study.split
    assert split.shifts.tolist() == [0, 1, 2] * 24
    assert len(split.validation()) == 5
    assert np.bincount(split.labels[split.capped(split.training(), 7)]).tolist() == [21, 18]
    original, _, second = study.workspace.images(slice(3))
    np.testing.assert_array_equal(second, shifted(original, 2, 0.06))


def test_the_best_candidate_wins_wherever_it_is_listed(tmp_path):
    orders = {"first": [3, 300, 200], "middle": [300, 3, 200], "last": [200, 300, 3]}
    experiments = {
        name: {"features": "hog", "method": "knn", "k": ks} for name, ks in orders.items()
    }
    study = run_stages(tmp_path, digit_params(experiments=experiments))
    assert [study.model(name).classifier.k for name in orders] == [3, 3, 3]


def test_experiments_rank_by_validation_and_never_by_test(tmp_path):
    experiments = {name: {"features": "hog", "method": "majority"} for name in "abc"}
    study = run_stages(tmp_path, digit_params(experiments=experiments))
    for name, validation, loss, test in (
        ("a", 0.7, 0.1, 0.9),
        ("b", 0.8, 0.5, 0.8),
        ("c", 0.8, 0.4, 0.1),
    ):
        scores = {"validation_accuracy": validation, "validation_log_loss": loss, "accuracy": test}
        write_json(tmp_path / f"metrics/{name}.json", scores)
    assert list(study.ranked_metrics()) == ["c", "b", "a"]


@pytest.mark.parametrize("refit", [False, True])
def test_refit_decides_whether_the_validation_images_are_learned_from(tmp_path, refit):
    study = run_stages(tmp_path, digit_params(selection={"refit": refit}))
    held_out = 0 if refit else len(study.split.validation())
    assert len(study.model("hog_knn").classifier.labels_) == len(study.split.folds) - held_out


THREE_SETS = {
    "hog": {"method": "hog", "cell": 4},
    "pixels": {"method": "pixels", "colour": False},
    "lbp": {"method": "lbp", "grid": 1},
}


def test_nested_weights_take_effect_and_no_matrix_is_copied(tmp_path):
    combinations = {
        "inner": {"features": ["hog", "pixels"], "weights": [3, 1]},
        "outer": {"features": ["inner", "lbp"]},
    }
    experiments = {"knn": {"features": "outer", "method": "knn"}}
    study = run_stages(
        tmp_path,
        digit_params(features=THREE_SETS, combinations=combinations, experiments=experiments),
    )
    features, rows = study.workspace.features("outer"), study.split.training()
    blocks = np.hsplit(features.read(rows), np.cumsum(features.widths())[:-1])
    np.testing.assert_allclose(
        [b.var(axis=0).sum() for b in blocks], [3 / 6, 1 / 6, 2 / 6], rtol=1e-3
    )
    assert [path.name for path in (tmp_path / "data/features/outer").iterdir()] == ["about.json"]

    development, test = study.split.development, study.split.test
    plain = NearestNeighbours().fit(features.read(development), study.split.names(development))
    predicted = study.model("knn").predict(list(study.workspace.images(test)))
    np.testing.assert_array_equal(predicted, plain.predict(features.read(test)))


def test_gamma_factors_take_effect_beside_a_combinations_weights(tmp_path):
    combinations = {"all": {"features": list(THREE_SETS), "weights": [6, 3, 1]}}
    experiments = {
        "ridge": {"features": "all", "method": "kernel_ridge", "gamma_factors": [4, 1, 0.25]}
    }
    study = run_stages(
        tmp_path,
        digit_params(features=THREE_SETS, combinations=combinations, experiments=experiments),
    )
    features, split = study.workspace.features("all"), study.split
    X, test = features.read(split.development), features.read(split.test)
    found = study.model("ridge").classifier.class_scores(test)

    def error(weights, gamma_factors):
        ridge = KernelRidgeClassifier(
            blocks=features.widths(), weights=weights, gamma_factors=gamma_factors
        )
        return np.abs(ridge.fit(X, split.names(split.development)).class_scores(test) - found).max()

    assert error([6, 3, 1], [4, 1, 0.25]) < 0.02 < 0.05 < error([1, 1, 1], [4, 1, 0.25])
    assert error([6, 3, 1], [1, 1, 1]) > 0.05


def test_sets_that_earn_no_weight_are_left_out_of_the_model(tmp_path):
    features = THREE_SETS | {"constant": {"method": "colour_histogram", "bins": 1}}
    params = digit_params(
        features=features,
        combinations={"all": {"features": list(features)}},
        experiments={"sum": {"features": "all", "method": "kernel_sum"}},
    )
    study = run_stages(tmp_path, params)
    model = study.model("sum")
    assert "constant" not in model.steps
    predicted = model.predict(list(study.workspace.images(study.split.test)))
    accuracy = np.mean(predicted == study.split.names(study.split.test))
    assert accuracy == pytest.approx(metrics(tmp_path)["sum"]["accuracy"], abs=1e-5)
    assert accuracy > 0.95
