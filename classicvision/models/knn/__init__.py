"""k nearest neighbours under any Minkowski distance."""

from typing import Annotated

import numpy as np
from annotated_types import Ge

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, estimator
from classicvision.core.memory import require_memory
from classicvision.core.parallel import chunks, parallel_map
from classicvision.models.base import Classifier, ClassWeight, vote_scores
from classicvision.numerics.kernels import Kernel
from classicvision.numerics.linalg import squared_norms
from classicvision.numerics.outliers import trimmed_means

TILE_QUERIES, TILE_EXAMPLES = 1024, 512
TASKS = 16


@estimator
class NearestNeighbours(Classifier):
    """The `k` nearest training examples vote, and a tie goes to the first class.

    Parameters
    ----------
    k : int, default=5
        The number of neighbours.
    p : float, default=2
        The Minkowski distance's exponent, at least 1. The fast cases are 1 and 2.
    class_weight : "balanced" or dict, optional
        The weight of a vote for each class. "balanced" is inverse to the class's frequency.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    mean_ : ndarray of shape (n_features,)
        A trimmed mean of the training examples.
    examples_ : ndarray of shape (n_samples, n_features)
        The training examples, minus `mean_`.
    labels_ : ndarray of shape (n_samples,)
        Their indices into `classes_`.

    Examples
    --------
    >>> from classicvision.models import NearestNeighbours
    >>> NearestNeighbours(k=1).fit([[0], [10]], ["low", "high"]).predict([[2]]).tolist()
    ['low']
    """

    k: Count = 5
    p: Annotated[float, Ge(1)] = 2
    class_weight: ClassWeight = None

    def _fit(self, X: Array, labels: Array) -> None:
        if self.k > len(X):
            raise InputError(f"k is {self.k}, but there are only {len(X)} examples. Lower k.")
        require_memory(X.nbytes, "Keeping the examples")
        # Distances that come from dot products are accurate only near the origin.
        self.mean_ = trimmed_means(X)
        self.examples_, self.labels_ = X - self.mean_, labels
        self.weights_ = self._class_weights(self.class_weight, labels)

    def _scores(self, X: Array) -> Array:
        from classicvision.models.knn.nearest import keep_nearest

        examples, offsets = self.examples_, self._offsets()

        def neighbours(rows: slice) -> Array:
            queries = np.ascontiguousarray(X[rows] - self.mean_, examples.dtype)
            keys = np.full((len(queries), self.k), -np.inf, examples.dtype)
            indices = np.zeros(keys.shape, np.intp)
            for some in chunks(len(examples), TILE_EXAMPLES):
                tile = self._closeness(queries, examples[some])
                keep_nearest(tile, offsets[some], some.start, keys, indices)
            return self.labels_[indices]

        queries = min(TILE_QUERIES, max(64, len(X) // TASKS))
        nearest = parallel_map(neighbours, chunks(len(X), queries), "neighbours")
        return vote_scores(np.vstack(nearest), self.weights_)

    def _closeness(self, queries: Array, examples: Array) -> Array:
        """Minus `_offsets`, these values rank the examples by distance, the nearest highest."""
        if self.p == 2:
            return queries @ examples.T
        if self.p == 1:  # |a − b| = a + b − 2 min(a, b)
            return Kernel("intersection")(queries, examples)
        from scipy.spatial.distance import cdist

        return -cdist(queries, examples, "minkowski", p=self.p).astype(examples.dtype)

    def _offsets(self) -> Array:
        if self.p == 2:
            return squared_norms(self.examples_) / 2
        if self.p == 1:
            return self.examples_.sum(axis=1) / 2
        return np.zeros_like(self.examples_[:, 0])
