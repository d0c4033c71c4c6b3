"""The estimators inside scikit-learn's routing and data frame machinery."""

import inspect
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, digit_images, run
from sklearn import config_context
from sklearn.base import clone
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.utils import estimator_checks

from classicvision import descriptors, encoders, features, models, reduction
from classicvision.export import storage

FRAME_CHECKS = [
    estimator_checks.check_get_feature_names_out_error,
    estimator_checks.check_global_output_transform_pandas,
    estimator_checks.check_set_output_transform,
    estimator_checks.check_set_output_transform_pandas,
    estimator_checks.check_transformer_get_feature_names_out,
    estimator_checks.check_transformer_get_feature_names_out_pandas,
]


@pytest.mark.parametrize(
    "estimator",
    [models.LinearSVM(), models.KernelSVC(), make_pipeline(reduction.PCA(), models.KernelSVC())],
)
def test_routing_changes_no_score(estimator):
    X, y = blobs(0, 90)
    expected = cross_val_score(estimator, X, y)
    with config_context(enable_metadata_routing=True):
        np.testing.assert_array_equal(cross_val_score(estimator, X, y), expected)


def test_weights_are_routed_as_they_are_to_svc():
    X, y = blobs(0, 150)
    params = {"costs": np.where(y == 0, 9, 0.1), "sample_weight": np.linspace(1, 5, 150)}

    def scores(svm):
        svm.set_fit_request(sample_weight="costs").set_score_request(sample_weight=True)
        return cross_val_score(make_pipeline(reduction.PCA(), svm), X, y, params=params)

    with config_context(enable_metadata_routing=True):
        np.testing.assert_allclose(scores(models.KernelSVC()), scores(SVC()))
        with pytest.raises(UnsetMetadataPassedError):
            cross_val_score(models.KernelSVC(), X, y, params={"sample_weight": params["costs"]})
        with pytest.raises(TypeError, match="takes no sample_weight"):
            models.LinearSVM().set_fit_request(sample_weight=True)


@pytest.mark.parametrize(
    "reducer",
    [reduction.PCA(), reduction.FisherLDA(), reduction.KernelRows(kernel="rbf")],
    ids=repr,
)
def test_reducers_pass_the_data_frame_checks(reducer):
    for check in FRAME_CHECKS:
        check(type(reducer).__name__, reducer)


def test_an_extractor_names_its_columns_for_the_next_step():
    images, labels = digit_images(30)
    pipeline = make_pipeline(features.HOG(cell=4), reduction.PCA(components=2))
    framed = clone(pipeline.set_output(transform="pandas"))
    assert framed.fit_transform(images, labels).columns.tolist() == ["pca0", "pca1"]
    assert framed[1].feature_names_in_.tolist() == [f"hog{column}" for column in range(36)]


def test_column_names_are_stored_checked_and_forgotten(tmp_path):
    X, y = blobs(0, features=3)
    frame = pd.DataFrame(X, columns=["a", "b", "c"])
    with config_context(enable_metadata_routing=True):
        svm = models.KernelSVC().set_fit_request(sample_weight=True).fit(frame, y)
    storage.save(tmp_path / "file", "step", {"it": svm})
    loaded = storage.load(tmp_path / "file", "step")["it"]
    assert loaded.feature_names_in_.tolist() == ["a", "b", "c"]
    np.testing.assert_array_equal(loaded.predict(frame), svm.predict(X))
    with pytest.raises(ValueError, match="feature names should match"):
        loaded.predict(frame[["b", "a", "c"]])
    assert not hasattr(loaded.fit(X, y), "feature_names_in_")


def test_repr_and_signature_are_brief():
    encoder = encoders.BagOfWords(descriptor=descriptors.DenseSIFT(step=7), words=9)
    assert repr(encoder) == "BagOfWords(descriptor=DenseSIFT(step=7), words=9)"
    assert str(inspect.signature(models.NearestNeighbours)) == "(*, k=5, p=2, class_weight=None)"


def test_arrays_go_through_without_importing_scikit_learn(tmp_path):
    script = (
        "import sys, numpy as np; from classicvision import models, reduction;"
        "X = reduction.PCA().fit_transform(np.eye(4));"
        "models.LinearSVM().fit(X, np.arange(4)).predict(X);"
        "print({'sklearn', 'pandas'} & set(sys.modules))"
    )
    assert run(tmp_path, sys.executable, "-c", script).stdout == "set()\n"
