import cv2
import numpy as np
import pytest
from helpers import noise
from numpy.lib.stride_tricks import sliding_window_view
from skimage.feature import hog, local_binary_pattern

from classicvision.features import (
    HOG,
    ColourHistogram,
    LocalBinaryPatterns,
    PatchCovariance,
    PatchFeatures,
    Pixels,
)
from classicvision.features.hog import laplacian_edges
from classicvision.features.lbp import pattern_codes
from classicvision.numerics.linalg import leading_axes
from classicvision.numerics.ranks import values_at_ranks

IMAGES = np.stack([noise(seed) for seed in range(12)])


def test_pixels_patch_by_patch():
    features = Pixels(patch=4).fit_transform(IMAGES)
    np.testing.assert_allclose(features[3, 48:96] * 255, IMAGES[3, :4, 4:8].ravel(), atol=1e-4)


def test_hog_has_the_published_geometry():
    assert HOG().fit_transform(IMAGES).shape == (12, 324)
    grey = IMAGES[..., 0]
    expected = hog(grey[0], 9, (8, 8), (2, 2))
    np.testing.assert_allclose(HOG(library="skimage").fit_transform(grey)[0], expected, atol=1e-6)


@pytest.mark.parametrize("colour", [False, True])
def test_hog_of_a_stack_is_opencvs_of_each_image(colour):
    images = [noise(seed, (27, 42, 3) if colour else (27, 42)) for seed in range(9)]
    descriptor = cv2.HOGDescriptor(
        (40, 24), (16, 16), (8, 8), (8, 8), 9, _winSigma=8, _gammaCorrection=True
    )
    expected = [descriptor.compute(image[:24, :40]).ravel() for image in images]
    np.testing.assert_array_equal(HOG(colour=colour).fit_transform(images), expected)


def test_edges_lie_on_a_step_and_nowhere_in_a_flat_image():
    images = np.full((2, 20, 20), 60, np.uint8)
    images[0, :, 10:] = 200
    edges = laplacian_edges(images, 2, 0.5)
    assert set(np.nonzero(edges[0])[1]) == {9, 10}
    assert not edges[1].any()


def test_colour_histogram():
    shares = ColourHistogram(bins=4, space="rgb", root=False).fit_transform(IMAGES)[0]
    expected = np.histogramdd(IMAGES[0].reshape(-1, 3), 4, [(0, 256)] * 3)[0].ravel() / 1024
    np.testing.assert_allclose(shares, expected)


@pytest.mark.parametrize("seed", range(12))
def test_binary_patterns_are_scikit_images(seed):
    rng = np.random.default_rng(seed)
    # Few grey levels make many ties, which rounding decides.
    levels = rng.integers(256, size=[2, 256][seed % 2], dtype=np.uint8)
    image, radius = rng.choice(levels, rng.integers(1, 90, 2)), 1 + seed // 2
    expected = local_binary_pattern(image, 8, radius, "nri_uniform")
    np.testing.assert_array_equal(pattern_codes(image, radius), expected)


def test_binary_patterns_ignore_brightness():
    dark = IMAGES[..., 0] // 2
    lbp = LocalBinaryPatterns().fit(dark)
    assert np.abs(lbp.transform(dark + 1) - lbp.transform(dark + 100)).mean() < 0.002


def test_patch_layer_matches_the_plain_formula():
    extractor = PatchFeatures(atoms=[16], channels=[6], grids=[4]).fit(IMAGES)
    windows = sliding_window_view(IMAGES[0].astype(float), (5, 5, 3)).reshape(28, 28, 75)
    patches = (windows - windows.mean(2, keepdims=True)) / np.sqrt(
        windows.var(2, keepdims=True) + 100
    )
    filters = extractor.filters_[0]
    twins = filters.reshape(5, 5, 3, 8)[:, ::-1].reshape(75, 8)
    responses = patches @ np.hstack([filters, twins])
    triangles = np.maximum(1 - np.abs(np.arange(28)[:, None] - [3, 10, 17, 24]) / 7, 0)
    triangles /= triangles.sum(axis=0)
    active = np.maximum(np.stack([responses, -responses], axis=2) - 0.5, 0)
    own, twin = np.split(np.sqrt(np.einsum("yxsa,yi,xj->ijsa", active, triangles, triangles)), 2, 3)
    parities = np.stack([own + twin, own - twin]).reshape(2, 16, 16)
    expected = np.hstack(parities @ extractor.projections_[0]) - extractor.means_[0]
    np.testing.assert_allclose(extractor.transform(IMAGES)[0], expected.ravel(), atol=2e-3)


def test_patch_covariance_matches_the_plain_formula():
    settings = {"atoms": [16], "channels": [4], "grids": [8]}
    maps = PatchFeatures(**settings).fit_transform(IMAGES)[0].reshape(8, 8, 4)
    cells = np.dstack([maps, np.ones((8, 8))])
    triangles = np.maximum(1 - np.abs(np.arange(8)[:, None] - [1.5, 5.5]) / 4, 0)
    triangles /= triangles.sum(axis=0)
    moments = np.einsum("ya,xb,yxi,yxj->abij", triangles, triangles, cells, cells)
    values, vectors = np.linalg.eigh(moments)
    roots = vectors * np.sqrt(values)[..., None, :] @ vectors.mT
    expected = roots[..., np.tri(5, dtype=bool)].ravel()
    found = PatchCovariance(**settings).fit_transform(IMAGES)[0]
    assert np.linalg.norm(found - expected) < 0.03 * np.linalg.norm(expected)


def test_normalised_cells_have_unit_length():
    features = PatchFeatures(atoms=[16], channels=[6], normalise=True).fit_transform(IMAGES)
    np.testing.assert_allclose(np.linalg.norm(features.reshape(-1, 6), axis=1), 1, rtol=1e-5)


def test_leading_axes_hold_nearly_as_much_variance_as_the_true_ones():
    X = np.float32(np.random.default_rng(0).normal(size=(1200, 1100)) / np.arange(1, 1101) ** 0.7)
    variances, axes = leading_axes(X, X.mean(axis=0), 20)
    np.testing.assert_allclose(axes @ axes.T, np.eye(20), atol=1e-4)
    np.testing.assert_allclose((X @ axes.T).var(axis=0), variances, rtol=1e-3)
    assert variances.sum() > 0.99 * np.linalg.eigvalsh(np.cov(X.T, bias=True))[-20:].sum()


@pytest.mark.parametrize("length", [7, 5000])
def test_values_at_ranks_are_those_of_a_sort(length):
    rng = np.random.default_rng(length)
    tails, ties = rng.standard_cauchy(length), rng.integers(-2, 3, length) * -1.0
    rows = np.float32([tails, -np.abs(tails), ties, np.zeros(length), np.full(length, 128)])
    ranks = np.sort([0, 0, length - 1, *rng.integers(length, size=10)])
    np.testing.assert_array_equal(values_at_ranks(rows, ranks), np.sort(rows)[:, ranks])


def test_a_wide_layer_in_integers_is_close_to_the_same_in_floats():
    wide = PatchFeatures(patch_sizes=[4, 3], atoms=[32, 600], grids=[10, 2], channels=[32, 16])
    rounded = wide.fit_transform(IMAGES)
    assert wide.rounded_layers_ == [1]
    del wide._twins
    wide.rounded_layers_ = []
    plain = wide.transform(IMAGES)
    assert 0 < np.linalg.norm(rounded - plain) < 0.03 * np.linalg.norm(plain - plain.mean(axis=0))


@pytest.mark.parametrize(
    "extractor",
    [
        HOG(),
        PatchFeatures(atoms=[16], channels=[8]),
        PatchFeatures(patch_sizes=[4, 3, 2], atoms=[8] * 3, grids=[9, 6, 2], channels=[6] * 3),
        PatchCovariance(atoms=[16], channels=[8]),
    ],
)
def test_mirroring_an_image_negates_the_odd_columns(extractor):
    features = extractor.set_params(mirror=True).fit_transform(IMAGES)
    signs = np.resize([1, -1], features.shape[1])
    assert np.abs(features[:, 1::2]).mean() > 0.01
    np.testing.assert_allclose(extractor.transform(IMAGES[:, :, ::-1]), features * signs, atol=0.02)


@pytest.mark.parametrize("method", [HOG, Pixels])
def test_centre_is_the_same_as_cropping_first(method):
    images = [noise(seed, (40, 64, 3)) for seed in range(5)]
    cropped = [image[10:30, 16:48] for image in images]
    np.testing.assert_array_equal(
        method(centre=0.5).fit_transform(images), method().fit_transform(cropped)
    )
