"""A small classifier: 8-bit weights on the features and on products of their main components."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, Natural, Positive, estimator
from classicvision.core.parallel import chunks, parallel_map
from classicvision.models.base import ClassWeight
from classicvision.models.blocks import BlockClassifier
from classicvision.models.compact.quadratic import Quadratic
from classicvision.models.compact.weighing import LinearSearch
from classicvision.models.folds import leading_training_rows, row_groups
from classicvision.models.kernel_sum.rows import class_sample
from classicvision.numerics.linalg import block_slices
from classicvision.numerics.rounding import round_to_levels

SEARCH_ROWS, COMPONENT_ROWS, CHUNK_ROWS = 1000, 2048, 512
MOST_COMPONENTS, ROWS_PER_COMPONENT = 128, 8
# The products' variance from which the search starts, where that of the features is one.
PRODUCTS_SHARE = 0.25
# The features stay even if the search would leave them out: a sample can miss their use.
LEAST_SHARE = 0.05
# What a model file spends on headers, in all and for each block.
HEADER_BYTES, BLOCK_HEADER_BYTES = 5000, 400


@estimator
class CompactClassifier(BlockClassifier):
    """Ridge regression that fits in `megabytes` and stores no example.

    The blocks' weights and the ridge are learned as in `KernelSumClassifier`, and the lightest
    blocks are left out until the rest fit. The room that remains goes to products of pairs of
    principal components, if they help: they win back most of what an RBF kernel gains.

    Parameters
    ----------
    megabytes : float
        The most that the stored classifier may take, in millions of bytes, without its extractors.
    products : int
        The most products to add. With many rows, training time is quadratic in the number of
        features and products together.
    mirror : bool
        Give an image and its mirror image the same scores. Needs features made with `mirror`.
    blocks : list of int, optional
        The widths of the blocks of columns. By default all columns are one block.
    weights : list of float, optional
        The blocks' weights, from which the search starts. By default they are equal.
    class_weight : "balanced" or dict, optional
        How much each class counts. "balanced" is inverse to the class's frequency.

    Attributes
    ----------
    classes_ : array of shape (classes,)
    kept_blocks_ : list of int
        The blocks that the classifier reads.
    alpha_ : float
        The ridge.
    codes_, steps_ : arrays of shape (terms, classes) and (terms,)
        The weights are `codes_` × `steps_`. The terms are a constant, features and products.
    quadratic_ : tuple of arrays, or None
        The fields of `Quadratic`, if products fit and earn a weight.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> model = CompactClassifier().fit(X, X[:, 0] * X[:, 1] > 0)
    >>> model.predict([[1.0, 1.0], [1.0, -1.0]]).tolist()
    [True, False]
    """

    uses_groups = weighs_blocks = True

    megabytes: Positive = 3.0
    products: Natural = 8192
    mirror: bool = False
    blocks: Sequence[Count] | None = None
    weights: Sequence[Positive] | None = None
    class_weight: ClassWeight = None

    def fit(self, X: ArrayLike, y: Any, groups: ArrayLike | None = None) -> Self:
        """Fit on all rows. The search leaves out rows with the same value in `groups` together."""
        matrix, labels = self._training_set(X, y)
        self._fit_and_validate(matrix, labels, groups, len(matrix))
        return self

    def pruned(self) -> tuple[Self, list[int]]:
        self._check_fitted()
        pruned = copy(self)
        pruned.blocks = pruned.widths_ = [self.widths_[block] for block in self.kept_blocks_]
        pruned.weights = self.weights and [self.weights[block] for block in self.kept_blocks_]
        pruned.kept_blocks_ = list(range(len(pruned.widths_)))
        pruned.n_features_in_ = sum(pruned.widths_)
        return pruned, self.kept_blocks_

    def _validate(
        self, X: Array, labels: Array, groups: Array, masks: list[Array], refit: bool
    ) -> Array:
        """With one fold, both fits share the training rows' blocks, ridge and components."""
        if not (refit and (training := leading_training_rows(masks))):
            return super()._validate(X, labels, groups, masks, refit)
        scores = self._no_scores(X)
        scores[training:] = self._fit_and_validate(X, labels, groups, training)
        return scores

    def _uses_one_core(self, X: Array) -> bool:
        return len(X) <= 2 * SEARCH_ROWS  # A small fit is mostly its search.

    def _scores(self, X: Array) -> Array:
        weights = self.codes_ * self.steps_[:, None]
        parts = parallel_map(
            lambda rows: self._terms(X[rows]) @ weights, chunks(len(X), CHUNK_ROWS)
        )
        return np.vstack([weights[:0], *parts])

    def _fit_and_validate(self, X: Array, labels: Array, groups: Any, training: int) -> Array:
        from classicvision.models.compact.ridge import ridge_weights

        groups = row_groups(groups, labels)
        self.widths_ = self._block_widths(X, self.weights)
        rows = class_sample(labels[:training], SEARCH_ROWS, np.random.default_rng(0))
        class_weights = self._class_weights(self.class_weight, labels[rows])
        search = LinearSearch(rows, labels[rows], groups[rows], class_weights)
        room = self._choose_blocks(X[:training], search)
        self._choose_products(X[:training], search, room)
        targets, row_weights = self._targets(labels, training)
        roots = np.sqrt(row_weights[:, None], dtype=np.float32)
        fits = ridge_weights(
            lambda rows: self._terms(X[rows]) * roots[rows],
            targets.astype(np.float32) * roots,
            self.alpha_,
            sorted({training, len(X)}),
        )
        self._store(next(fits))
        scores = self._scores(X[training:])
        if training < len(X):
            self._store(next(fits))
        return scores

    def _store(self, weights: Array) -> None:
        levels, self.steps_ = round_to_levels(weights, 127)
        self.codes_ = levels.astype(np.int8)

    def _choose_blocks(self, X: Array, search: LinearSearch) -> int:
        """Keep the heaviest blocks that fit, and learn their scaling. Returns the bytes left."""
        room = int(self.megabytes * 1e6) - HEADER_BYTES - self.classes_.nbytes - self._term_bytes
        widths, columns = np.array(self.widths_), block_slices(self.widths_)
        sizes = BLOCK_HEADER_BYTES + 4 * widths + self._term_bytes * widths // self._parities
        if sizes.min() > room:
            needed = self.megabytes + (sizes.min() - room) / 1e6
            raise InputError(
                f"The smallest set of features needs {needed:.3g} MB for {len(self.classes_)} "
                f"classes, and megabytes is {self.megabytes:g}. Raise it, or use fewer features."
            )
        candidates, sample = np.flatnonzero(sizes <= room), X[search.rows]
        blocks = [sample[:, columns[block]][:, :: self._parities] for block in candidates]
        weights = np.zeros(len(widths))
        start = np.array(self.weights or [1.0] * len(widths))
        weights[candidates], alpha = search.weigh(blocks, start[candidates])
        kept = []
        for block in np.argsort(-weights, kind="stable"):
            if weights[block] > 0 and sizes[block] <= room:
                kept.append(int(block))
                room -= sizes[block]
        self.kept_blocks_, self.alpha_ = sorted(kept), alpha
        mean, variances = self._moments(X, self.widths_)
        self.means_ = [mean[columns[block]].astype(np.float32) for block in self.kept_blocks_]
        self.scales_ = np.sqrt(weights / variances)[self.kept_blocks_].tolist()
        return room

    def _choose_products(self, X: Array, search: LinearSearch, room: int) -> None:
        """Give the products up to half of the room, and their components the rest."""
        product_bytes = self._term_bytes + 4
        products = min(self.products, room // 2 // product_bytes)
        width = sum(map(len, self.means_))
        affordable = (room - products * product_bytes) // (width + 4 * self._parities)
        limits = affordable, width // self._parities, len(X) // ROWS_PER_COMPONENT
        components = int(min(MOST_COMPONENTS, *limits))
        self.quadratic_ = None
        if not (products and components):
            return
        rows = np.random.default_rng(0).permutation(len(X))[:COMPONENT_ROWS]
        quadratic = Quadratic.learn(
            self._standardise(X[rows]), self._parities, components, products
        )
        sample = self._standardise(X[search.rows])
        blocks = [sample[:, :: self._parities], quadratic.transform(sample)]
        weights, alpha = search.weigh(blocks, np.array([1, PRODUCTS_SHARE]))
        if weights[1]:
            variances = [block.var(axis=0).sum() or 1 for block in blocks]
            linear, extra = np.maximum(weights, LEAST_SHARE) / variances
            self.quadratic_ = tuple(quadratic.scaled(extra / linear))
            self.alpha_ = alpha / linear

    def _standardise(self, X: Array) -> Array:
        columns = [block_slices(self.widths_)[block] for block in self.kept_blocks_]
        widths = list(map(len, self.means_))
        values = np.empty((len(X), sum(widths)), np.float32)
        scalings = zip(columns, block_slices(widths), self.means_, self.scales_, strict=True)
        for source, target, mean, scale in scalings:
            np.subtract(X[:, source], mean, out=values[:, target])
            values[:, target] *= scale
        return values

    def _terms(self, X: Array) -> Array:
        """Mirroring negates the odd columns, so they count only in products."""
        values = self._standardise(X)
        terms = [np.ones((len(X), 1), np.float32), values[:, :: self._parities]]
        if self.quadratic_:
            terms.append(Quadratic(*self.quadratic_).transform(values))
        return np.hstack(terms)

    @property
    def _parities(self) -> int:
        return 2 if self.mirror else 1

    @property
    def _term_bytes(self) -> int:
        """A code for each class, and a float32 step."""
        return len(self.classes_) + 4
