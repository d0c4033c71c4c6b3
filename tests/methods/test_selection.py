"""What a trainer reads, and how often it fits."""

import numpy as np
import pytest

from classicvision.datasets.split import Split
from classicvision.tasks.classification import Classification
from classicvision.training.experiment import Experiment
from classicvision.training.selection import Selection
from classicvision.training.trainer import Trainer

LABELS = np.arange(60) % 2
X = np.random.default_rng(0).normal(LABELS[:, None], size=(60, 8)).astype(np.float32)


class Matrix:
    """Features that note the number of rows and the type of each read."""

    weights, per_fold, step_digest = (1.0,), False, ""

    def __init__(self, values):
        self.values, self.reads = values, []

    def widths(self, fold=None):
        return [self.values.shape[1]]

    def read(self, rows, fold=None, dtype="f4"):
        self.reads.append((len(rows), np.dtype(dtype).name))
        return self.values[rows].astype(dtype)


def train(features, method, **settings):
    """On 45 rows for training and 15 for validation."""
    rows, nothing = np.arange(60), np.array([])
    folds = np.where(rows < 45, -1, 0)
    split = Split(np.array(["a", "b"]), LABELS, rows, folds, rows, 0 * rows, nothing, nothing)
    return Trainer(
        Experiment("x", method, settings), features, Classification(split, Selection())
    ).train()


@pytest.mark.parametrize(("per_class", "rows_read"), [(20, [40 + 15]), (25, [45 + 15, 50])])
def test_a_cap_that_leaves_out_every_validation_image_needs_one_fit(per_class, rows_read):
    features = Matrix(X)
    trained = train(features, "kernel_sum", per_class=per_class)
    assert [rows for rows, _ in features.reads] == rows_read
    # The search scales its distances by the variance of more rows than the classifier does.
    is_final = np.allclose(trained.held_out, trained.classifier.class_scores(X[45:]), atol=0.005)
    assert is_final == (per_class == 20)


@pytest.mark.parametrize(
    ("method", "values", "expected"),
    [
        ("kernel_sum", X, "float16"),
        ("compact", X, "float16"),
        ("kernel_sum", X * 1e6, "float32"),
        ("kernel_sum", X + 1000, "float32"),
        ("knn", X, "float32"),
    ],
)
def test_many_values_are_read_in_half_precision_where_that_is_harmless(
    monkeypatch, method, values, expected
):
    exact = train(Matrix(values), method)
    monkeypatch.setattr("classicvision.training.trainer.MOST_FLOAT32_VALUES", 100)
    features = Matrix(values)
    trained = train(features, method)
    assert features.reads[-1] == (60, expected)
    np.testing.assert_allclose(trained.held_out, exact.held_out, atol=0.02)
