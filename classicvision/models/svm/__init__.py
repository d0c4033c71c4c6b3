"""An exact one-vs-one kernel SVM that agrees with `sklearn.svm.SVC`."""

import warnings
from collections.abc import Callable
from functools import partial
from itertools import combinations
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

import numpy as np
from annotated_types import Ge
from numpy.typing import ArrayLike

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array, Natural, Positive, Seed, estimator
from classicvision.core.memory import budget_bytes, require_memory
from classicvision.core.parallel import chunks, parallel_map
from classicvision.models.base import Classifier, ClassWeight
from classicvision.models.svm.margins import Margins, votes, worst_margins
from classicvision.numerics.kernels import Kernel, KernelName, check_domain, scaled_gamma
from classicvision.numerics.linalg import column_means, squared_distances, squared_norms

if TYPE_CHECKING:
    from sklearn.utils import Tags

    from classicvision.models.svm.smo import Solution

# A tile of few features stays in the cache; one of many needs the rows to fill its product.
QUERY_ROWS = (256, 1024)
# Past this size of kernel values, or of the terms in an exponent, float32 is too coarse.
FLOAT32_LIMIT = 100


@estimator
class KernelSVC(Classifier):
    """Settings and learned attributes are those of `sklearn.svm.SVC`, with these differences.

    There are two more kernels, `chi2` and `intersection`. `cache_size`, in MB, is shared by all
    threads and defaults to half of the machine's memory. `max_iter=-1` means ten million steps a
    class pair, or a hundred an example if that is more. `shrinking` and `random_state` have no
    effect, and there is no `probability`: use `CalibratedClassifierCV`.
    """

    C: Positive = 1.0
    kernel: KernelName | Literal["precomputed"] = "rbf"
    degree: Natural = 3
    gamma: Positive | Literal["scale", "auto"] = "scale"
    coef0: float = 0.0
    shrinking: bool = True
    tol: Positive = 1e-3
    cache_size: Positive | None = None
    class_weight: ClassWeight = None
    max_iter: Annotated[int, Ge(-1)] = -1
    decision_function_shape: Literal["ovr", "ovo"] = "ovr"
    break_ties: bool = False
    random_state: Seed | None = None

    def fit(self, X: ArrayLike, y: Any, sample_weight: ArrayLike | None = None) -> Self:
        from classicvision.models.svm.pairs import solve_pairs

        matrix, labels = self._training_set(X, y)
        self.class_weight_ = self._class_weights(self.class_weight, labels)
        costs = self.C * self.class_weight_[labels] * _sample_weights(sample_weight, len(labels))
        members = [np.flatnonzero((labels == c) & (costs > 0)) for c in range(len(self.classes_))]
        if not all(map(len, members)):
            raise ValueError("Every class needs an example whose weight is above zero.")
        require_memory(2 * matrix.nbytes, "The SVM")
        self._choose_arithmetic(matrix)
        solutions = solve_pairs(
            self._working_copy(matrix),
            members,
            costs,
            self._kernel(),
            budget_bytes(self.cache_size and self.cache_size / 1000),
            self.tol,
            max(10**7, 100 * len(labels)) if self.max_iter == -1 else self.max_iter,
        )
        self._keep_support(matrix, members, solutions)
        if unsolved := sum(not solution.converged for solution in solutions):
            from sklearn.exceptions import ConvergenceWarning

            warnings.warn(
                f"The solver did not converge on {unsolved} of {len(solutions)} class pairs. "
                "Scale the features, lower C or raise max_iter.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        matrix = self._query_matrix(X)
        if len(self.classes_) == 2:
            return self._summarise_margins(matrix, lambda margins: margins[:, 1, 0])
        if self.decision_function_shape == "ovo":
            pairs = np.triu_indices(len(self.classes_), 1)
            return self._summarise_margins(matrix, lambda margins: margins[:, *pairs])
        return self._summarise_margins(matrix, partial(votes, break_ties=True))

    def _scores(self, X: Array) -> Array:
        return self._summarise_margins(X, partial(worst_margins, break_ties=self.break_ties))

    def _choose_arithmetic(self, X: Array) -> None:
        self.origin_, self.gamma_ = np.zeros(X.shape[1], X.dtype), 1.0
        if self.kernel == "precomputed":
            if X.shape[0] != X.shape[1]:
                raise ValueError(f"A precomputed kernel matrix must be square, not {X.shape}.")
            self.dtype_ = X.dtype.name
            return
        if isinstance(self.gamma, str):
            self.gamma_ = scaled_gamma(self.kernel, X) if self.gamma == "scale" else 1 / X.shape[1]
        else:
            self.gamma_ = float(self.gamma)
        if self.kernel == "rbf":
            self.origin_ = column_means(X)
            size = self.gamma_ * squared_distances(X, self.origin_).max()
        else:
            with np.errstate(over="ignore", invalid="ignore"):
                size = Kernel(self.kernel, self.gamma_, self.degree, self.coef0).diagonal(X).max()
        if not np.isfinite(size):
            raise InputError("The kernel's values overflow. Scale the features or lower gamma.")
        self.dtype_ = "float32" if size < FLOAT32_LIMIT else "float64"

    def _working_copy(self, X: Array) -> Array:
        check_domain(self.kernel, X)
        return np.ascontiguousarray(X - self.origin_ if self.origin_.any() else X, self.dtype_)

    def _kernel(self) -> Kernel | None:
        if self.kernel == "precomputed":
            return None
        return Kernel(self.kernel, self.gamma_, self.degree, self.coef0)

    def _keep_support(self, X: Array, members: list[Array], solutions: list["Solution"]) -> None:
        """Lay out the solutions as libsvm does, with scikit-learn's sign for two classes."""
        coefficients = np.zeros((len(members) - 1, len(X)))
        for (i, j), solution in zip(combinations(range(len(members)), 2), solutions, strict=True):
            coefficients[j - 1, members[i]] = solution.beta[: len(members[i])]
            coefficients[i, members[j]] = solution.beta[len(members[i]) :]
        used = np.asarray(coefficients.any(axis=0))
        support = [rows[used[rows]] for rows in members]
        sign = -1 if len(members) == 2 else 1
        self.support_ = np.concatenate(support)
        self.n_support_ = np.array([len(rows) for rows in support])
        self.support_vectors_ = X[self.support_ if self._kernel() else []]
        self.dual_coef_ = sign * coefficients[:, self.support_]
        self.intercept_ = sign * np.array([solution.bias for solution in solutions])
        self.n_iter_ = np.array([solution.steps for solution in solutions])

    def _summarise_margins(self, X: Array, summary: Callable[[Array], Array]) -> Array:
        kernel, sign = self._kernel(), -1 if len(self.classes_) == 2 else 1
        vectors = self._working_copy(self.support_vectors_) if len(self.support_vectors_) else X[:0]
        norms, coefficients = squared_norms(vectors), (sign * self.dual_coef_).astype(self.dtype_)
        margins = Margins(coefficients, self.n_support_, sign * self.intercept_)

        def summarise(rows: slice) -> Array:
            queries = self._working_copy(X[rows])

            def values(some: slice) -> Array:
                if kernel:
                    return kernel(queries, vectors[some], norms[some])
                return queries[:, self.support_[some]]

            return summary(margins(len(queries), values))

        tasks = chunks(len(X), np.clip(X.shape[1] // 6, *QUERY_ROWS))
        return np.concatenate(parallel_map(summarise, tasks, "predicting"))

    def __sklearn_tags__(self) -> "Tags":
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


def _sample_weights(weights: ArrayLike | None, examples: int) -> Array:
    checked = np.ones(examples) if weights is None else np.asarray(weights, float)
    if checked.shape != (examples,) or not np.all(np.isfinite(checked) & (checked >= 0)):
        raise ValueError(f"sample_weight must be {examples} finite numbers, none below zero.")
    return checked
