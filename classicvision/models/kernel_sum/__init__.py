"""Kernel ridge on a sum of kernels whose weights, widths and ridge are learned from the data."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, Seed, estimator
from classicvision.core.parallel import parallel_map, single_blas
from classicvision.models.base import ClassWeight
from classicvision.models.blocks import BlockClassifier
from classicvision.models.kernel_ridge import KernelRidgeClassifier
from classicvision.models.kernel_sum.rows import class_sample, relative_distances, row_groups
from classicvision.models.kernel_sum.search import Choice, Search
from classicvision.numerics.linalg import block_slices

# Leaving blocks out takes a copy of the others, which a large job has no memory for.
MOST_COPIED_VALUES = 3e8


@estimator
class KernelSumClassifier(BlockClassifier):
    """Kernel ridge with one RBF kernel for each block of columns, and nothing to tune.

    Each kernel's weight and width, and the ridge, minimise the cross-entropy of
    leave-one-group-out predictions. With few rows they stay near equal weights and usual values.
    Blocks that earn almost no weight are left out, unless X has over 300 million values.

    Parameters
    ----------
    blocks : sequence of int, default=None
        The widths of the blocks. By default all columns are one block.
    class_weight : "balanced" or dict, default=None
        How much each class counts, both in the search and in the fit.
    search_rows : int, default=1500
        The search looks at no more rows than this. Its time grows with their cube.
    random_state : int, default=0
        Seeds the choice of those rows.

    Attributes
    ----------
    weights_ : ndarray of shape (blocks,)
        Each kernel's share of the sum; zero for a block that is left out.
    gamma_factors_ : ndarray of shape (blocks,)
        Each kernel's inverse width, as `KernelRidgeClassifier` takes it with `gamma=1`.
    alpha_ : float
        The ridge.
    kept_blocks_ : list of int
        The blocks that have a weight.
    classifier_ : KernelRidgeClassifier
        The fit on the kept blocks.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 40))
    >>> model = KernelSumClassifier(blocks=[19, 2, 19]).fit(X, X[:, 19] * X[:, 20] > 0)
    >>> model.kept_blocks_
    [1]
    """

    mirror = False

    blocks: Sequence[Count] | None = None
    class_weight: ClassWeight = None
    search_rows: Count = 1500
    random_state: Seed = 0

    def fit(self, X: ArrayLike, y: Any, groups: ArrayLike | None = None) -> Self:
        """Fit on all rows. Rows with the same value in `groups` are left out together."""
        matrix, labels, groups = self._grouped_set(X, y, groups)
        choice = self._choose(matrix, labels, groups, np.arange(len(matrix)))
        self._adopt(choice).fit(self._columns(matrix, choice.weights), self.classes_[labels])
        return self

    def fit_and_cross_validate(
        self, X: ArrayLike, y: Any, folds: ArrayLike, groups: ArrayLike | None = None
    ) -> Array:
        """Fit on all rows, and return class scores for those whose fold is not negative.

        A row's scores come from weights, widths and a ridge that were chosen without its fold. Up
        to `search_rows` rows, the fit behind them lacks only the row's group; past that, its fold.
        """
        matrix, labels, groups = self._grouped_set(X, y, groups)
        folds = np.asarray(folds)
        if folds.shape != labels.shape or folds.max() < 0 or folds.min() == folds.max():
            raise InputError("folds needs one number a row, with rows to train and to validate on.")
        validate = self._leave_groups_out if len(matrix) <= self.search_rows else self._hold_out
        return validate(matrix, labels, groups, folds)[folds >= 0]

    def pruned(self) -> KernelRidgeClassifier:
        """The same fitted classifier, taking only the columns of `kept_blocks_`."""
        self._check_fitted()
        return self.classifier_

    def _scores(self, X: Array) -> Array:
        return self.classifier_.class_scores(self._columns(X, self.weights_))

    def _leave_groups_out(self, X: Array, labels: Array, groups: Array, folds: Array) -> Array:
        search = self._search(X, labels, groups, np.arange(len(X)))
        scores = np.zeros((len(X), len(self.classes_)), np.float32)

        def choose_without(held_out: Array) -> Choice:
            if not held_out.any():
                return search.best()
            choice = search.subset(np.flatnonzero(~held_out)).best()
            scores[held_out] = search.predictions(choice)[held_out]
            return choice

        nothing = np.zeros(len(X), bool)
        parts = [nothing] + [folds == fold for fold in np.unique(folds[folds >= 0])]
        choice = parallel_map(choose_without, parts, "weighing kernels")[0]
        self._adopt(choice).fit(self._columns(X, choice.weights), self.classes_[labels])
        return scores

    def _hold_out(self, X: Array, labels: Array, groups: Array, folds: Array) -> Array:
        """The last fold's choice is final: a search on all rows would see a sample too."""
        scores = np.zeros((len(X), len(self.classes_)), np.float32)
        for fold in np.unique(folds[folds >= 0]):
            training, held_out = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            choice = self._choose(X, labels, groups, training)
            order = np.concatenate([training, held_out])
            scores[held_out] = self._adopt(choice).fit_and_validate(
                self._columns(X, choice.weights, order), self.classes_[labels[order]], len(training)
            )
        return scores

    def _grouped_set(self, X: ArrayLike, y: Any, groups: Any) -> tuple[Array, Array, Array]:
        matrix, labels = self._training_set(X, y)
        self.widths_ = self._block_widths(matrix)
        return matrix, labels, row_groups(groups, labels)

    def _choose(self, X: Array, labels: Array, groups: Array, rows: Array) -> Choice:
        search = self._search(X, labels, groups, rows)
        with single_blas():
            return search.best(prune=X.size <= MOST_COPIED_VALUES)

    def _search(self, X: Array, labels: Array, groups: Array, rows: Array) -> Search:
        rng = np.random.default_rng(self.random_state)
        rows = rows[class_sample(labels[rows], self.search_rows, rng)]
        blocks = block_slices(self.widths_)
        distances = parallel_map(lambda block: relative_distances(X[rows, block]), blocks)
        class_weights = self._class_weights(self.class_weight, labels[rows])
        return Search(np.stack(distances), labels[rows], groups[rows], class_weights)

    def _adopt(self, choice: Choice) -> KernelRidgeClassifier:
        """Record a choice, and return its classifier for fitting."""
        self.weights_, self.gamma_factors_, self.alpha_ = choice
        self.kept_blocks_: list[int] = np.flatnonzero(self.weights_).tolist()
        self.classifier_ = KernelRidgeClassifier(
            blocks=[self.widths_[block] for block in self.kept_blocks_],
            weights=self.weights_[self.kept_blocks_].tolist(),
            gamma_factors=self.gamma_factors_[self.kept_blocks_].tolist(),
            gamma=1.0,
            alpha=self.alpha_,
            class_weight=self.class_weight,
        )
        return self.classifier_

    def _columns(self, X: Array, weights: Array, rows: Array | None = None) -> Array:
        """The blocks that have a weight, with all rows in the order `rows`. Copies once at most."""
        kept = np.repeat(weights > 0, self.widths_)
        if rows is not None and np.any(np.diff(rows) < 0):
            return X[np.ix_(rows, kept)]
        return X if kept.all() else X.compress(kept, axis=1)
