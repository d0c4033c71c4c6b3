import numpy as np
import pytest
from helpers import blobs, digit_images
from sklearn.datasets import load_breast_cancer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC

from classicvision.models import LinearSVM, MajorityClassifier, NearestNeighbours, SVMForest
from classicvision.models.forest.splits import fit_split
from classicvision.numerics.linalg import softmax
from classicvision.training.calibration import calibrate
from classicvision.training.metrics import accuracies, confusion_matrix, per_class_scores


@pytest.mark.parametrize("p", [1, 2, 3.5])
def test_neighbours_agree_with_scikit_learn(p):
    X, y = blobs(0, 500, classes=5)
    ours, theirs = NearestNeighbours(k=6, p=p), KNeighborsClassifier(6, p=p)
    np.testing.assert_array_equal(
        ours.fit(X, y).predict(X + 0.3), theirs.fit(X, y).predict(X + 0.3)
    )


@pytest.mark.parametrize("C", [0.01, 1, 30])
def test_linear_svm_agrees_with_liblinear(C):
    X, y = blobs(1, classes=4)
    theirs = LinearSVC(C=C, intercept_scaling=100, tol=1e-9, max_iter=10**5).fit(X, y)
    ours = LinearSVM(C=C, tol=1e-12).fit(X, y)
    np.testing.assert_allclose(ours.class_scores(X), theirs.decision_function(X), atol=0.01)


@pytest.mark.parametrize("seed", range(10))
def test_linear_svm_gets_near_the_optimum_on_badly_scaled_features(seed):
    rng = np.random.default_rng(seed)
    X, y = blobs(seed, rng.integers(30, 600), rng.integers(2, 40), 2)
    X = np.float32(X * 10 ** rng.uniform(-1, 1, X.shape[1]) + rng.choice([0, 50]))
    C, centred = 10 ** rng.uniform(-2, 1), X - X.mean(axis=0, dtype=float)

    def objective(weights, scores):
        return weights @ weights / 2 + C * np.sum(np.maximum(1 - (2 * y - 1) * scores, 0) ** 2)

    ours = LinearSVM(C=C).fit(X, y)
    theirs = LinearSVC(C=C, dual=False, intercept_scaling=100, tol=1e-9).fit(centred, y)
    least = objective(theirs.coef_[0], theirs.decision_function(centred))
    assert objective(ours.coef_[1], ours.class_scores(X)[:, 1]) < 1.01 * least


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("classes", [2, 4])
def test_linear_svm_with_one_column_far_larger(classes, dtype):
    X, y = blobs(0, 400, 12, classes)
    X[:, 3] *= 10_000
    theirs = LinearSVC(dual=False, intercept_scaling=100, tol=1e-12).fit(X, y)
    assert np.mean(LinearSVM().fit(X.astype(dtype), y).predict(X) == theirs.predict(X)) > 0.99


def test_linear_svm_on_measurements_in_different_units():
    X, y = load_breast_cancer(return_X_y=True)
    theirs = LinearSVC(dual=False, intercept_scaling=100, tol=1e-12).fit(X, y)
    assert np.mean(LinearSVM().fit(X, y).predict(X) == theirs.predict(X)) > 0.99


@pytest.mark.parametrize("class_weight", ["balanced", {0: 20, 1: 0.3}])
@pytest.mark.parametrize("classes", [2, 4])
def test_linear_svm_weighs_classes_as_liblinear_does(classes, class_weight):
    X, y = blobs(1, classes=classes)
    y[::3] = 1
    theirs = LinearSVC(class_weight=class_weight, dual=False, intercept_scaling=100, tol=1e-12)
    ours = LinearSVM(class_weight=class_weight, tol=1e-12).fit(X, y)
    np.testing.assert_allclose(
        ours.decision_function(X), theirs.fit(X, y).decision_function(X), atol=0.01
    )


@pytest.mark.parametrize("p", [1, 2])
@pytest.mark.parametrize(("dtype", "factor"), [(np.float32, 1e8), (np.float64, 1e18)])
def test_one_huge_row_moves_no_other_neighbour(p, dtype, factor):
    X, y = blobs(2)
    queries = X + 0.3
    X[0] *= factor
    theirs = KNeighborsClassifier(p=p, algorithm="kd_tree").fit(X, y)
    ours = NearestNeighbours(p=p).fit(X.astype(dtype), y)
    np.testing.assert_array_equal(ours.predict(queries.astype(dtype)), theirs.predict(queries))


def test_one_huge_row_does_not_blind_the_forest():
    X, y = blobs(2)
    spoiled = np.vstack([X[:1] * 1e9, X[1:200]])
    clean = SVMForest().fit(X[:200], y[:200]).score(X[200:], y[200:])
    assert SVMForest().fit(spoiled, y[:200]).score(X[200:], y[200:]) > clean - 0.1


@pytest.mark.parametrize(
    ("classifier", "factor"), [(LinearSVM(), 1e7), (NearestNeighbours(), 1e30)], ids=repr
)
def test_a_row_too_large_to_work_with_is_named(classifier, factor):
    X, y = blobs(2)
    X[17] *= factor
    with pytest.raises(ValueError, match="Row 17 of X"):
        classifier.fit(np.float32(X), y)


def test_majority():
    assert (
        MajorityClassifier().fit(np.eye(3), ["b", "a", "b"]).predict(np.eye(3)).tolist()
        == ["b"] * 3
    )


def test_a_node_learns_liblinears_plane():
    X, y = blobs(2, 200, 5, 2)
    X = (X / 3).astype(np.float32)
    plane, _ = fit_split(X, np.arange(200), 2.0 * y - 1, 0.3, 0)
    expected = LinearSVC(C=0.3, loss="hinge", max_iter=10**5).fit(X, y).coef_[0]
    assert np.linalg.norm(plane - expected) < 0.1 * np.linalg.norm(expected)


def test_forest_gains_from_trees_and_from_choosing_splits():
    images, y = digit_images(1200)
    X = images.reshape(len(y), -1)
    one, many = (SVMForest(trees=n).fit(X[:600], y[:600]) for n in (1, 30))
    assert many.score(X[600:], y[600:]) > one.score(X[600:], y[600:]) + 0.03
    np.testing.assert_array_equal(one.trees_[0]["planes"], many.trees_[0]["planes"])
    chosen = SVMForest(trees=30, splits=8).fit(X[:600], y[:600])
    nodes = [sum(len(tree["links"]) for tree in forest.trees_) for forest in (chosen, many)]
    assert nodes[0] < nodes[1]


def test_a_node_that_cannot_be_split_is_a_leaf():
    forest = SVMForest().fit(np.ones((5, 3)), [0, 1, 1, 1, 2])
    assert forest.predict(np.ones((1, 3))) == 1


@pytest.mark.parametrize("inverse_temperature", [0.05, 1, 40])
def test_calibration_recovers_the_true_inverse_temperature(inverse_temperature):
    rng = np.random.default_rng(0)
    scores = 2 * rng.normal(size=(5000, 4)) / inverse_temperature
    labels = rng.multinomial(1, softmax(scores * inverse_temperature)).argmax(axis=1)
    assert calibrate(scores, labels, np.ones(4))[0] == pytest.approx(inverse_temperature, rel=0.06)


def test_a_few_right_answers_do_not_make_certainty():
    scores = np.eye(2)[[0, 1] * 4]
    assert softmax(scores * calibrate(scores, scores.argmax(axis=1), np.ones(2))[0]).max() < 0.96


def test_a_class_with_no_test_image_distorts_nothing():
    confusion = confusion_matrix(np.array([0, 0, 0, 2]), np.array([0, 0, 1, 2]), 3)
    assert accuracies(confusion) == {"accuracy": 0.75, "balanced_accuracy": 0.83333}
    assert [row["f1"] for row in per_class_scores(confusion, list("abc"))] == [0.8, None, 1.0]
