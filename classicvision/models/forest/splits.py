"""The linear SVM at a tree's node, by dual coordinate descent (Hsieh and others, 2008).

liblinear does the same, but copies a node's rows into a sparse format first and shares one random
generator between threads. This reads the rows in place.
"""

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.jit import vectorised

EPOCHS = 20
TOLERANCE = 0.1


@vectorised
def fit_split(X: Array, rows: Array, signs: Array, C: float, seed: int) -> tuple[Array, float]:
    """Return the weights and bias of a hinge-loss SVM on X[rows], whose rows are near length 1."""
    np.random.seed(seed)  # noqa: NPY002 (Numba keeps this state for each thread)
    weights, bias = np.zeros(X.shape[1], np.float32), 0.0
    alphas, order = np.zeros(len(rows)), np.arange(len(rows))
    for _ in range(EPOCHS):
        np.random.shuffle(order)  # noqa: NPY002
        worst = 0.0
        for i in order:
            x = X[rows[i]]
            product = norm = np.float32(0)
            for k in range(len(x)):
                product += weights[k] * x[k]
                norm += x[k] * x[k]
            shortfall = 1 - signs[i] * (product + bias)
            change = min(max(alphas[i] + shortfall / (norm + 1), 0.0), C) - alphas[i]
            if change != 0:
                worst = max(worst, abs(shortfall))
                alphas[i] += change
                step = np.float32(change * signs[i])
                bias += change * signs[i]
                for k in range(len(x)):
                    weights[k] += step * x[k]
        if worst < TOLERANCE:
            break
    return weights, bias


@vectorised
def goes_right(X: Array, rows: Array, weights: Array, bias: float) -> Array:
    sides = np.empty(len(rows), np.bool_)
    for i, row in enumerate(rows):
        product, x = np.float32(0), X[row]
        for k in range(len(x)):
            product += weights[k] * x[k]
        sides[i] = product + bias > 0
    return sides
