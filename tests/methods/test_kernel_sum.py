"""The learned kernel sum, against refits and finite differences."""

import numpy as np
import pytest

from classicvision.core.errors import InputError
from classicvision.models import KernelRidgeClassifier, KernelSumClassifier
from classicvision.models.kernel_sum.leave_out import LeaveGroupsOut, members_by_size
from classicvision.models.kernel_sum.rows import class_sample, relative_distances
from classicvision.models.kernel_sum.search import Search

BLOCKS = [6, 6, 6]


def signal_and_noise(rows, seed=0):
    """Only the middle block tells the classes apart."""
    y = np.arange(rows) % 3
    X = np.random.default_rng(seed).normal(size=(rows, 18)).astype(np.float32)
    X[:, 6:12] += 1.5 * np.eye(3).repeat(2, axis=1)[y]
    return X, y


def search_of(X, y, groups, class_weights):
    distances = np.stack([relative_distances(block) for block in np.hsplit(X, 3)])
    return Search(distances.astype(np.float64), y, groups, np.array(class_weights))


def test_closed_form_equals_refitting_without_each_group():
    X, y = signal_and_noise(30)
    groups = np.random.default_rng(0).integers(12, size=30)
    system = np.exp(-relative_distances(X).astype(float)) + 0.1 * np.eye(30)
    targets = np.eye(3)[y]
    found = LeaveGroupsOut(system, targets, members_by_size(groups)).predictions
    for group in np.unique(groups):
        out, rest = groups == group, groups != group
        expected = system[out][:, rest] @ np.linalg.solve(system[rest][:, rest], targets[rest])
        np.testing.assert_allclose(found[out], expected, atol=1e-8)


def test_gradient_equals_finite_differences():
    rng = np.random.default_rng(0)
    search = search_of(*signal_and_noise(40), rng.integers(25, size=40), [1.0, 2.0, 0.5])
    point = rng.normal(size=8)
    slopes = [
        (search.loss(point + step)[0] - search.loss(point - step)[0]) / 2e-5
        for step in 1e-5 * np.eye(8)
    ]
    np.testing.assert_allclose(search.loss(point)[1], slopes, atol=1e-6)


def test_the_search_predicts_as_the_final_classifier_would():
    X, y = signal_and_noise(300)
    weights = {0: 1.0, 1: 3.0, 2: 0.5}
    search = search_of(X, y, np.maximum(np.arange(300), 2), list(weights.values()))
    choice = search.best()
    model = KernelSumClassifier(blocks=BLOCKS, class_weight=weights)
    model.widths_ = BLOCKS
    columns = model._columns(X, choice.weights)
    expected = model._adopt(choice).fit(columns[3:], y[3:]).class_scores(columns[:3])
    np.testing.assert_allclose(search.predictions(choice)[:3], expected, atol=0.05)


def test_useless_blocks_lose_weight_and_pruning_changes_no_score():
    X, y = signal_and_noise(600)
    X[:, 12:] = 0.1
    queries, answers = signal_and_noise(600, seed=1)
    model = KernelSumClassifier(blocks=BLOCKS).fit(X, y)
    assert model.weights_[1] > 2 * model.weights_[0]
    assert 2 not in model.kept_blocks_
    kept = np.repeat(model.weights_ > 0, BLOCKS)
    np.testing.assert_array_equal(
        model.pruned()[0].class_scores(queries[:, kept]), model.class_scores(queries)
    )
    queries[:, 12:] = 0.1
    equal = KernelRidgeClassifier(blocks=BLOCKS).fit(X, y)
    assert model.score(queries, answers) > equal.score(queries, answers)


def test_a_large_matrix_keeps_every_block(monkeypatch):
    X, y = signal_and_noise(90)
    X[:, 12:] = 0
    monkeypatch.setattr("classicvision.models.kernel_sum.MOST_COPIED_VALUES", X.size - 1)
    assert KernelSumClassifier(blocks=BLOCKS).fit(X, y).kept_blocks_ == [0, 1, 2]


def test_few_rows_keep_the_weights_near_equal():
    model = KernelSumClassifier(blocks=BLOCKS).fit(*signal_and_noise(9))
    assert model.kept_blocks_ == [0, 1, 2]


@pytest.mark.parametrize("search_rows", [1500, 50])
@pytest.mark.parametrize("fold_count", [1, 3])
def test_a_label_has_no_say_in_its_own_score(search_rows, fold_count):
    X, y = signal_and_noise(90)
    folds = np.arange(90) // 3 % (fold_count + 1) - 1
    groups = np.arange(90) // 3
    changed = y.copy()
    changed[3:6] = np.roll(y[3:6], 1)
    model = KernelSumClassifier(blocks=BLOCKS, search_rows=search_rows)
    scores = model.held_out_scores(X, y, folds, groups)
    assert np.mean(scores.argmax(axis=1) == y[folds >= 0]) > 0.75
    assert model.score(X, y) > 0.85
    again = model.held_out_scores(X, changed, folds, groups)
    np.testing.assert_allclose(again[:3], scores[:3], atol=1e-3)


def test_copies_in_one_group_do_not_vouch_for_each_other():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 30)).repeat(2, axis=0), rng.integers(2, size=100).repeat(2)
    groups = np.arange(200) // 2
    scores = KernelSumClassifier().held_out_scores(X, y, groups % 5, groups)
    assert np.mean(scores.argmax(axis=1) == y) < 0.65


def test_a_sample_has_rare_classes_and_several_rows_of_each_class():
    rng = np.random.default_rng(0)
    skewed = np.repeat([0, 1], [1000, 5])
    assert np.bincount(skewed[class_sample(skewed, 50, rng)]).tolist() == [45, 5]
    many = np.arange(2000) % 100
    assert set(np.bincount(many[class_sample(many, 80, rng)])) == {8}


def test_bad_folds_and_groups_are_refused():
    X, y = signal_and_noise(9)
    with pytest.raises(InputError, match="groups has shape"):
        KernelSumClassifier().fit(X, y, groups=[1, 2])
    with pytest.raises(InputError, match="to train on"):
        KernelSumClassifier().held_out_scores(X, y, np.zeros(9, int))
