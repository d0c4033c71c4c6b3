"""Kernel ridge's leave-one-group-out predictions in closed form, and their gradient.

With A the inverse of the regularised kernel matrix and Y the targets, a fit without the group g
misses that group's targets by (A_gg)⁻¹ (A Y)_g. So one inverse stands for every refit.
"""

import numpy as np

from classicvision.core.estimator import Array


def members_by_size(groups: Array) -> list[Array]:
    """For each size of group, the groups' row numbers, in shape (groups, size)."""
    _, group_of, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    rows = np.argsort(group_of, kind="stable")
    size_of = sizes[group_of[rows]]
    return [rows[size_of == size].reshape(-1, size) for size in np.unique(sizes)]


class LeaveGroupsOut:
    """Each row's prediction from a fit on the other groups.

    Parameters
    ----------
    system : ndarray of shape (rows, rows)
        The kernel matrix with the ridge on its diagonal.
    targets : ndarray of shape (rows, classes)
    members : list of ndarray
        The result of `members_by_size`.

    Attributes
    ----------
    predictions : ndarray of shape (rows, classes)
    """

    def __init__(self, system: Array, targets: Array, members: list[Array]) -> None:
        self._members = members
        self._inverse = _inverse(system)
        self._coefficients = self._inverse @ targets
        self._group_inverses = [
            np.linalg.inv(self._inverse[rows[:, :, None], rows[:, None, :]]) for rows in members
        ]
        self._residuals = self._solve_groups(self._coefficients)
        self.predictions = targets - self._residuals

    def system_gradient(self, prediction_gradient: Array) -> Array:
        """Turn a loss's gradient by the predictions into its gradient by the system's entries."""
        solved = self._solve_groups(prediction_gradient.astype(self._inverse.dtype))
        right = solved @ self._coefficients.T
        for rows in self._members:
            within_group = solved[rows] @ self._residuals[rows].swapaxes(1, 2)
            right[rows] -= within_group @ self._inverse[rows]
        return self._inverse @ right

    def _solve_groups(self, values: Array) -> Array:
        result = np.empty_like(values)
        for rows, inverses in zip(self._members, self._group_inverses, strict=True):
            result[rows] = inverses @ values[rows]
        return result


def _inverse(system: Array) -> Array:
    """Invert through Cholesky's factor, in double precision since the ridge can be small."""
    from scipy.linalg import cholesky, lapack

    factor = cholesky(system.T.astype(np.float64), lower=True, overwrite_a=True, check_finite=False)
    lower = lapack.dpotri(factor, lower=True, overwrite_c=True)[0].astype(system.dtype)
    return np.add(lower, np.tril(lower, -1).T, order="C")
