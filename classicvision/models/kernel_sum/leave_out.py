"""Kernel ridge's leave-one-group-out predictions in closed form, and their gradient.

With A the inverse of the regularised kernel matrix and Y the targets, a fit without the group g
misses that group's targets by (A_gg)⁻¹ (A Y)_g. So one inverse stands for every refit.
"""

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks
from classicvision.core.threads import single_blas

PANEL_ROWS = 128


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
        The kernel matrix with the ridge on its diagonal. Only its lower triangle is read.
    targets : ndarray of shape (rows, classes)
    members : list of ndarray
        The result of `members_by_size`.

    Attributes
    ----------
    predictions : ndarray of shape (rows, classes)
    """

    def __init__(self, system: Array, targets: Array, members: list[Array]) -> None:
        self._members, self._targets = members, targets
        self._inverse = _inverse(system)
        self._coefficients = self._inverse @ targets
        self._group_inverses = [
            np.linalg.inv(self._inverse[rows[:, :, None], rows[:, None, :]]) for rows in members
        ]
        self._residuals = self._solve_groups(self._coefficients)
        self.predictions = targets - self._residuals

    def system_gradient(self, prediction_gradient: Array) -> Array:
        """Turn a loss's gradient by the predictions into its gradient by the system's entries.

        Only the lower triangle is meaningful. An entry there stands for its mirror image too.
        """
        solved = self._solve_groups(prediction_gradient.astype(self._inverse.dtype))
        # The gradient is A M A, with M symmetric: of low rank, less one block for each group.
        right = np.hstack([solved, self._targets]) @ np.vstack(
            [self._coefficients.T, (self._inverse @ solved).T]
        )
        for rows in self._members:
            within_group = solved[rows] @ self._residuals[rows].swapaxes(1, 2)
            within_group = within_group + within_group.swapaxes(1, 2)
            multiply = np.multiply if rows.shape[1] == 1 else np.matmul
            right[rows] -= multiply(within_group, self._inverse[rows])
        gradient = np.zeros_like(right)
        for band in chunks(len(right), PANEL_ROWS):
            np.matmul(self._inverse[band], right[:, : band.stop], out=gradient[band, : band.stop])
        gradient[np.diag_indices_from(gradient)] /= 2
        return gradient

    def _solve_groups(self, values: Array) -> Array:
        result = np.empty_like(values)
        for rows, inverses in zip(self._members, self._group_inverses, strict=True):
            result[rows] = inverses @ values[rows]
        return result


def _inverse(system: Array) -> Array:
    """Invert through Cholesky's factor, which rounds no worse than the kernel's values did."""
    from scipy.linalg import cholesky, get_lapack_funcs

    with single_blas(after_import=True):
        factor = cholesky(system.T, check_finite=False)
        upper = get_lapack_funcs("potri", [factor])(factor, overwrite_c=True)[0]
    inverse = np.add(upper, upper.T, order="C")
    inverse[np.diag_indices_from(inverse)] /= 2
    return inverse
