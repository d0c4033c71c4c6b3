import cv2
import numpy as np
import pytest
from helpers import noise
from scipy.ndimage import convolve1d
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from classicvision.descriptors import ColourDescriptor, DenseSIFT, KeypointSIFT
from classicvision.encoders import VLAD, BagOfWords, FisherVectors
from classicvision.encoders.sweep import EncoderSweep
from classicvision.numerics.kmeans import kmeans, nearest_centres

IMAGES = [cv2.GaussianBlur(noise(seed, (40, 50)), (0, 0), 1.5) for seed in range(8)]


def unit(vector):
    return vector / np.linalg.norm(vector)


def plain_sift(image, size, x, y):
    dy, dx = np.gradient(image.astype(float))
    distance = (np.arctan2(dy, dx)[..., None] * 4 / np.pi - np.arange(8) + 4) % 8 - 4
    planes = np.hypot(dx, dy)[..., None] * np.maximum(1 - np.abs(distance), 0)
    for axis in (0, 1):
        planes = convolve1d(planes, np.bartlett(2 * size + 1), axis, mode="nearest")
    window = np.exp(-((np.arange(4) - 1.5) ** 2) / 8)
    cells = planes[y::size, x::size][:4, :4] * np.outer(window, window)[..., None]
    return unit(np.minimum(unit(cells.ravel()), 0.2))


@pytest.mark.parametrize("seed", range(8))
def test_dense_sift_matches_the_plain_formula(seed):
    size, step, height, width = np.random.default_rng(seed).integers([1, 3, 19, 19], [7, 9, 40, 40])
    image, root = IMAGES[seed][:height, :width], bool(seed % 2)
    descriptors, positions = DenseSIFT(bin_sizes=[size], step=step, root=root).describe(image)
    assert len(descriptors) == len(range(0, height - 3 * size, step)) * len(
        range(0, width - 3 * size, step)
    )
    corners = np.rint(positions * (width, height) - 1.5 * size - 0.5).astype(int)
    for descriptor, corner in zip(descriptors, corners, strict=True):
        expected = plain_sift(image, size, *corner)
        found = unit(descriptor**2) if root else descriptor
        np.testing.assert_allclose(found, expected, atol=2e-3)


def test_colour_descriptor_holds_each_cells_statistics():
    image = noise(0, (12, 12, 3))
    [descriptor], _ = ColourDescriptor(bin_sizes=[3], step=9).describe(image)
    lab = (cv2.cvtColor(image, cv2.COLOR_RGB2Lab) - 128.0) * [1, 3, 3] / 255
    cells = lab.reshape(4, 3, 4, 3, 3)
    expected = np.dstack([cells.mean(axis=(1, 3)), cells.std(axis=(1, 3))])
    np.testing.assert_allclose(descriptor, expected.ravel(), atol=1e-4)


def test_kmeans_is_as_tight_as_scikit_learns():
    points = np.random.default_rng(0).random((9000, 4), np.float32)
    inertia = (
        cdist(points, kmeans(points, 30, np.random.default_rng(0)), "sqeuclidean").min(1).sum()
    )
    assert inertia < 1.04 * KMeans(30, random_state=0).fit(points).inertia_


def test_pyramid_histogram():
    encoder = BagOfWords(descriptor=DenseSIFT(), words=5, pyramid=[1, 2, 4], root=False).fit(IMAGES)
    descriptors, positions = DenseSIFT().describe(IMAGES[0])
    words = cdist(descriptors, encoder.centres_).argmin(axis=1)
    points = np.column_stack([positions[:, ::-1], words])
    expected = [
        weight * np.histogramdd(points, (grid, grid, 5), [(0, 1), (0, 1), (0, 5)])[0].ravel()
        for grid, weight in ((1, 0.25), (2, 0.25), (4, 0.5))
    ]
    np.testing.assert_allclose(encoder.transform(IMAGES)[0], np.hstack(expected) / len(words), 1e-6)


def test_vlad():
    encoder = VLAD(descriptor=DenseSIFT(), words=3).fit(IMAGES)
    descriptors, _ = DenseSIFT().describe(IMAGES[0])
    words = cdist(descriptors, encoder.centres_).argmin(axis=1)
    sums = np.hstack([(descriptors[words == k] - encoder.centres_[k]).sum(0) for k in range(3)])
    np.testing.assert_allclose(
        encoder.transform(IMAGES)[0], unit(np.sign(sums) * abs(sums) ** 0.5), atol=1e-4
    )


def test_fisher_vector_and_its_mixture():
    encoder = FisherVectors(descriptor=DenseSIFT(), gaussians=4, components=6, position=0).fit(
        IMAGES
    )
    mixture = GaussianMixture(4, covariance_type="diag", random_state=0)
    mixture.fit(sample := (encoder.sample(IMAGES)[0] - encoder.mean_) @ encoder.axes_.T)
    reference_likelihood = mixture.score(sample)
    mixture.weights_, mixture.means_ = encoder.priors_, encoder.means_
    mixture.precisions_cholesky_ = encoder.variances_**-0.5
    assert mixture.score(sample) > reference_likelihood - 0.1

    x = (DenseSIFT().describe(IMAGES[0])[0] - encoder.mean_) @ encoder.axes_.T
    z = (x[:, None] - encoder.means_) / np.sqrt(encoder.variances_)
    terms = mixture.predict_proba(x)[..., None] * np.dstack([z, (z * z - 1) / np.sqrt(2)])
    vector = (terms.sum(axis=0) / np.sqrt(encoder.priors_)[:, None]).ravel()
    np.testing.assert_allclose(
        encoder.transform(IMAGES)[0], unit(np.sign(vector) * abs(vector) ** 0.5), atol=2e-3
    )


@pytest.mark.parametrize("descriptor", [DenseSIFT(blur=0.2), KeypointSIFT(contrast=0.01)])
def test_a_flat_or_tiny_image_gets_a_zero_row(descriptor):
    encoder = BagOfWords(descriptor=descriptor, words=4).fit(IMAGES)
    rows = encoder.transform([np.full((40, 40), 77, np.uint8), IMAGES[0], noise(0, (2, 2))])
    assert rows.any(axis=1).tolist() == [False, True, False]


def test_more_words_than_descriptors():
    with pytest.raises(ValueError, match="5000 clusters from 560 descriptors"):
        BagOfWords(descriptor=DenseSIFT(), words=5000).fit(IMAGES)


@pytest.mark.parametrize("mirror", [False, True])
def test_a_sweep_equals_its_encoders_one_by_one(mirror):
    images = [noise(seed, (20 + seed, 40)) for seed in range(40)] + [np.zeros((9, 9), np.uint8)]

    def encoders():
        settings = {"descriptor": DenseSIFT(step=2), "pyramid": [1, 2], "mirror": mirror}
        return [BagOfWords(words=words, **settings) for words in (3, 8)]

    alone = [encoder.fit(images) for encoder in encoders()]
    sweep = EncoderSweep(encoders=encoders(), mirror=mirror).fit(images)
    # In float32, BLAS rounds a small product otherwise than a large one, which decides near ties.
    for encoder in (*alone, *sweep.encoders):
        encoder.centres_ = encoder.centres_.astype(float)
    expected = [np.hstack([encoder.transform([image]) for encoder in alone]) for image in images]
    np.testing.assert_allclose(sweep.transform(images), np.vstack(expected))


@pytest.mark.parametrize("seed", range(6))
def test_nearest_centres(seed):
    rng = np.random.default_rng(seed)
    points, centres = rng.random((rng.integers(1500), 9)), rng.random((rng.integers(1, 300), 9))
    np.testing.assert_array_equal(
        nearest_centres(points, centres), cdist(points, centres).argmin(1)
    )
