"""Views, and the features and descriptors that are blind to some of them."""

import cv2
import numpy as np
import pytest
from helpers import noise
from scipy.linalg import fractional_matrix_power
from scipy.spatial.distance import cdist

from classicvision.descriptors import ContourDescriptor, DenseSIFT, OrientedSIFT, PatchDescriptor
from classicvision.encoders import BagOfWords, CovariancePooling, FisherVectors
from classicvision.features import HOG, FilterQuantiles, OrientationField, PatchFeatures, Pixels
from classicvision.features.filter_quantiles import QUANTILES, levelled
from classicvision.images.views import mirrored, turned, views_of, zoomed

IMAGES = [noise(seed) for seed in range(6)]


def clouds(seed, side=65):
    smooth = cv2.GaussianBlur(noise(seed, (side, side)).astype(np.float32), (0, 0), 2.5)
    return cv2.normalize(smooth, None, 20, 235, cv2.NORM_MINMAX).astype(np.uint8)


def star(points, angle=0.0, radius=50, side=128):
    turns = np.linspace(0, 2 * np.pi, 400)
    outline = radius * (0.8 + 0.2 * np.cos(points * turns)) * np.exp(1j * (turns + angle))
    corners = np.column_stack([outline.real, outline.imag]) + side / 2
    return cv2.fillPoly(np.zeros((side, side), np.uint8), [corners.round().astype(np.int32)], 255)


def mismatch(descriptor, first, second):
    """How far the first image's descriptors typically are from the nearest of the second's."""
    distances = cdist(descriptor.describe(first)[0], descriptor.describe(second)[0])
    return np.median(distances.min(axis=1))


def test_kinds_of_view_combine():
    views = views_of(IMAGES[0], ["mirrored", "turned", "shifted", "zoomed"])
    assert len({view.tobytes() for view in views}) == 2 * 4 * 5 * 3
    assert views[0] is IMAGES[0]


def test_zooming_keeps_the_middle_in_place():
    square = np.pad(np.full((8, 8), 255, np.uint8), 12)
    np.testing.assert_array_equal(zoomed(square, 2) > 127, np.pad(np.ones((16, 16), bool), 8))


@pytest.mark.parametrize("change", [mirrored, lambda image: turned(image, 1)])
def test_averaged_views_are_blind_to_their_changes(change):
    extractor = HOG(views=["mirrored", "turned"]).fit(IMAGES)
    changed = extractor.transform([change(image) for image in IMAGES])
    np.testing.assert_allclose(changed, extractor.transform(IMAGES), atol=1e-5)


def test_views_kept_apart_follow_each_other():
    apart = Pixels(views=["mirrored"], average_views=False).fit_transform(IMAGES)
    parts = [Pixels().fit_transform(some) for some in (IMAGES, list(map(mirrored, IMAGES)))]
    np.testing.assert_array_equal(apart, np.hstack(parts))


def test_fit_views_are_learned_from_like_more_images():
    views = [view for image in IMAGES for view in views_of(image, ["turned", "zoomed"])]
    encoder = BagOfWords(descriptor=DenseSIFT(), words=3)
    expected = encoder.fit(views).centres_
    encoder.set_params(fit_views=["turned", "zoomed"])
    np.testing.assert_array_equal(encoder.fit(IMAGES).centres_, expected)


def test_an_encoder_knows_its_width_with_views():
    encoder = BagOfWords(descriptor=DenseSIFT(), words=3, views=["zoomed"], average_views=False)
    assert encoder.set_params(mirror=True).fit_transform(IMAGES).shape == (6, 3 * 3 * 2)


def test_patches_average_over_mirroring_without_a_second_pass():
    settings = {"atoms": [16], "channels": [8]}
    plain = PatchFeatures(**settings).fit(IMAGES)
    both = plain.transform(IMAGES) + plain.transform(list(map(mirrored, IMAGES)))
    left_half = both.reshape(6, 4, 4, 8)[:, :, :2].reshape(6, -1) / 2
    averaged = PatchFeatures(**settings, views=["mirrored"]).fit_transform(IMAGES)
    np.testing.assert_allclose(averaged, left_half, atol=0.02)


def test_scales_describe_smaller_copies():
    image = clouds(0, 64)
    both, _ = DenseSIFT(scales=[1, 0.5]).describe(image)
    half = cv2.resize(image, (32, 32), interpolation=cv2.INTER_AREA)
    parts = [DenseSIFT().describe(level)[0] for level in (image, half)]
    np.testing.assert_array_equal(both, np.vstack(parts))


@pytest.mark.parametrize("degrees", [90, 35])
@pytest.mark.parametrize(
    ("oriented", "upright"),
    [
        (OrientedSIFT(step=2), DenseSIFT(step=2)),
        (PatchDescriptor(step=1, oriented=True), PatchDescriptor(step=1)),
    ],
)
def test_oriented_descriptors_follow_a_turn(oriented, upright, degrees):
    image = clouds(0)
    other = cv2.warpAffine(image, cv2.getRotationMatrix2D((32, 32), degrees, 1), image.shape)
    middle = np.ascontiguousarray(other[14:51, 14:51])
    assert mismatch(oriented, middle, image) < 0.6 * mismatch(upright, middle, image)
    assert mismatch(oriented, middle, image) < 0.75 * mismatch(oriented, middle, clouds(1))


def test_oriented_sift_follows_mirroring():
    sift, image = OrientedSIFT(step=2), clouds(0)
    assert mismatch(sift, mirrored(image), image) < 0.1 * mismatch(sift, clouds(1), image)


def test_a_patch_equals_the_plain_formula():
    image = noise(0, (6, 6, 3))
    lab = cv2.cvtColor(image, cv2.COLOR_RGB2Lab).astype(float)
    contrast = np.sqrt(lab[..., 0].var() + 9)
    tints = lab[..., 1:].reshape(3, 2, 3, 2, 2).mean(axis=(1, 3)).ravel() - 128
    expected = np.hstack(
        [
            (lab[..., 0].ravel() - lab[..., 0].mean()) / contrast,
            [0.04 * lab[..., 0].mean(), 2 * np.log(contrast)],
            tints / np.sqrt(np.abs(tints) + 4) / 3,
        ]
    )
    descriptors, positions = PatchDescriptor().describe(image)
    np.testing.assert_allclose(descriptors, [expected], atol=2e-3)
    np.testing.assert_allclose(positions, [[0.5, 0.5]])


def test_an_outline_ignores_angle_size_and_which_side_is_bright():
    contour, five = ContourDescriptor(), star(5)
    changed = 255 - star(5, angle=0.5, radius=40)
    assert mismatch(contour, changed, five) < 0.5 * mismatch(contour, star(7), five)


def test_covariance_pooling_equals_the_plain_formula():
    images = [clouds(seed) for seed in range(3)]
    encoder = CovariancePooling(descriptor=DenseSIFT(), components=5).fit(images)
    reduced = (DenseSIFT().describe(images[0])[0] - encoder.mean_) @ encoder.axes_.T
    terms = np.column_stack([np.full(len(reduced), 2.0), reduced])
    expected = fractional_matrix_power(terms.T @ terms / len(terms), 0.4)
    np.testing.assert_allclose(
        encoder.transform(images)[0], expected[np.tril_indices(6)], atol=1e-3
    )


def test_saturated_fisher_vectors_equal_the_plain_formula():
    images = [clouds(seed) for seed in range(3)]
    settings = {"gaussians": 3, "components": 4, "position": 0, "saturate": True}
    encoder = FisherVectors(descriptor=DenseSIFT(), **settings).fit(images)
    points = (DenseSIFT().describe(images[0])[0] - encoder.mean_) @ encoder.axes_.T
    offsets = (points[:, None] - encoder.means_) / np.sqrt(encoder.variances_)
    densities = np.exp(-(offsets**2).sum(axis=2) / 2) / np.sqrt(encoder.variances_.prod(axis=1))
    posteriors = encoder.priors_ * densities / (densities @ encoder.priors_)[:, None]
    gradients = np.dstack([offsets, (offsets**2 - 1) / 2**0.5])
    shares = posteriors.mean(axis=0)[:, None]
    means = (posteriors[..., None] * gradients).mean(axis=0)
    bounded = np.tanh(4 * means / (shares + 0.3 * encoder.priors_[:, None]))
    expected = (np.column_stack([bounded, [4] * 3]) * shares**0.25).ravel()
    found = encoder.transform(images)[0]
    np.testing.assert_allclose(found, expected / np.linalg.norm(expected), atol=1e-3)


def test_quantiles_notice_a_speck_more_than_a_turn():
    image = clouds(0, 129)
    marked = image.copy()
    marked[60:63, 60:63] = 255
    plain, turn, speck = FilterQuantiles().fit_transform([image, turned(image, 1), marked])
    assert np.abs(turn - plain).max() < 0.01
    assert np.abs(speck - plain).max() > 0.5


def test_quantiles_equal_those_of_opencvs_derivatives():
    image = clouds(0)[:, :50]
    grey = cv2.GaussianBlur(np.float32(image / (image.mean() + 8)), (0, 0), 0.8)
    x, y = (cv2.Sobel(grey, -1, *order) / 8 for order in [(1, 0), (0, 1)])
    xx, xy, yy = (cv2.Sobel(grey, -1, *order) / 4 for order in [(2, 0), (1, 1), (0, 2)])
    low, high = np.linalg.eigvalsh(np.transpose([[xx, xy], [xy, yy]])).T
    responses = np.reshape([np.hypot(x, y), high, low, abs(xy), abs(xx - yy)], (5, -1))
    expected = np.sort(responses)[:, (QUANTILES * grey.size).astype(int)]
    [found] = FilterQuantiles(octaves=1).fit_transform([image])
    np.testing.assert_allclose(found[39:], np.arcsinh(expected / 0.005).ravel(), atol=1e-3)


def test_levelling_removes_stripes_and_keeps_a_flaw():
    part = np.outer(np.tile([4, 9], 16), np.tile([10, 20, 15], 11)).astype(np.uint8)
    part[7, 9] = 0
    result = levelled(part)
    assert result[7, 9] < 30
    assert np.sum(np.abs(result - 128.0) > 12) == 1


def test_the_orientation_field_ignores_a_shadow():
    lit = clouds(0)
    shaded = (lit * np.linspace(0.15, 1, 65)).astype(np.uint8)
    plain, shadow, other = OrientationField().fit_transform([lit, shaded, clouds(1)])
    assert np.linalg.norm(shadow - plain) < 0.25 * np.linalg.norm(other - plain)
