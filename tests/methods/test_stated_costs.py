"""What an extractor states about itself is what it then does."""

import numpy as np
import pytest
from helpers import noise
from sklearn.base import clone

from classicvision import descriptors, encoders, features
from classicvision.core.estimator import estimator
from classicvision.core.operations import OPERATIONS_A_PIXEL, network_operations
from classicvision.descriptors.base import Descriptor
from classicvision.encoders.sweep import EncoderSweep
from classicvision.features.base import Extractor

IMAGES = [noise(seed, (24, 30, 3)) for seed in range(3)]
SIFT = descriptors.DenseSIFT(bin_sizes=[2, 3], step=3, scales=[1, 0.6])
LAYERS = {"size": 12, "patch_sizes": [3, 2], "atoms": [8, 6], "grids": [5, 4], "channels": [4, 2]}
EXTRACTORS = [
    features.Pixels(size=6),
    features.Pixels(size=6, colour=False, patch=3),
    features.HOG(size=22, cell=4, block=3, orientations=5),
    features.HOG(size=22, cell=5, library="skimage"),
    features.LocalBinaryPatterns(radii=[1, 2, 3]),
    features.ColourHistogram(bins=3, grid=2),
    features.FilterQuantiles(octaves=2),
    features.OrientationField(size=18),
    features.PatchFeatures(**LAYERS),
    features.PatchCovariance(**LAYERS),
    encoders.BagOfWords(descriptor=SIFT, words=3, pyramid=[1, 2]),
    encoders.VLAD(descriptor=SIFT, words=2, pyramid=[2]),
    encoders.CovariancePooling(descriptor=SIFT, components=3, pyramid=[1, 2]),
    encoders.FisherVectors(descriptor=SIFT, gaussians=2, components=3, position=0),
    encoders.FisherVectors(descriptor=SIFT, gaussians=2, components=3, saturate=True, pyramid=[2]),
    EncoderSweep(encoders=[encoders.BagOfWords(descriptor=SIFT, words=n) for n in (2, 3)]),
]
VIEWS = [
    {},
    {"mirror": True},
    {"views": ["mirrored"]},
    {"views": ["mirrored"], "mirror": True},
    {"views": ["mirrored"], "average_views": False},
    {"views": ["mirrored", "zoomed"], "average_views": False, "mirror": True, "centre": 0.8},
]


@pytest.mark.parametrize("plain", EXTRACTORS, ids=lambda extractor: type(extractor).__name__)
def test_width_and_work_are_known_before_fitting(plain):
    for views in VIEWS:
        extractor = clone(plain).set_params(**views)
        width, work = extractor.output_width, extractor.operations(IMAGES[0])
        assert extractor.fit_transform(IMAGES).shape[1] == width == extractor.output_width
        assert extractor.operations(IMAGES[0]) == work > 0


@pytest.mark.parametrize("views", VIEWS, ids=str)
@pytest.mark.parametrize("plain", [features.HOG(size=16), features.PatchFeatures(**LAYERS)])
def test_passes_are_the_images_that_the_method_sees(plain, views, monkeypatch):
    extractor, seen = clone(plain).set_params(**views).fit(IMAGES), []
    stack = extractor._stack
    monkeypatch.setattr(extractor, "_stack", lambda some, n: seen.extend(some) or stack(some, n))
    extractor.transform(IMAGES[:1])
    assert extractor.passes == len(seen)
    assert extractor.operations(IMAGES[0]) == len(seen) * plain.operations(IMAGES[0])


def test_a_width_that_follows_the_images_is_known_only_after_fitting():
    assert features.Pixels().output_width is None
    assert features.Pixels().fit(IMAGES).output_width == IMAGES[0].size


def test_patch_covariance_counts_its_matrix_roots():
    layers = LAYERS | {"atoms": [8, 32], "channels": [4, 64]}
    plain, pooled = features.PatchFeatures(**layers), features.PatchCovariance(**layers)
    # Four windows, and twelve products of 65×65 matrices for each.
    added = pooled.operations(IMAGES[0]) - plain.operations(IMAGES[0])
    assert added == pytest.approx(4 * 12 * 65**3, rel=0.02)


@pytest.mark.parametrize(
    "descriptor",
    [
        SIFT,
        descriptors.OrientedSIFT(),
        descriptors.ColourDescriptor(bin_sizes=[2, 9]),
        descriptors.PatchDescriptor(scales=[2, 0.1]),
        descriptors.ContourDescriptor(points=20),
    ],
    ids=repr,
)
def test_a_descriptor_counts_what_it_finds_in_a_busy_image(descriptor):
    assert descriptor.count(IMAGES[0]) == len(descriptor.describe(IMAGES[0])[0]) > 0


def test_plugins_that_state_nothing_get_a_width_and_a_count():
    @estimator
    class Projection(Extractor):
        def _fit(self, images):
            self.axes_ = np.ones((3, 5))

        def _extract(self, images):
            return np.stack([image.mean(axis=(0, 1)) @ self.axes_ for image in images])

    @estimator
    class FirstRow(Descriptor):
        length = 3

        def describe(self, image):
            rows = np.resize(image[0], (image.shape[1], 3)).astype(np.float32)
            return rows, np.zeros((len(rows), 2), np.float32)

    plugin, filtering = Projection(mirror=True), OPERATIONS_A_PIXEL * 24 * 30
    assert plugin.output_width is None
    assert plugin.fit(IMAGES).output_width == 10
    assert plugin.operations(IMAGES[0]) == 2 * (filtering + 15)
    few, many = (encoders.BagOfWords(descriptor=FirstRow(), words=n) for n in (2, 12))
    assert many.operations(IMAGES[0]) - few.operations(IMAGES[0]) == 30 * 3 * 10


def test_a_networks_layers_count_once_for_each_place():
    first, wider, head = np.empty((16, 3, 3, 3)), np.empty((32, 16, 3, 3)), np.empty((10, 32))
    expected = first.size * 32**2 + wider.size * 16**2 + head.size
    assert network_operations([first, wider, head], 32**2) == expected
    patches = np.empty((32, 3, 14, 14))
    assert network_operations([patches, head], 224**2) == (patches.size + head.size) * 16**2
