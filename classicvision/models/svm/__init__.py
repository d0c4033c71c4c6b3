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
from classicvision.numerics.linalg import block_slices, squared_distances
from classicvision.numerics.outliers import trimmed_means

if TYPE_CHECKING:
    from sklearn.utils import Tags

    from classicvision.models.svm.solver import Solution

# Bounds on the rows predicted together. Narrow rows gain from a batch that fits the cache, and
# wide rows from a larger matrix product.
QUERY_ROWS = (256, 1024)
# Past this size of kernel values, or of the terms in an exponent, float32 is too coarse.
FLOAT32_LIMIT = 100


@estimator
class KernelSVC(Classifier):
    """A support vector classifier that can stand in for `sklearn.svm.SVC`.

    Parameters
    ----------
    C : float, default=1.0
        The cost of errors. Lower values regularise more.
    kernel : {"rbf", "linear", "poly", "sigmoid", "chi2", "intersection", "precomputed"}
        The default is "rbf". "chi2" and "intersection" need features that are not negative.
    degree : int, default=3
        The degree of "poly".
    gamma : float, "scale" or "auto", default="scale"
        The kernel's coefficient. "auto" is 1 / n_features, and "scale" divides that by the
        variance of X. For "chi2", "scale" is one over the mean distance between examples.
    coef0 : float, default=0.0
        The constant term of "poly" and "sigmoid".
    shrinking : bool, default=True
        Set aside the examples that have settled, and solve for the others alone. It is usually
        faster, and the optimum is the same.
    tol : float, default=1e-3
        The largest violation of the optimality (KKT) conditions to accept.
    cache_size : float, optional
        Megabytes for kernel values, over all threads. The default is half of the memory.
    class_weight : "balanced" or dict, optional
        Multiplies `C` for a class's examples. "balanced" is inverse to the class's frequency.
    max_iter : int, default=-1
        The most steps for one pair of classes. -1 means ten million, or a hundred per example if
        that is more.
    decision_function_shape : {"ovr", "ovo"}, default="ovr"
        Whether `decision_function` has a column for each class or for each pair of classes.
    break_ties : bool, default=False
        Settle a tied vote by the margins, instead of for the first class.
    random_state : int, optional
        Has no effect.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    support_ : ndarray of shape (n_vectors,)
        The support vectors' row numbers, class by class.
    support_vectors_ : ndarray of shape (n_vectors, n_features)
        Those rows. Empty for a precomputed kernel.
    n_support_ : ndarray of shape (n_classes,)
        The number of support vectors in each class.
    dual_coef_ : ndarray of shape (n_classes - 1, n_vectors)
        Their coefficients, laid out as in `SVC`.
    coef_ : ndarray of shape (n_pairs, n_features)
        Each pair's weights. Only for the linear kernel.
    intercept_, n_iter_ : ndarray of shape (n_pairs,)
        Each pair's bias, and the steps that it took.
    gamma_ : float
        The coefficient in use.

    Notes
    -----
    It differs from `SVC` in these ways.

    - It adds the kernels "chi2" and "intersection", and takes no function as a kernel.
    - X must be dense.
    - There is no `probability`; use `CalibratedClassifierCV`. There is no `verbose`,
      `fit_status_` or `shape_fit_`.
    - `cache_size` and `max_iter` have other defaults, and `random_state` is accepted but unused.
    - `gamma` must be above zero, and `sample_weight` must not be negative. "balanced" counts
      examples, whatever their `sample_weight`.
    - The solver takes another path to the same optimum, in float32 where that is precise
      enough. So `n_iter_` differs, and the other results agree only to about `tol`. With a
      kernel that is not positive definite, such as "sigmoid", the optimum may differ too.

    Examples
    --------
    >>> from classicvision.models import KernelSVC
    >>> svm = KernelSVC(kernel="linear").fit([[0, 0], [2, 0]], ["left", "right"])
    >>> svm.predict([[3, 1]]).tolist(), svm.coef_.round(2).tolist()
    (['right'], [[1.0, 0.0]])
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
        """Solve one SVM for every pair of classes.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Training examples or, for a precomputed kernel, their square kernel matrix.
        y : array-like of shape (n_samples,)
            Their labels, of at least two classes.
        sample_weight : array-like of shape (n_samples,), optional
            Multiplies `C` for each example.

        Returns
        -------
        self
        """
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
            self.shrinking,
        )
        self._keep_support(matrix, members, solutions)
        if unsolved := sum(not solution.converged for solution in solutions):
            from sklearn.exceptions import ConvergenceWarning

            warnings.warn(
                f"The solver did not converge on {unsolved} of {len(solutions)} class pairs. "
                "Scale the features, lower C or raise max_iter.",
                ConvergenceWarning,
                stacklevel=3,
            )
        return self

    def decision_function(self, X: ArrayLike) -> Array:
        """Return margins for two classes or for "ovo", and else votes adjusted by the margins."""
        matrix = self._query_matrix(X)
        if len(self.classes_) == 2:
            return self._summarise_margins(matrix, lambda margins: margins[:, 1, 0])
        if self.decision_function_shape == "ovo":
            pairs = np.triu_indices(len(self.classes_), 1)
            return self._summarise_margins(matrix, lambda margins: margins[:, *pairs])
        return self._summarise_margins(matrix, partial(votes, break_ties=True))

    @property
    def coef_(self) -> Array:
        if self.kernel != "linear":
            raise AttributeError("coef_ is only available when using a linear kernel.")
        self._check_fitted()
        blocks = block_slices(self.n_support_.tolist())
        sums = [self.dual_coef_[:, block] @ self.support_vectors_[block] for block in blocks]
        return np.array([sums[i][j - 1] + sums[j][i] for i, j in combinations(range(len(sums)), 2)])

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
            self.origin_ = trimmed_means(X)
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

    def _keep_support(self, X: Array, members: list[Array], solutions: list[Solution]) -> None:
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
        columns = kernel.as_columns(vectors) if kernel else vectors
        coefficients = (sign * self.dual_coef_).astype(self.dtype_)
        margins = Margins(coefficients, self.n_support_, sign * self.intercept_)

        def summarise(rows: slice) -> Array:
            queries = self._working_copy(X[rows])
            queries = kernel.as_rows(queries) if kernel else queries

            def values(some: slice) -> Array:
                if kernel:
                    return kernel.between(queries, columns[:, some])
                return queries[:, self.support_[some]]

            return summary(margins(len(queries), values))

        tasks = chunks(len(X), np.clip(X.shape[1] // 6, *QUERY_ROWS))
        return np.concatenate(parallel_map(summarise, tasks, "predicting"))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


def _sample_weights(weights: ArrayLike | None, examples: int) -> Array:
    checked = np.ones(examples) if weights is None else np.asarray(weights, float)
    if checked.shape != (examples,) or not np.all(np.isfinite(checked) & (checked >= 0)):
        raise ValueError(f"sample_weight must be {examples} finite numbers, none below zero.")
    return checked
