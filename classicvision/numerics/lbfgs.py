"""L-BFGS (Nocedal, 1980) for convex functions. SciPy's steps cost as much as our objective does."""

from collections import deque
from collections.abc import Callable

import numpy as np

from classicvision.core.estimator import Array

MEMORY = 10
SUFFICIENT_DECREASE = 1e-4
HALVINGS = 30


def minimise(
    objective: Callable[[Array], tuple[float, Array]], start: Array, tol: float, max_steps: int
) -> tuple[Array, int]:
    """`objective` returns a value and a gradient. Returns the minimiser and the steps taken.

    Stops once a step lowers the value by less than `tol` of itself.
    """
    point, (value, gradient) = start, objective(start)
    history: deque[tuple[Array, Array, float]] = deque(maxlen=MEMORY)
    for steps in range(1, max_steps + 1):
        move = -_inverse_hessian_times(gradient, history)
        for _ in range(HALVINGS):
            new_value, new_gradient = objective(point + move)
            if new_value <= value + SUFFICIENT_DECREASE * np.vdot(gradient, move):
                break
            move /= 2
        else:
            return point, steps  # only rounding noise is left
        if value - new_value <= tol * value:
            return point + move, steps
        change = new_gradient - gradient
        curvature = float(np.vdot(move, change))
        if curvature > 0:
            history.append((move, change, curvature))
        point, value, gradient = point + move, new_value, new_gradient
    return point, max_steps


def _inverse_hessian_times(gradient: Array, history: deque[tuple[Array, Array, float]]) -> Array:
    result, shares = gradient.copy(), []
    for move, change, curvature in reversed(history):
        shares.append(np.vdot(move, result) / curvature)
        result -= shares[-1] * change
    if history:
        _, change, curvature = history[-1]
        result *= curvature / np.vdot(change, change)
    for (move, change, curvature), share in zip(history, reversed(shares), strict=True):
        result += (share - np.vdot(change, result) / curvature) * move
    return result
