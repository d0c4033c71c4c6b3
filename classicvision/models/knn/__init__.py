"""k nearest neighbours under any Minkowski distance."""

from typing import Annotated

import numpy as np
from annotated_types import Ge

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, estimator
from classicvision.core.linalg import column_means, squared_norms
from classicvision.core.parallel import chunks, parallel_map
from classicvision.models.base import Classifier, ClassWeight, vote_scores

TILE_VALUES = 2**20


@estimator
class NearestNeighbours(Classifier):
    """The `k` nearest training examples vote, and a tie goes to the first class."""

    k: Count = 5
    p: Annotated[float, Ge(1)] = 2
    class_weight: ClassWeight = None

    def _fit(self, X: Array, labels: Array) -> None:
        if self.k > len(X):
            raise InputError(f"k is {self.k}, but there are only {len(X)} examples. Lower k.")
        # Centring keeps distances that come from dot products accurate.
        self.mean_ = column_means(X)
        self.examples_, self.labels_ = X - self.mean_, labels
        self.weights_ = self._class_weights(self.class_weight, labels)

    def _scores(self, X: Array) -> Array:
        half_norms = squared_norms(self.examples_) / 2

        def neighbours(rows: slice) -> Array:
            queries = (X[rows] - self.mean_).astype(self.examples_.dtype)
            if self.p == 2:
                distances = queries @ self.examples_.T
                np.subtract(half_norms, distances, out=distances)
            else:
                distances = self._minkowski(queries)
            return self.labels_[np.argpartition(distances, self.k - 1)[:, : self.k]]

        size = max(min(X.shape[1], 128), TILE_VALUES // len(self.examples_))
        nearest = parallel_map(neighbours, chunks(len(X), size), "neighbours")
        return vote_scores(np.vstack(nearest), self.weights_)

    def _minkowski(self, queries: Array) -> Array:
        from scipy.spatial.distance import cdist

        tiles = chunks(len(self.examples_), TILE_VALUES // 8 // queries.shape[1])
        return np.hstack([cdist(queries, self.examples_[t], "minkowski", p=self.p) for t in tiles])
