"""One-vs-rest linear SVMs, all trained at once, so that each step is two matrix products."""

import warnings

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.estimator import Array, Count, Positive, estimator
from classicvision.core.parallel import chunks, parallel_map
from classicvision.models.base import Classifier, ClassWeight
from classicvision.numerics.lbfgs import minimise
from classicvision.numerics.linalg import column_means, column_variances, product
from classicvision.numerics.outliers import check_remoteness

# Both products of a step are done on this many values while they are in the cache.
TILE_VALUES = 2**18
# A step is split into this many tasks, as far as these bounds on their size allow.
TASKS, TASK_VALUES = 8, (3 * 2**17, 2**22)
# A row that lies farther out than this stalls the solver long before the optimum.
REMOTENESS_LIMIT = 1e4


@estimator
class LinearSVM(Classifier):
    """Minimises ½‖w‖² + C Σ max(0, 1 − y (w·x + b))² for each class; the highest score wins.

    This is `LinearSVC`'s objective, except that the bias is not penalised.

    Parameters
    ----------
    C : float, default=1.0
        The cost of errors. Lower values regularise more.
    class_weight : "balanced" or dict, optional
        Multiplies `C` for a class's examples. As in `LinearSVC`, with more than two classes it
        does so only in that class's own problem. "balanced" is inverse to the class's frequency.
    tol : float, default=1e-6
        Stop once a step lowers the objective by less than this share of it.
    max_iter : int, default=1000
        The most L-BFGS steps to take.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    coef_ : ndarray of shape (n_classes, n_features)
        Each class's w. With two classes, `LinearSVC` keeps only the second row.
    intercept_ : ndarray of shape (n_classes,)
        Each class's b.
    n_iter_ : int
        The steps taken.

    Examples
    --------
    >>> from classicvision.models import LinearSVM
    >>> LinearSVM().fit([[0], [1], [4], [5]], [0, 0, 1, 1]).predict([[2], [3]]).tolist()
    [0, 1]
    """

    C: Positive = 1.0
    class_weight: ClassWeight = None
    tol: Positive = 1e-6
    max_iter: Count = 1000

    def decision_function(self, X: ArrayLike) -> Array:
        """Return w·x + b for each class or, with two classes, for `classes_[1]` alone."""
        scores = self.class_scores(X)
        return scores[:, 1] if len(self.classes_) == 2 else scores

    def _fit(self, X: Array, labels: Array) -> None:
        check_remoteness(X, REMOTENESS_LIMIT)
        costs = self._costs(labels).astype(X.dtype)
        mean = column_means(X)
        # Optimising in centred features, scaled so that every weight has about the same curvature,
        # takes far fewer steps and does not move the optimum.
        total_costs = (np.bincount(labels) @ costs)[:, None]
        curvatures = np.hstack([1 + total_costs * column_variances(X, mean), total_costs])
        scales = (curvatures**-0.5).astype(X.dtype)

        task_values = np.clip(X.size // TASKS, *TASK_VALUES)
        tasks = chunks(len(X), max(256, -(-task_values // X.shape[1])))

        def unpack(parameters: Array) -> tuple[Array, Array]:
            scaled = parameters * scales
            return scaled[:, :-1], scaled[:, -1] - scaled[:, :-1] @ mean

        def objective(parameters: Array) -> tuple[float, Array]:
            weights, bias = unpack(parameters)
            parts = parallel_map(
                lambda rows: _squared_hinge(X[rows], labels[rows], costs, weights, bias),
                tasks,
            )
            loss, by_weights, by_bias = (sum(part) for part in zip(*parts, strict=True))
            gradient = np.column_stack([weights + by_weights - np.outer(by_bias, mean), by_bias])
            return loss + np.sum(weights**2, dtype=float) / 2, gradient * scales

        start = np.zeros_like(scales)
        optimum, self.n_iter_ = minimise(objective, start, self.tol, self.max_iter)
        self.coef_, self.intercept_ = unpack(optimum)
        if self.n_iter_ >= self.max_iter:
            warnings.warn("LinearSVM did not converge. Lower C or raise max_iter.", stacklevel=4)

    def _costs(self, labels: Array) -> Array:
        """Entry (i, j) is the cost of an example of class i in class j's problem."""
        weights = self._class_weights(self.class_weight, labels)[:, None]
        counted = np.ones((2, 2)) if len(weights) == 2 else np.eye(len(weights))
        return self.C * np.where(counted, weights, 1)

    def _scores(self, X: Array) -> Array:
        return product(X, self.coef_.T) + self.intercept_


def _squared_hinge(
    X: Array, labels: Array, costs: Array, weights: Array, bias: Array
) -> tuple[float, Array, Array]:
    """The loss, and its gradients with respect to the weights and the bias."""
    loss, by_weights, by_bias = 0.0, np.zeros_like(weights), np.zeros_like(bias)
    for rows in chunks(len(X), max(256, TILE_VALUES // X.shape[1])):
        signs = 2 * (labels[rows, None] == np.arange(len(bias))).astype(X.dtype) - 1
        shortfall = np.maximum(1 - signs * (X[rows] @ weights.T + bias), 0)
        weighted = costs[labels[rows]] * shortfall
        loss += np.sum(weighted * shortfall, dtype=float)
        slopes = -2 * signs * weighted
        by_weights += slopes.T @ X[rows]
        by_bias += slopes.sum(axis=0)
    return loss, by_weights, by_bias
