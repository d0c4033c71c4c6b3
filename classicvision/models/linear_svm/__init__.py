"""One-vs-rest linear SVMs, all trained at once, so that each step is two matrix products."""

import warnings

import numpy as np

from classicvision.core.estimator import Array, Count, Positive, estimator
from classicvision.core.parallel import chunks, parallel_map, single_blas
from classicvision.models.base import Classifier, ClassWeight
from classicvision.numerics.lbfgs import minimise
from classicvision.numerics.linalg import column_means, total_variance

# Both products of a step are done on this many values while they are in the cache.
TILE_VALUES = 2**18
# A step is split into this many tasks, as far as these bounds on their size allow.
TASKS, TASK_VALUES = 8, (3 * 2**17, 2**22)


@estimator
class LinearSVM(Classifier):
    """Minimises ½‖w‖² + C Σ max(0, 1 − y (w·x + b))² for each class; the highest score wins.

    This is `LinearSVC`'s objective, except that the bias is not penalised.
    """

    C: Positive = 1.0
    class_weight: ClassWeight = None
    tol: Positive = 1e-6
    max_iter: Count = 1000

    def _fit(self, X: Array, labels: Array) -> None:
        classes = len(self.classes_)
        costs = (self.C * self._class_weights(self.class_weight, labels)[labels]).astype(X.dtype)
        mean = column_means(X)
        # Optimising in centred features, each with the same curvature as the bias, takes far
        # fewer steps and does not move the optimum.
        curvature = 1 + costs.sum() * total_variance(X, mean) / X.shape[1]
        scales = (np.append(np.full(X.shape[1], curvature), costs.sum()) ** -0.5).astype(X.dtype)

        task_values = np.clip(X.size // TASKS, *TASK_VALUES)
        tasks = chunks(len(X), max(256, -(-task_values // X.shape[1])))

        def unpack(parameters: Array) -> tuple[Array, Array]:
            scaled = parameters * scales
            return scaled[:, :-1], scaled[:, -1] - scaled[:, :-1] @ mean

        def objective(parameters: Array) -> tuple[float, Array]:
            weights, bias = unpack(parameters)
            parts = parallel_map(
                lambda rows: _squared_hinge(X[rows], labels[rows], costs[rows], weights, bias),
                tasks,
            )
            loss, by_weights, by_bias = (sum(part) for part in zip(*parts, strict=True))
            gradient = np.column_stack([weights + by_weights - np.outer(by_bias, mean), by_bias])
            return loss + np.sum(weights**2, dtype=float) / 2, gradient * scales

        start = np.zeros((classes, len(scales)), X.dtype)
        with single_blas():
            optimum, self.n_iter_ = minimise(objective, start, self.tol, self.max_iter)
        self.coef_, self.intercept_ = unpack(optimum)
        if self.n_iter_ >= self.max_iter:
            warnings.warn("LinearSVM did not converge. Lower C or raise max_iter.", stacklevel=3)

    def _scores(self, X: Array) -> Array:
        return X @ self.coef_.T + self.intercept_


def _squared_hinge(
    X: Array, labels: Array, costs: Array, weights: Array, bias: Array
) -> tuple[float, Array, Array]:
    """The loss, and its gradients with respect to the weights and the bias."""
    loss, by_weights, by_bias = 0.0, np.zeros_like(weights), np.zeros_like(bias)
    for rows in chunks(len(X), max(256, TILE_VALUES // X.shape[1])):
        signs = 2 * (labels[rows, None] == np.arange(len(bias))).astype(X.dtype) - 1
        shortfall = np.maximum(1 - signs * (X[rows] @ weights.T + bias), 0)
        weighted = costs[rows, None] * shortfall
        loss += np.sum(weighted * shortfall, dtype=float)
        slopes = -2 * signs * weighted
        by_weights += slopes.T @ X[rows]
        by_bias += slopes.sum(axis=0)
    return loss, by_weights, by_bias
