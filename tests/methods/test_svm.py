import numpy as np
import pytest
from helpers import blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import chi2_kernel, pairwise_kernels
from sklearn.svm import SVC

from classicvision.models import KernelSVC
from classicvision.models.svm import kernel_rows, optimiser, pairs, row_cache
from classicvision.models.svm.row_cache import RowCache
from classicvision.numerics.kernels import Kernel


def intersection(A, B):
    return np.minimum(A[:, None], B).sum(axis=2)


def assert_same_solution(ours, theirs, X):
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=0.01)
    assert np.mean(ours.predict(X) == theirs.predict(X)) >= 0.995


@pytest.mark.parametrize("seed", range(12))
def test_agrees_with_libsvm_on_random_problems(seed):
    rng = np.random.default_rng(seed)
    X, y = blobs(seed, rng.integers(40, 1500), rng.choice([2, 9, 150]), rng.integers(2, 6))
    settings = {
        "kernel": ["rbf", "linear", "poly"][seed % 3],
        "C": rng.choice([0.1, 1, 5]),
        "gamma": rng.choice(["scale", "auto"]).item(),
        "coef0": 1.0,
        "class_weight": [None, "balanced", {0: 3}][seed // 4],
        "decision_function_shape": "ovo",
        "tol": 1e-4,
    }
    weights = rng.uniform(0.5, 2, len(y)) if seed % 2 and seed // 4 != 1 else None
    ours, theirs = KernelSVC(**settings).fit(X, y, weights), SVC(**settings).fit(X, y, weights)
    assert_same_solution(ours, theirs, X + 0.1)


@pytest.mark.parametrize("classes", [2, 4])
def test_learned_attributes_are_laid_out_as_in_scikit_learn(classes):
    X, y = blobs(1, 120, classes=classes)
    ours, theirs = KernelSVC(tol=1e-6).fit(X, y), SVC(tol=1e-6).fit(X, y)
    for name in ("support_", "n_support_", "support_vectors_", "dual_coef_", "intercept_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-3)
    assert_same_solution(ours, theirs, X)


@pytest.mark.parametrize(
    ("settings", "reference"),
    [
        ({"kernel": "intersection"}, {"kernel": intersection}),
        ({"kernel": "chi2", "gamma": 1.0}, {"kernel": chi2_kernel}),
        ({"kernel": "sigmoid", "gamma": 0.02}, {"kernel": "sigmoid", "gamma": 0.02}),
    ],
)
def test_other_kernels(settings, reference):
    X, y = blobs(2)
    X, shared = np.abs(X), {"decision_function_shape": "ovo", "tol": 1e-5}
    ours, theirs = KernelSVC(**settings, **shared), SVC(**reference, **shared)
    assert_same_solution(ours.fit(X, y), theirs.fit(X, y), X + 0.1)


@pytest.mark.parametrize("classes", [2, 4])
def test_a_linear_kernel_has_weights(classes):
    X, y = blobs(1, 120, classes=classes)
    ours, theirs = KernelSVC(kernel="linear", tol=1e-6), SVC(kernel="linear", tol=1e-6)
    np.testing.assert_allclose(ours.fit(X, y).coef_, theirs.fit(X, y).coef_, atol=1e-3)
    assert not hasattr(KernelSVC().fit(X, y), "coef_")


def test_one_huge_row_moves_no_other_margin():
    X, y = blobs(5, classes=2)
    spoiled = np.float32(np.vstack([X[:1] * 1e12, X[1:]]))
    ours, theirs = KernelSVC(gamma=0.1).fit(spoiled, y), SVC(gamma=0.1).fit(spoiled, y)
    assert_same_solution(ours, theirs, np.float32(X))


def test_precomputed_kernel():
    X, y = blobs(3, classes=2)
    gram = pairwise_kernels(X, metric="rbf")
    ours, theirs = KernelSVC(kernel="precomputed"), SVC(kernel="precomputed")
    assert_same_solution(ours.fit(gram, y), theirs.fit(gram, y), gram[:50])


def test_a_pair_that_does_not_fit_the_budget():
    import tracemalloc

    X, y = blobs(4, 5000, 10, 2)
    y[::7] = 0
    roomy = KernelSVC(tol=1e-4).fit(X, y)
    tracemalloc.start()
    tight = KernelSVC(tol=1e-4, cache_size=16).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6 < len(roomy.support_) * len(X) * 4
    assert_same_solution(tight, roomy, X)


def test_settled_rows_give_way_before_more_memory_is_touched(monkeypatch):
    X, y = blobs(7, 9000, 10, 2)
    y[::4] = 0
    caches = []
    monkeypatch.setattr(pairs, "RowCache", lambda *a: caches.append(RowCache(*a)) or caches[-1])
    keeping = KernelSVC(C=0.05, tol=1e-4).fit(X, y)
    monkeypatch.setattr(row_cache, "AMPLE_VALUES", 0)
    assert_same_solution(KernelSVC(C=0.05, tol=1e-4).fit(X, y), keeping, X)
    assert caches[1].used < 0.8 * caches[0].used
    assert_same_solution(keeping, SVC(C=0.05, tol=1e-4).fit(X, y), X[:500])


def test_a_hard_pair_is_shrunk_to_the_same_optimum(monkeypatch):
    X, y = blobs(8, 2500, 4, 2)
    y[::5] = 0
    sizes = []
    monkeypatch.setattr(optimiser, "RowCache", lambda m, f: sizes.append(len(m)) or RowCache(m, f))
    assert_same_solution(KernelSVC(C=30, tol=1e-4).fit(X, y), SVC(C=30, tol=1e-4).fit(X, y), X)
    assert 0 < max(sizes) < len(X) / 3


@pytest.mark.parametrize("cache_size", [None, 1])
def test_wide_rows_take_values_from_cached_rows(monkeypatch, cache_size):
    monkeypatch.setattr(kernel_rows, "WIDE", 1)
    X, y = blobs(9, 2000, 20, 2)
    y[::3] = 0
    ours = KernelSVC(tol=1e-4, cache_size=cache_size).fit(X, y)
    assert_same_solution(ours, SVC(tol=1e-4).fit(X, y), X)


@pytest.mark.parametrize("rare", [1, 30])
def test_a_rare_class_among_many_rows(rare):
    X, _ = blobs(10, 2000, 5, 2)
    y = np.arange(len(X)) < rare
    settings = {"class_weight": "balanced", "tol": 1e-4}
    assert_same_solution(KernelSVC(**settings).fit(X, y), SVC(**settings).fit(X, y), X)


@pytest.mark.parametrize(
    ("rows", "columns", "classes", "cache_size"),
    [(5000, 10, 2, None), (4200, 400, 2, None), (1500, 130, 3, None), (3000, 10, 3, 10)],
)
def test_the_thread_count_changes_no_bit(monkeypatch, rows, columns, classes, cache_size):
    monkeypatch.setattr(kernel_rows, "LEAST_SHARE", 2**14)
    monkeypatch.setattr(optimiser, "SPLIT_SIZE", 4000)
    X, y = blobs(11, rows, columns, classes)
    y[::9] = 0
    margins = []
    for threads in ("1", "3"):
        monkeypatch.setenv("CLASSICVISION_THREADS", threads)
        svm = KernelSVC(cache_size=cache_size, decision_function_shape="ovo")
        margins.append(svm.fit(np.float32(X), y).decision_function(X[:600]))
    np.testing.assert_array_equal(*margins)


@pytest.mark.parametrize(("offset", "gamma"), [(1e4, 0.2), (0, 500.0)])
def test_far_off_or_spread_out_data_keeps_its_accuracy(offset, gamma):
    X, y = blobs(5, 300, 2, 2)
    ours, theirs = KernelSVC(gamma=gamma), SVC(gamma=gamma)
    assert_same_solution(ours.fit(X + offset, y), theirs.fit(X + offset, y), X + offset)


def test_unscaled_polynomial_ends_and_says_so():
    X, y = blobs(6, 200, 2, 2)
    with pytest.warns(ConvergenceWarning, match="Scale the features"):
        KernelSVC(kernel="poly", gamma=1.0).fit(X * 300, y)


def test_histogram_kernels_refuse_negative_features():
    with pytest.raises(ValueError, match="Negative values"):
        KernelSVC(kernel="chi2").fit(*blobs(0))


@pytest.mark.parametrize("name", ["linear", "poly", "rbf", "sigmoid", "chi2", "intersection"])
def test_kernel_values(name):
    X = np.random.default_rng(0).random((300, 7)) * (np.arange(7) > 0)
    settings = {"gamma": 0.3, "degree": 3, "coef0": 0.5}
    if name == "intersection":
        expected = intersection(X, X)
    else:
        expected = pairwise_kernels(X, metric=name, filter_params=True, **settings)
    kernel = Kernel(name, **settings)
    np.testing.assert_allclose(kernel.matrix(X, X), expected)
    np.testing.assert_allclose(kernel.matrix(X[:9], X), expected[:9])
    np.testing.assert_allclose(kernel.between(kernel.as_rows(X), kernel.as_columns(X)), expected)
    np.testing.assert_allclose(kernel.diagonal(X), expected.diagonal())
