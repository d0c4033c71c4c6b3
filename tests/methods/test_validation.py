"""Whatever shortcut a classifier takes, its held-out scores are those of plain refits."""

import numpy as np
import pytest
from helpers import blobs
from sklearn.base import clone

from classicvision.core.registry import method_class

X, LABELS = blobs(0, examples=120)
FOLDS = np.arange(120) % 4 - 1


def classifier(method):
    return method_class("models", method)()


@pytest.mark.parametrize("method", ["majority", "knn", "linear_svm", "svm", "kernel_ridge"])
def test_held_out_scores_equal_a_refit_without_the_fold(method):
    expected = np.empty((120, 3))
    for held_out in (np.equal(FOLDS, fold) for fold in range(3)):
        fitted = clone(classifier(method)).fit(X[~held_out], LABELS[~held_out])
        expected[held_out] = fitted.class_scores(X[held_out])
    found = classifier(method).held_out_scores(X, LABELS, FOLDS)
    np.testing.assert_allclose(found, expected[FOLDS >= 0], atol=1e-3)


@pytest.mark.parametrize("method", ["kernel_ridge", "kernel_sum", "compact", "forest"])
def test_a_refit_changes_no_held_out_score(method):
    with_refit, without = (
        classifier(method).held_out_scores(X, LABELS, FOLDS, refit=refit) for refit in (True, False)
    )
    np.testing.assert_allclose(with_refit, without, atol=1e-3)
