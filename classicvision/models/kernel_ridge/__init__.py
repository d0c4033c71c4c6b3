"""Kernel ridge regression on one-hot targets. docs/kernel-ridge.md describes the engine."""

import warnings
from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import DTypeLike

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, Positive, estimator
from classicvision.core.memory import budget_bytes, machine_bytes, require_memory
from classicvision.core.parallel import chunks, parallel_map
from classicvision.models.base import ClassWeight
from classicvision.models.blocks import BlockClassifier
from classicvision.models.folds import leading_training_rows
from classicvision.models.kernel_ridge.block_kernel import BlockKernel, Examples
from classicvision.numerics.kernels import Kernel
from classicvision.numerics.linalg import CACHED_VALUES, block_slices
from classicvision.numerics.rounding import RoundedRows, choose_float_columns

SAMPLE_ROWS = 256
USABLE_MEMORY = 0.75
ALPHA_RAISES = 2


@estimator
class KernelRidgeClassifier(BlockClassifier):
    """Solves (K + alpha I) A = Y and predicts the class with the largest regression output.

    Each block of features is centred and scaled to a mean squared length of one, so `gamma` and
    `alpha` do not depend on its units. It is then rounded to 7 bits, where that does no harm.

    Parameters
    ----------
    kernel : {"rbf", "linear"}
        The kernel that each block gets.
    gamma : float
        The RBF kernel is exp(−gamma × squared distance).
    alpha : float
        The ridge. Larger values give a smoother fit.
    mirror : bool
        Average the kernel over an image and its mirror image. Needs features made with `mirror`.
    blocks : list of int, optional
        The widths of blocks of columns that each get a kernel of their own.
    weights, gamma_factors : list of float, optional
        Each block's weight in the sum of kernels, and the factor on its `gamma`.
    class_weight : "balanced" or dict, optional
        How much each class counts. "balanced" is inverse to the class's frequency.
    memory_gb : float, optional
        How much of a large kernel matrix is kept; by default, up to half of the machine's memory.
        The rest is computed again at each step, which changes the time but not the result.

    Attributes
    ----------
    classes_ : array of shape (classes,)
    dual_coef_ : array of shape (examples, classes)
    examples_ : list of tuples of arrays
        The fields of `RoundedRows` for each block, or with `mirror` for each half of a block.
    float_columns_ : list of boolean arrays
        For each of those, the columns that are not rounded.
    alpha_ : float
        The ridge used: `alpha`, unless the system could not be solved with it.

    Examples
    --------
    >>> X = [[0.0, 0.0], [1.0, 1.0], [0.0, 1.0], [1.0, 0.0]]
    >>> model = KernelRidgeClassifier().fit(X, ["same", "same", "other", "other"])
    >>> model.predict([[0.9, 0.8], [0.1, 0.9]]).tolist()
    ['same', 'other']
    """

    kernel: Literal["rbf", "linear"] = "rbf"
    gamma: Positive = 0.5
    alpha: Positive = 0.01
    mirror: bool = False
    blocks: Sequence[Count] | None = None
    weights: Sequence[Positive] | None = None
    gamma_factors: Sequence[Positive] | None = None
    class_weight: ClassWeight = None
    memory_gb: Positive | None = None

    def _validate(
        self, X: Array, labels: Array, groups: Array, masks: list[Array], refit: bool
    ) -> Array:
        """With one fold, both fits share the kernel matrix and the training rows' scaling."""
        if not (refit and (training := leading_training_rows(masks))):
            return super()._validate(X, labels, groups, masks, refit)
        scores = self._no_scores(X)
        scores[training:] = self._fit_and_validate(X, labels, training)
        return scores

    def _fit(self, X: Array, labels: Array) -> None:
        self._fit_and_validate(X, labels, len(X))

    def _scores(self, X: Array) -> Array:
        examples = Examples([RoundedRows(*arrays) for arrays in self.examples_])
        kernel = self._kernel(self.dual_coef_.dtype)
        return kernel.times(self._round(X), examples, self.dual_coef_)

    def _fit_and_validate(self, X: Array, labels: Array, training: int) -> Array:
        from classicvision.models.kernel_ridge import solver

        self._learn_scaling(X[:training])
        targets, weights = self._targets(labels, training)
        dtype = solver.precision_for(self.alpha / weights)
        targets, weights = targets.astype(dtype), weights.astype(dtype)
        budget = self._matrix_budget(X, solver.working_bytes(targets))
        examples = self._round(X)
        self.examples_ = [tuple(part) for part in examples.parts]
        for raises in range(ALPHA_RAISES + 1):
            self.alpha_ = float(self.alpha * 10**raises)
            system = solver.System(self._kernel(dtype), examples, self.alpha_ / weights, budget)
            try:
                self.dual_coef_, scores = system.solve(targets, training)
            except np.linalg.LinAlgError:
                continue
            if raises:
                message = f"The kernel matrix is nearly singular; raised alpha to {self.alpha_:g}."
                warnings.warn(message, stacklevel=2)
            return scores
        raise InputError(f"The kernel matrix is singular with alpha={self.alpha:g}. Raise alpha.")

    def _learn_scaling(self, X: Array) -> None:
        self.widths_ = self._block_widths(X, self.weights, self.gamma_factors)
        self.mean_, variances = self._moments(X, self.widths_)
        factors = self.gamma_factors or [1.0] * len(self.widths_)
        self.scales_ = np.sqrt(np.divide(factors, variances)).tolist()
        sample = X[np.random.default_rng(0).permutation(len(X))[:SAMPLE_ROWS]]
        # A column adds about rows × variance to an eigenvalue, and the ridge hides much less.
        least_variance = self.alpha / len(X) / 10
        self.float_columns_ = [
            choose_float_columns(part, least_variance) for part in self._standardise(sample)
        ]

    def _matrix_budget(self, X: Array, solver_bytes: int) -> int:
        """The bytes of the kernel matrix to keep. Refuses a job that does not fit without any."""
        row_bytes = sum(len(is_float) + 3 * is_float.sum() for is_float in self.float_columns_)
        needed = int(len(X) * row_bytes + solver_bytes)
        require_memory(needed, "Kernel ridge")
        spare = int(USABLE_MEMORY * machine_bytes()) - needed - X.nbytes
        return min(budget_bytes(self.memory_gb), spare)

    def _standardise(self, X: Array) -> list[Array]:
        parts = []
        for block, scale in zip(block_slices(self.widths_), self.scales_, strict=True):
            values = ((X[:, block] - self.mean_[block]) * scale).astype(np.float32, copy=False)
            parts += [values[:, ::2], values[:, 1::2]] if self.mirror else [values]
        return [np.ascontiguousarray(part) for part in parts]

    def _round(self, X: Array) -> Examples:
        parts = [RoundedRows.empty(len(X), is_float) for is_float in self.float_columns_]

        def fill(rows: slice) -> None:
            pieces = zip(parts, self._standardise(X[rows]), self.float_columns_, strict=True)
            for part, values, is_float in pieces:
                part.fill(rows, values, is_float)

        parallel_map(fill, chunks(len(X), CACHED_VALUES // X.shape[1]))
        return Examples(parts)

    def _kernel(self, dtype: DTypeLike) -> BlockKernel:
        weights = self.weights or [1.0] * len(self.widths_)
        shares = [weight / sum(weights) for weight in weights]
        return BlockKernel(Kernel(self.kernel, self.gamma), shares, self.mirror, dtype)
