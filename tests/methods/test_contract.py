"""What every estimator promises."""

import numpy as np
import pytest
from helpers import blobs, digit_images, noise
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils import estimator_checks

from classicvision import descriptors, encoders, features, models, reduction
from classicvision.core.registry import METHODS
from classicvision.export import storage

pytestmark = pytest.mark.filterwarnings("ignore:Estimator .* does not inherit")

SIFT = descriptors.DenseSIFT(bin_sizes=[2], step=2)
EXTRACTORS = [
    features.Pixels(patch=4),
    features.HOG(cell=4),
    features.HOG(library="skimage", colour=True),
    features.HOG(edge_sigma=1.0, mirror=True),
    features.LocalBinaryPatterns(),
    features.ColourHistogram(bins=3, grid=2),
    features.PatchFeatures(patch_sizes=[3, 3], atoms=[8, 8], grids=[5, 2], channels=[4, 4]),
    encoders.BagOfWords(descriptor=SIFT, words=8, pyramid=[1, 2]),
    encoders.BagOfWords(descriptor=descriptors.KeypointSIFT(contrast=0.01), words=2),
    encoders.FisherVectors(descriptor=SIFT, gaussians=3, components=4, pyramid=[1, 2]),
    encoders.VLAD(descriptor=descriptors.ColourDescriptor(bin_sizes=[2]), words=3),
    encoders.CovariancePooling(descriptor=descriptors.OrientedSIFT(scales=[1, 0.5]), components=4),
    encoders.FisherVectors(
        descriptor=descriptors.PatchDescriptor(oriented=True),
        gaussians=3,
        components=4,
        saturate=True,
    ),
    encoders.VLAD(descriptor=descriptors.ContourDescriptor(points=32), words=2),
    features.FilterQuantiles(),
    features.OrientationField(views=["turned"]),
    features.PatchCovariance(patch_sizes=[3], atoms=[8], grids=[4], channels=[4], normalise=True),
]
REDUCERS = [
    reduction.PCA(),
    reduction.FisherLDA(),
    reduction.KernelRows(kernel="rbf"),
    reduction.Concatenation(),
]
CLASSIFIERS = [
    models.MajorityClassifier(),
    models.NearestNeighbours(k=3),
    models.LinearSVM(),
    models.KernelSVC(),
    models.KernelRidgeClassifier(),
    models.KernelSumClassifier(),
    models.SVMForest(),
    models.CompactClassifier(),
]
EXPECTED_FAILURES = {
    "NearestNeighbours": {"check_class_weight_classifiers": "no weight makes a far class near"},
    "KernelSVC": {
        "check_sample_weight_equivalence_on_dense_data": "gamma='scale' ignores weights, as in SVC"
    },
}
# The other checks feed an estimator a matrix of numbers, which is not a list of images.
CHECKS_WITHOUT_DATA = [
    estimator_checks.check_estimator_cloneable,
    estimator_checks.check_estimator_repr,
    estimator_checks.check_get_params_invariance,
    estimator_checks.check_no_attributes_set_in_init,
    estimator_checks.check_set_params,
    estimator_checks.check_valid_tag_types,
]


def name(estimator):
    return type(estimator).__name__


@pytest.fixture(scope="module")
def digits():
    images, labels = digit_images(60)
    return list(images.repeat(3, axis=1).repeat(3, axis=2)), labels % 2


def test_every_method_is_listed_here():
    listed = {name(estimator) for estimator in EXTRACTORS + REDUCERS + CLASSIFIERS}
    families = ("features", "encoders", "reduction", "models")
    registered = {row.partition(":")[2] for family in families for row in METHODS[family].values()}
    assert registered - listed == {
        "VGG16Features",
        "Embedding",
        "NetworkClassifier",
    }  # in test_networks


@pytest.mark.parametrize("estimator", REDUCERS + CLASSIFIERS, ids=name)
def test_scikit_learn_checks(estimator):
    expected = EXPECTED_FAILURES.get(name(estimator))
    estimator_checks.check_estimator(estimator, expected_failed_checks=expected, on_skip=None)


@pytest.mark.parametrize("extractor", EXTRACTORS, ids=name)
def test_extractor_contract(extractor, digits, tmp_path):
    for check in CHECKS_WITHOUT_DATA:
        check(name(extractor), extractor)
    images, _ = digits
    with pytest.raises(NotFittedError):
        clone(extractor).transform(images)
    fitted = clone(extractor).fit(images)
    result = fitted.transform(images)
    assert result.dtype == np.float32
    np.testing.assert_array_equal(clone(extractor).fit_transform(np.stack(images)), result)
    np.testing.assert_allclose(fitted.transform(images[7:8]), result[7:8], atol=1e-4)

    awkward = [noise(0, (1, 1)), noise(1, (3, 90, 3)), np.zeros((40, 30), np.uint8), images[0]]
    rows = fitted.transform(awkward)
    assert np.isfinite(rows).all()
    np.testing.assert_allclose(rows[3], result[0], atol=1e-4)
    with pytest.raises(ValueError, match="uint8"):
        fitted.transform([images[0] / 255])

    storage.save(tmp_path / "file", "step", {"it": fitted})
    np.testing.assert_array_equal(
        storage.load(tmp_path / "file", "step")["it"].transform(images), result
    )


@pytest.mark.parametrize("estimator", REDUCERS + CLASSIFIERS, ids=name)
def test_storage_round_trip(estimator, tmp_path):
    X, y = blobs(0)
    fitted = clone(estimator).fit(X, np.array(["007", "NA", "é"])[y])
    storage.save(tmp_path / "file", "step", {"it": fitted})
    loaded = storage.load(tmp_path / "file", "step")["it"]
    method = "transform" if hasattr(fitted, "transform") else "class_scores"
    np.testing.assert_array_equal(getattr(loaded, method)(X), getattr(fitted, method)(X))


@pytest.mark.parametrize("index", range(len(EXTRACTORS)))
def test_grid_search_over_a_pipeline(index, digits):
    reducer, classifier = REDUCERS[index % len(REDUCERS)], CLASSIFIERS[index % len(CLASSIFIERS)]
    pipeline = make_pipeline(EXTRACTORS[index], reducer, classifier)
    grid = {f"{pipeline.steps[0][0]}__mirror": [False, True]}
    images, labels = digits
    first, second = np.arange(40), np.arange(40, 60)
    search = GridSearchCV(pipeline, grid, cv=[(first, second)], error_score="raise")
    search.fit(images, labels)

    def by_hand(mirror, count):
        X = clone(EXTRACTORS[index]).set_params(mirror=mirror).fit(images[:count]).transform(images)
        X = clone(reducer).fit(X[:count], labels[:count]).transform(X)
        return clone(classifier).fit(X[:count], labels[:count]).predict(X)

    scores = [np.mean(by_hand(mirror, 40)[40:] == labels[40:]) for mirror in (False, True)]
    np.testing.assert_allclose(search.cv_results_["mean_test_score"], scores)
    np.testing.assert_array_equal(search.predict(images), by_hand(bool(np.argmax(scores)), 60))


def test_nested_settings():
    encoder = clone(EXTRACTORS[7]).set_params(descriptor__step=5)
    assert encoder.get_params()["descriptor__step"] == 5
    assert SIFT.step == 2


def test_a_bad_setting_is_named():
    with pytest.raises(ValueError, match="C: got -1; expected greater than 0"):
        models.KernelSVC(C=-1).fit(*blobs(0))


@pytest.mark.parametrize("classifier", CLASSIFIERS[1:], ids=name)
def test_balancing_helps_a_rare_class(classifier):
    rng = np.random.default_rng(0)
    y = np.arange(600) % 20 == 0
    X, rare = rng.normal(size=(600, 2)) + y[:, None], rng.normal(size=(300, 2)) + 1
    smooth = {"SVMForest": {"min_split": 60}, "KernelRidgeClassifier": {"alpha": 1}}
    plain = clone(classifier).set_params(**smooth.get(name(classifier), {}))
    balanced = clone(plain).set_params(class_weight="balanced")
    assert balanced.fit(X, y).predict(rare).mean() > plain.fit(X, y).predict(rare).mean() + 0.1
