"""Kernel ridge regression on one-hot targets: exact within the memory budget, iterative past it."""

import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Count, Positive, estimator
from classicvision.core.memory import budget_bytes, require_memory
from classicvision.core.parallel import chunks, progress
from classicvision.models.base import Classifier, ClassWeight
from classicvision.models.kernel_ridge.kernel_sum import KernelSum
from classicvision.numerics.kernels import Kernel
from classicvision.numerics.linalg import (
    block_slices,
    check_blocks,
    column_means,
    row_chunks,
    total_variance,
)

if TYPE_CHECKING:
    from classicvision.numerics.cholesky import Cholesky

# Larger groups converge in fewer epochs, but factorising them costs more than it saves.
LARGEST_GROUP = 8192


@estimator
class KernelRidgeClassifier(Classifier):
    """Solves (K + alpha I) A = Y and predicts the class with the largest regression output.

    Features are centred and scaled to a mean squared length of one, so `gamma` and `alpha` do not
    depend on their units. `blocks` gives the widths of column blocks that each get a kernel of
    their own, with `gamma` times their `gamma_factors`, summed with `weights`. `mirror` averages
    the kernel over an image and its mirror image, and needs features made with `mirror`. If the
    kernel's triangle exceeds `memory_gb`, `epochs` passes of block coordinate descent approach
    the same solution.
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
    epochs: Count = 5

    def fit_and_validate(self, X: ArrayLike, y: Any, training: int) -> Array:
        """Fit on all rows; return the later rows' scores under a fit on the first `training`.

        The leading block of a Cholesky factor is that smaller fit, so it costs nothing more.
        """
        matrix, labels = self._training_set(X, y)
        targets, ridge = self._set_up(matrix, labels, training)
        if len(matrix) > self._largest_system():
            known, held_out = np.split(self.examples_, [training])
            scores = self._kernel().times(held_out, known, self._descend(targets[:training], ridge))
            self.coefficients_ = self._descend(targets, ridge)
            return scores
        factor = self._factorise(self.examples_, ridge, cut=training)
        self.coefficients_ = factor.solve(targets)
        return factor.extrapolate(targets[:training])

    def _fit(self, X: Array, labels: Array) -> None:
        targets, ridge = self._set_up(X, labels, len(X))
        if len(X) > self._largest_system():
            self.coefficients_ = self._descend(targets, ridge)
        else:
            self.coefficients_ = self._factorise(self.examples_, ridge).solve(targets)

    def _scores(self, X: Array) -> Array:
        return self._kernel().times(self._standardise(X), self.examples_, self.coefficients_)

    def _set_up(self, X: Array, labels: Array, training: int) -> tuple[Array, Array]:
        """Learn the scaling from the first `training` rows; return targets and relative ridges."""
        self.widths_ = list(self.blocks or [X.shape[1]])
        check_blocks(self.widths_, X.shape[1], self.weights, self.gamma_factors)
        if self.mirror and any(width % 2 for width in self.widths_):
            raise InputError("mirror needs features that were made with mirror.")
        side = len(X) if len(X) <= self._largest_system() else self._group_size()
        remedy = "Lower memory_gb, use fewer features, or set per_class"
        require_memory(4 * X.size + 2 * side**2, "Kernel ridge", remedy)
        self.mean_ = column_means(X[:training])
        if self.mirror:
            self.mean_[1::2] = 0
        factors = self.gamma_factors or [1.0] * len(self.widths_)
        self.scales_ = [
            (factor / total_variance(X[:training, block], self.mean_[block])) ** 0.5
            for block, factor in zip(block_slices(self.widths_), factors, strict=True)
        ]
        self.examples_ = self._standardise(X)
        self.alpha_ = self.alpha
        # A close fit ignores the weights of its examples, so half of a weight goes to the target.
        roots = np.sqrt(self._class_weights(self.class_weight, labels[:training]), dtype=np.float32)
        codes = roots[:, None] * (np.eye(len(roots), dtype=np.float32) - 1 / len(roots))
        return codes[labels], 1 / roots[labels]

    def _standardise(self, X: Array) -> Array:
        result = np.empty(X.shape, np.float32)
        for rows in row_chunks(X):
            for block, scale in zip(block_slices(self.widths_), self.scales_, strict=True):
                part = (X[rows, block] - self.mean_[block]) * scale
                result[rows, block] = (
                    np.hstack([part[:, ::2], part[:, 1::2]]) if self.mirror else part
                )
        return result

    def _kernel(self) -> KernelSum:
        weights = self.weights or [1.0] * len(self.widths_)
        shares = [weight / sum(weights) for weight in weights]
        return KernelSum(Kernel(self.kernel, self.gamma), self.widths_, shares, self.mirror)

    def _largest_system(self) -> int:
        from classicvision.numerics.cholesky import largest_system

        return largest_system(budget_bytes(self.memory_gb))

    def _group_size(self) -> int:
        return min(self._largest_system(), LARGEST_GROUP)

    def _factorise(self, examples: Array, ridge: Array, cut: int = 0) -> "Cholesky":
        from classicvision.numerics.cholesky import Cholesky

        kernel = self._kernel()

        def panel(rows: slice) -> Array:
            values = kernel(examples[rows], examples[: rows.stop])
            diagonal = np.arange(rows.start, rows.stop)
            values[diagonal - rows.start, diagonal] += self.alpha_ * ridge[rows]
            return values

        while True:
            try:
                return Cholesky(panel, len(examples), cut)
            except np.linalg.LinAlgError:
                self.alpha_ = max(10 * self.alpha_, 1e-5)
                warnings.warn(
                    "The kernel matrix is numerically not positive definite; "
                    f"raising alpha to {self.alpha_:g}.",
                    stacklevel=2,
                )

    def _descend(self, targets: Array, ridge: Array) -> Array:
        """Solve exactly for one random group of examples at a time, holding the others."""
        examples, kernel = self.examples_[: len(targets)], self._kernel()
        coefficients = np.zeros_like(targets)
        rng = np.random.default_rng(0)
        groups = chunks(len(targets), self._group_size())
        for epoch in range(self.epochs):
            order = rng.permutation(len(targets))
            for positions in progress(groups, f"epoch {epoch + 1} of {self.epochs}"):
                group = order[positions]
                coefficients[group] = 0
                rest = targets[group] - kernel.times(examples[group], examples, coefficients)
                coefficients[group] = self._factorise(examples[group], ridge[group]).solve(rest)
        return coefficients
