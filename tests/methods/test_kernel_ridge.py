import numpy as np
import pytest
from helpers import blobs
from sklearn.kernel_ridge import KernelRidge
from sklearn.metrics.pairwise import rbf_kernel

from classicvision.core.errors import InputError
from classicvision.export import migrations
from classicvision.models import KernelRidgeClassifier
from classicvision.models.kernel_ridge import block_kernel, solver
from classicvision.numerics import cholesky, conjugate_gradients, triangle


@pytest.fixture(autouse=True)
def several_tiles(monkeypatch):
    monkeypatch.setattr(cholesky, "PANEL_ROWS", 64)
    monkeypatch.setattr(triangle, "PANEL_COLUMNS", 64)
    monkeypatch.setattr(triangle, "TILE_ROWS", 128)
    monkeypatch.setattr(block_kernel, "TILE_ROWS", 128)
    monkeypatch.setattr(block_kernel, "TILE_COLUMNS", 100)


@pytest.fixture
def iterative(monkeypatch):
    monkeypatch.setattr(solver, "MOST_DIRECT_ROWS", 0)
    monkeypatch.setattr(solver, "MOST_LANDMARKS", 60)
    monkeypatch.setattr(solver, "TOLERANCE", 1e-4)


@pytest.fixture(params=["direct", "iterative"])
def either_solver(request):
    if request.param == "iterative":
        request.getfixturevalue("iterative")


def mirrored(X):
    return X * np.resize([1, -1], X.shape[1])


def plain_formula(X, y, queries, blocks=None, weights=(1,), mirror=False, gamma=0.5, alpha=0.1):
    mean = (X + mirrored(X) if mirror else 2 * X).mean(axis=0) / 2
    X, queries, cuts = X - mean, queries - mean, np.cumsum(blocks or [0])[:-1]

    def kernel(A):
        views = [A, mirrored(A)] if mirror else [A]
        return sum(
            weight * rbf_kernel(a, b, gamma / np.mean(np.sum(b * b, axis=1)))
            for view in views
            for a, b, weight in zip(np.hsplit(view, cuts), np.hsplit(X, cuts), weights, strict=True)
        ) / (len(views) * sum(weights))

    targets = np.eye(3)[y] - 1 / 3
    return kernel(queries) @ np.linalg.solve(kernel(X) + alpha * np.eye(len(X)), targets)


def stored_bytes(model):
    return sum(array.nbytes for part in model.examples_ for array in part)


@pytest.mark.parametrize("mirror", [False, True])
@pytest.mark.parametrize("summed", [{}, {"blocks": [2, 4], "weights": [1, 3]}])
def test_scores_are_those_of_the_plain_formula(either_solver, mirror, summed):
    X, y = blobs(0)
    scores = KernelRidgeClassifier(alpha=0.1, mirror=mirror, **summed).fit(X, y).class_scores(X + 1)
    expected = plain_formula(X, y, X + 1, mirror=mirror, **summed)
    np.testing.assert_allclose(scores, expected, atol=2e-3)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_wide_blocks_are_rounded_and_keep_their_scores(either_solver, dtype):
    X, y = blobs(1, 400, 1006)
    settings = {"blocks": [1000, 6], "weights": [3, 1], "mirror": True, "alpha": 0.1}
    model = KernelRidgeClassifier(**settings).fit(X[:300].astype(dtype), y[:300])
    assert stored_bytes(model) < X[:300].size * 4 / 3
    expected = plain_formula(X[:300], y[:300], X[300:], **settings)
    np.testing.assert_allclose(model.class_scores(X[300:].astype(dtype)), expected, atol=0.01)


def awkward_columns(case, rng, signal):
    noise = rng.normal(size=(len(signal), 300))
    quiet = noise + signal[:, None]
    return {
        "one loud column": np.hstack([300 * rng.normal(size=(len(signal), 1)), quiet]),
        "one quiet column": np.hstack([noise, 0.01 * signal[:, None]]),
        "a loud direction": quiet + 300 * rng.normal(size=(len(signal), 1)) * rng.normal(size=300),
        "heavy tails": rng.standard_t(1.2, size=noise.shape) + signal[:, None],
    }[case]


@pytest.mark.parametrize(
    "case", ["one loud column", "one quiet column", "a loud direction", "heavy tails"]
)
def test_rounding_is_left_out_where_it_would_hurt(case):
    y = np.arange(700) % 3
    X = awkward_columns(case, np.random.default_rng(0), y - 1.0)
    settings = {"gamma": 0.01, "alpha": 1e-6}
    scores = KernelRidgeClassifier(**settings).fit(X[:600], y[:600]).class_scores(X[600:])
    expected = plain_formula(X[:600], y[:600], X[600:], **settings)
    assert np.median(np.abs(scores - expected)) < 0.02


def test_mirrored_images_get_the_same_scores():
    X, y = blobs(1, 300, 600)
    model = KernelRidgeClassifier(mirror=True).fit(X, y)
    np.testing.assert_allclose(model.class_scores(mirrored(X)), model.class_scores(X), atol=1e-4)


@pytest.mark.parametrize("alpha", [0.1, 1e-4])
def test_memory_changes_the_work_and_not_the_answer(iterative, monkeypatch, alpha):
    X, y = blobs(2, 300, 400)
    tiles, compute = [], solver.System._tile
    monkeypatch.setattr(solver.System, "_tile", lambda *given: tiles.append(1) or compute(*given))
    answers, work = [], []
    for memory_gb in (1, 6e-5, 1e-9):
        tiles.clear()
        answers.append(KernelRidgeClassifier(alpha=alpha, memory_gb=memory_gb).fit(X, y))
        work.append(len(tiles))
        np.testing.assert_array_equal(answers[-1].dual_coef_, answers[0].dual_coef_)
    assert work[0] < work[1] < work[2]


@pytest.mark.parametrize("alpha", [1e-3, 1e-4, 1e-5])
def test_a_small_ridge_with_duplicates(either_solver, alpha):
    X, y = blobs(5, 200)
    twice, labels = np.tile(X, (2, 1)), np.tile(y, 2)
    model = KernelRidgeClassifier(gamma=0.1, alpha=alpha).fit(twice, labels)
    expected = plain_formula(twice, labels, X + 0.1, gamma=0.1, alpha=alpha)
    np.testing.assert_allclose(model.class_scores(X + 0.1), expected, atol=0.05)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_linear_kernel_with_a_tiny_ridge_is_scikit_learns(either_solver, dtype):
    X, y = blobs(6, 1000)
    scaled = (X - X.mean(axis=0)) / X.var(axis=0).sum() ** 0.5
    expected = KernelRidge(alpha=1e-6).fit(scaled, np.eye(3)[y] - 1 / 3).predict(scaled)
    model = KernelRidgeClassifier(kernel="linear", alpha=1e-6).fit(X.astype(dtype), y)
    np.testing.assert_allclose(model.class_scores(X.astype(dtype)), expected, atol=1e-3)


def test_validation_scores_owe_nothing_to_validation_labels(either_solver):
    X, y = blobs(3)
    settings = {"alpha": 0.1, "class_weight": "balanced"}
    wrong = np.concatenate([y[:230], np.zeros(70, int)])
    model = KernelRidgeClassifier(**settings)
    scores = model.held_out_scores(X, wrong, np.repeat([-1, 0], [230, 70]))
    alone = KernelRidgeClassifier(**settings).fit(X[:230], y[:230])
    np.testing.assert_allclose(scores, alone.class_scores(X[230:]), atol=2e-3)
    assert model.class_scores(X[230:])[:, 0].mean() > scores[:, 0].mean() + 0.1


def test_a_singular_matrix_raises_the_ridge_or_is_refused():
    X, y = np.ones((50, 2)), np.arange(50) % 2
    with pytest.warns(UserWarning, match="raised alpha"):
        assert KernelRidgeClassifier(alpha=5e-17).fit(X, y).alpha_ > 1e-16
    with pytest.raises(InputError, match="Raise alpha"):
        KernelRidgeClassifier(alpha=1e-30).fit(X, y)


def test_a_solve_that_does_not_converge_is_refused(iterative, monkeypatch):
    monkeypatch.setattr(conjugate_gradients, "MOST_STEPS", 1)
    with pytest.raises(InputError, match="Raise alpha"):
        KernelRidgeClassifier(alpha=1e-3).fit(*blobs(0))


def test_half_precision_must_be_finite():
    X, y = blobs(0)
    X[7, 1] = np.inf
    with pytest.raises(ValueError, match="infinity"):
        KernelRidgeClassifier().fit(X.astype(np.float16), y)


def test_format_1_examples_with_blocks_and_mirror():
    X, y = blobs(0)
    model = KernelRidgeClassifier(blocks=[2, 4], mirror=True).fit(X, y)
    expected = model.class_scores(X)
    old = vars(model) | {"examples_": np.hstack([floats for _, _, floats, _ in model.examples_])}
    del old["float_columns_"]
    model.__dict__ = migrations.upgrade_state(old, 1, "models", "kernel_ridge")
    np.testing.assert_allclose(model.class_scores(X), expected, atol=1e-3)
