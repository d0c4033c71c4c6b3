import numpy as np
import pytest
from helpers import blobs
from sklearn import decomposition
from sklearn.datasets import load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from classicvision.reduction import PCA, Concatenation, FisherLDA, KernelRows


def assert_same_axes(ours, theirs, correlation=0.9999):
    for a, b in zip(ours.T, theirs.T, strict=True):
        assert abs(np.corrcoef(a, b)[0, 1]) > correlation


@pytest.mark.parametrize("shape", [(300, 20), (20, 300)])
@pytest.mark.parametrize("setting", [{"components": 5}, {"variance": 0.8}])
def test_pca_agrees_with_scikit_learn(shape, setting):
    X, _ = blobs(0, *shape)
    expected = decomposition.PCA(*setting.values(), svd_solver="full").fit_transform(X)
    np.testing.assert_allclose(PCA(**setting).fit_transform(X), expected, atol=1e-4)


@pytest.mark.parametrize("shape", [(30_000, 40), (4200, 1100)])
def test_pca_in_tiles_and_for_a_few_of_many_axes(shape):
    X = np.random.default_rng(0).normal(100, 1 + 0.5 ** np.arange(shape[1]) * 30, shape)
    expected = decomposition.PCA(4, svd_solver="covariance_eigh").fit_transform(X)
    np.testing.assert_allclose(PCA(components=4).fit_transform(np.float32(X)), expected, atol=2e-3)


def test_pca_whitens_and_keeps_the_mirror_layout():
    X, _ = blobs(1, 400, 12)
    assert np.ptp(PCA(whiten=1.0).fit_transform(X).std(axis=0)) < 1e-4
    pca = PCA(components=6, mirror=True, normalise=True).fit(X)
    mirrored = pca.transform(X * np.resize([1, -1], 12))
    np.testing.assert_allclose(mirrored, pca.transform(X) * np.resize([1, -1], 6))


def test_lda_agrees_with_scikit_learn():
    X, y = blobs(2, 400, 10, 4)
    expected = LinearDiscriminantAnalysis().fit_transform(X, y)
    assert_same_axes(FisherLDA(shrinkage=1e-9).fit_transform(X, y), expected)


@pytest.mark.parametrize("shape", [(400, 10), (30, 50)])
def test_lda_continues_with_the_principal_components_of_the_rest(shape):
    X, y = blobs(3, *shape)
    scores = FisherLDA(components=5).fit_transform(X, y)
    centred = X - X.mean(axis=0)
    rest = centred - scores[:, :2] @ np.linalg.lstsq(scores[:, :2], centred)[0]
    assert_same_axes(scores[:, 2:], decomposition.PCA(3).fit_transform(rest))


@pytest.mark.parametrize("reducer", [PCA(components=40), FisherLDA(components=40)])
def test_more_components_than_samples(reducer):
    with pytest.raises(ValueError, match="40 components in 12 sample"):
        reducer.fit(*blobs(0, 12, 100))


def test_lda_on_measurements_in_different_units():
    X, y = load_wine(return_X_y=True)
    assert_same_axes(
        FisherLDA().fit_transform(X, y), LinearDiscriminantAnalysis().fit_transform(X, y), 0.999
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(300, 20), (20, 300)])
def test_lda_ignores_units_and_constant_columns(shape, dtype):
    X, y = blobs(5, *shape)
    units = 10 ** np.random.default_rng(0).uniform(-4, 4, shape[1])
    other = np.column_stack([X * units, np.full(len(X), 0.1), np.zeros(len(X))]).astype(dtype)
    expected = np.abs(FisherLDA().fit_transform(X, y))
    np.testing.assert_allclose(
        np.abs(FisherLDA().fit_transform(other, y)), expected, rtol=0.01, atol=0.01
    )


@pytest.mark.parametrize("whiten", [0.0, 1.0])
@pytest.mark.parametrize("shape", [(300, 20), (30, 200)])
def test_pca_with_one_huge_row(shape, whiten):
    X = np.float32(blobs(6, *shape)[0])
    X[4] *= 1e5
    theirs = decomposition.PCA(4, whiten=bool(whiten), svd_solver="full")
    expected = theirs.fit_transform(np.float64(X))
    found = PCA(components=4, whiten=whiten).fit_transform(X)
    assert found.dtype == np.float32
    np.testing.assert_allclose(found / found.std(), expected / expected.std(), rtol=0.01, atol=0.01)
    assert_same_axes(found, expected)


@pytest.mark.parametrize("reducer", [PCA(), FisherLDA()], ids=repr)
def test_a_row_too_large_to_work_with_is_named(reducer):
    X, y = blobs(6)
    X[4] *= 1e10
    with pytest.raises(ValueError, match="Row 4 of X"):
        reducer.fit(X, y)


def test_a_few_rows_among_copies_of_one_are_not_taken_for_huge():
    X = np.float32(1 + 1e-7 * np.random.default_rng(0).normal(size=(100, 5)))
    X[0] = 50
    assert PCA(components=1).fit_transform(X).argmax() == 0


def test_kernel_rows():
    X = np.random.default_rng(0).random((20, 5))
    expected = np.minimum(X[:3, None], X).sum(axis=2)
    np.testing.assert_allclose(KernelRows().fit(X).transform(X[:3]), expected, rtol=1e-5)


def test_concatenation_gives_each_block_its_weight():
    X = blobs(4)[0] * [1, 1, 90, 90, 90, 90]
    variances = Concatenation(blocks=[2, 4], weights=[3, 1]).fit_transform(X).var(axis=0)
    np.testing.assert_allclose([variances[:2].sum(), variances[2:].sum()], [0.75, 0.25], rtol=1e-5)
