"""A user's choice of data frames applies to their own calls, and to none inside the library."""

import numpy as np
import pandas as pd
import pytest
from helpers import blobs, digit_images
from sklearn import config_context, get_config
from sklearn.preprocessing import StandardScaler

import classicvision
from classicvision.core.estimator import estimator
from classicvision.core.frames import array_output
from classicvision.reduction import PCA

X, _ = blobs(0)


@estimator
class Nested(PCA):
    """Calls transformers of ours and of scikit-learn's, and indexes their results as arrays."""

    def transform(self, X):
        return StandardScaler().fit_transform(super().transform(X)[:, ::-1])[:, ::-1]


def test_only_the_outermost_transform_gives_a_frame():
    fitted = Nested(components=2).fit(X)
    expected = fitted.transform(X)
    with config_context(transform_output="pandas"):
        found = fitted.transform(pd.DataFrame(X, index=range(5, 305)))
        assert get_config()["transform_output"] == "pandas"
    assert (list(found), found.index[0]) == (["nested0", "nested1"], 5)
    np.testing.assert_allclose(found, expected, atol=1e-5)


@pytest.mark.parametrize("container", ["pandas", "polars"])
def test_library_code_gets_arrays(container):
    transformers = PCA(components=2), PCA(components=2).set_output(transform=container)
    with config_context(transform_output=container), array_output():
        for transformer in (*transformers, StandardScaler()):
            assert isinstance(transformer.fit_transform(X), np.ndarray)


def test_a_model_is_fitted_and_predicts_whatever_the_output():
    images, labels = digit_images(40)
    expected = classicvision.fit(images, labels % 2, store=False).predict_proba(images)
    with config_context(transform_output="pandas"):
        found = classicvision.fit(images, labels % 2, store=False).predict_proba(images)
    np.testing.assert_array_equal(found, expected)
