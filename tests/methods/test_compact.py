import numpy as np
import pytest
from helpers import blobs

from classicvision.core.errors import InputError
from classicvision.export import storage
from classicvision.models import CompactClassifier
from classicvision.models.compact import ridge


def file_bytes(model, folder):
    storage.save(folder / "model", "step", {"it": model})
    return (folder / "model").stat().st_size


def signs(seed, rows):
    """Classes that no linear rule tells apart."""
    X = np.random.default_rng(seed).normal(size=(rows, 40))
    X[:, :4] *= 3
    return X, X[:, 1] * X[:, 3] > 0


@pytest.mark.parametrize("shape", [(700, 900), (900, 600)], ids=["wide", "tall"])
def test_ridge_is_the_plain_formula(shape, monkeypatch):
    monkeypatch.setattr(ridge, "CHUNK_ROWS", 250)
    rng = np.random.default_rng(0)
    X, Y = rng.normal(size=shape).astype(np.float32), rng.random((shape[0], 3), np.float32)
    stops = [600, len(X)]
    for stop, weights in zip(stops, ridge.ridge_weights(X.__getitem__, Y, 50, stops), strict=True):
        A = X[:stop].astype(float)
        expected = np.linalg.solve(A.T @ A + 50 * np.eye(shape[1]), A.T @ Y[:stop])
        np.testing.assert_allclose(weights, expected, atol=1e-4)


@pytest.mark.parametrize("mirror", [False, True])
def test_products_learn_what_linear_weights_cannot(mirror):
    training, test = signs(0, 400), signs(1, 400)
    assert CompactClassifier(mirror=mirror).fit(*training).score(*test) > 0.8
    assert CompactClassifier(mirror=mirror, products=0).fit(*training).score(*test) < 0.6


def test_mirrored_images_get_the_same_scores():
    X, y = signs(0, 300)
    model = CompactClassifier(mirror=True).fit(X, y)
    mirrored = X * np.resize([1, -1], 40)
    np.testing.assert_allclose(model.class_scores(mirrored), model.class_scores(X), atol=1e-5)


@pytest.mark.parametrize("megabytes", [0.0065, 0.008, 0.012])
def test_products_keep_to_the_limit(megabytes, tmp_path):
    model = CompactClassifier(megabytes=megabytes).fit(*signs(0, 300))
    assert model.quadratic_
    assert file_bytes(model, tmp_path) <= megabytes * 1e6


def test_the_least_useful_blocks_make_way(tmp_path):
    X, y = blobs(0, 200, 300, classes=20)
    noise = np.random.default_rng(1).normal(size=X.shape)
    joined = np.hstack([noise, X, noise[::-1]]).astype(np.float16)
    model = CompactClassifier(megabytes=0.016, blocks=[300] * 3).fit(joined, y)
    assert model.kept_blocks_ == [1]
    assert model.score(joined, y) == 1
    pruned, _ = model.pruned()
    assert file_bytes(pruned, tmp_path) <= 16_000
    scores = pruned.class_scores(joined[:, 300:600])
    np.testing.assert_array_equal(scores, model.class_scores(joined))
    with pytest.raises(InputError, match=r"needs 0\.01\d+ MB for 20 classes"):
        CompactClassifier(megabytes=0.01, blocks=[300] * 3).fit(joined, y)


def test_the_size_does_not_grow_with_the_examples(tmp_path):
    models = [CompactClassifier(products=0).fit(*blobs(0, rows, 50)) for rows in (60, 600)]
    few, many = (file_bytes(model, tmp_path) for model in models)
    assert abs(many - few) < 100


def test_validation_scores_owe_nothing_to_validation_labels():
    X, y = signs(0, 400)
    wrong = np.concatenate([y[:300], np.zeros(100, bool)])
    model = CompactClassifier(class_weight="balanced")
    scores = model.held_out_scores(X, wrong, np.repeat([-1, 0], [300, 100]))
    alone = CompactClassifier(class_weight="balanced").fit(X[:300], y[:300])
    np.testing.assert_allclose(scores, alone.class_scores(X[300:]), atol=0.01)
    assert model.class_scores(X[300:])[:, 0].mean() > scores[:, 0].mean() + 0.1


def test_constant_features_give_the_commonest_class():
    y = np.arange(40) % 4 == 0
    model = CompactClassifier().fit(np.ones((40, 6)), y)
    assert not model.predict(np.ones((3, 6))).any()


def test_cross_validation_equals_separate_fits():
    X, y = blobs(5, 240, 12)
    folds = np.arange(len(X)) % 4 - 1
    model = CompactClassifier(blocks=[4, 8])
    scores = model.held_out_scores(X, y, folds)
    alone = CompactClassifier(blocks=[4, 8]).fit(X[folds != 1], y[folds != 1])
    np.testing.assert_allclose(
        scores[folds[folds >= 0] == 1], alone.class_scores(X[folds == 1]), atol=0.02
    )
    whole = CompactClassifier(blocks=[4, 8]).fit(X, y)
    np.testing.assert_allclose(model.class_scores(X), whole.class_scores(X), atol=0.02)
