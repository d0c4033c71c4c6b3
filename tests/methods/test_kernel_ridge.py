import numpy as np
import pytest
from helpers import blobs
from sklearn.metrics.pairwise import rbf_kernel

from classicvision.models import KernelRidgeClassifier
from classicvision.numerics import cholesky

MIRROR = np.resize([1, -1], 6)


@pytest.fixture(autouse=True)
def several_panels(monkeypatch):
    monkeypatch.setattr(cholesky, "PANEL_ROWS", 64)


def plain_formula(X, y, queries, blocks=(6,), weights=(1,), mirror=False):
    mean = X.mean(axis=0) * (MIRROR > 0 if mirror else 1)
    X, queries, cuts = X - mean, queries - mean, np.cumsum(blocks)[:-1]

    def kernel(A):
        views = [A, A * MIRROR] if mirror else [A]
        return sum(
            weight * rbf_kernel(a, b, 0.5 / np.mean(np.sum(b * b, axis=1)))
            for view in views
            for a, b, weight in zip(np.hsplit(view, cuts), np.hsplit(X, cuts), weights, strict=True)
        ) / (len(views) * sum(weights))

    return kernel(queries) @ np.linalg.solve(kernel(X) + 0.1 * np.eye(len(X)), np.eye(3)[y] - 1 / 3)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("summed", [{}, {"blocks": [2, 4], "weights": [1, 3]}])
def test_exact_solver(mirror, summed):
    X, y = blobs(0)
    scores = KernelRidgeClassifier(alpha=0.1, mirror=mirror, **summed).fit(X, y).class_scores(X + 1)
    np.testing.assert_allclose(
        scores, plain_formula(X, y, X + 1, mirror=mirror, **summed), atol=1e-3
    )


def test_mirrored_images_get_the_same_scores():
    X, y = blobs(1)
    model = KernelRidgeClassifier(mirror=True).fit(X, y)
    np.testing.assert_allclose(model.class_scores(X * MIRROR), model.class_scores(X), atol=1e-3)


def test_past_the_budget_it_converges_to_the_exact_solution(monkeypatch):
    X, y = blobs(2, 600)
    sizes, build = [], cholesky.Cholesky
    monkeypatch.setattr(cholesky, "Cholesky", lambda *a: sizes.append(a[1]) or build(*a))
    model = KernelRidgeClassifier(alpha=0.1, memory_gb=1e-4, epochs=40).fit(X, y)
    assert 2 * max(sizes) ** 2 <= 1e5
    np.testing.assert_allclose(model.class_scores(X), plain_formula(X, y, X), atol=0.01)


@pytest.mark.parametrize("memory_gb", [None, 1e-4])
def test_validation_scores_owe_nothing_to_validation_labels(memory_gb):
    X, y = blobs(3)
    settings = {"alpha": 0.1, "memory_gb": memory_gb, "class_weight": "balanced"}
    wrong = np.concatenate([y[:230], np.zeros(70, int)])
    scores = KernelRidgeClassifier(**settings).fit_and_validate(X, wrong, 230)
    alone = KernelRidgeClassifier(**settings).fit(X[:230], y[:230])
    np.testing.assert_allclose(scores, alone.class_scores(X[230:]), atol=1e-3)


def test_a_singular_matrix_raises_the_ridge():
    X, y = blobs(4, 50)
    with pytest.warns(UserWarning, match="not positive definite"):
        model = KernelRidgeClassifier(alpha=1e-12).fit(np.tile(X, (4, 1)), np.tile(y, 4))
    assert model.alpha_ > 1e-12
    assert model.score(X, y) > 0.9
