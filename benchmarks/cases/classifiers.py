"""Classifiers: fit, and predict the test set."""

from functools import partial

import faiss
import numpy as np
import sklearn.neighbors
import sklearn.svm
import sklearnex.neighbors
import sklearnex.svm
from numpy.random import Generator
from scipy.stats import mode
from sklearn.kernel_ridge import KernelRidge
from sklearn.multiclass import OneVsRestClassifier

from cases import Contest, Job
from cases.draws import Table, draw_table, log_uniform
from classicvision.models import KernelRidgeClassifier, KernelSVC, LinearSVM, NearestNeighbours
from classicvision.numerics.linalg import column_means, total_variance

# Past both of these, scikit-learn's SVC has no chance against intelex's, and is not started.
LIBSVM_COLUMNS, LIBSVM_CLASS_ROWS = 32, 300
WARM_UP_ROWS = 100


class FaissNeighbours:
    def __init__(self, k: int, p: int) -> None:
        self.k, self.metric = k, faiss.METRIC_L2 if p == 2 else faiss.METRIC_L1

    def fit(self, X: np.ndarray, y: np.ndarray) -> FaissNeighbours:
        self.X, self.y = X, y
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return mode(self.y[faiss.knn(X, self.X, self.k, self.metric)[1]], axis=1).mode


class OneHotRidge:
    def fit(self, X: np.ndarray, y: np.ndarray) -> OneHotRidge:
        targets = np.eye(y.max() + 1, dtype=X.dtype)[y]
        gamma = 0.5 / total_variance(X, column_means(X))
        self.model = KernelRidge(alpha=0.01, kernel="rbf", gamma=gamma).fit(X, targets)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict(X).argmax(axis=1)


def fit_and_predict(method: object, X: np.ndarray, y: np.ndarray, test: np.ndarray) -> np.ndarray:
    return method.fit(X, y).predict(test)


def jobs(methods: dict[str, object], table: Table) -> dict[str, Job]:
    """A small fit comes first, so that no contestant is timed while it loads or compiles."""
    X, y, test, _ = table.task
    few = X[:WARM_UP_ROWS]
    for method in methods.values():
        fit_and_predict(method, few, np.arange(len(few)) % 2, few)
    return {name: partial(fit_and_predict, method, X, y, test) for name, method in methods.items()}


def contest(
    table: Table,
    settings: dict[str, object],
    ours: object,
    peers: dict[str, object],
    **more: object,
) -> Contest:
    words = ", ".join([table.words, *(f"{name}={value}" for name, value in settings.items())])
    peer_jobs = jobs({"ours": ours} | peers, table)
    return Contest(words, peer_jobs.pop("ours"), peer_jobs, table.task.actual, **more)


def svm(table: Table, settings: dict[str, object], kind: str = "") -> Contest:
    rows, columns = table.task.X.shape
    intelex = {"intelex": sklearnex.svm.SVC(cache_size=4000, **settings)}
    libsvm = {"scikit-learn": sklearn.svm.SVC(cache_size=4000, **settings)}
    has_a_chance = columns <= LIBSVM_COLUMNS or rows / table.classes <= LIBSVM_CLASS_ROWS
    outsiders = jobs(libsvm if has_a_chance else {}, table)
    return contest(table, settings, KernelSVC(**settings), intelex, outsiders=outsiders, kind=kind)


def rbf_svm(rng: Generator) -> Contest:
    table = draw_table(rng, (3000, 50_000), lambda rows, columns: rows**2 * (columns + 100) < 2e11)
    kind = f", {table.classes if table.classes in (2, 10) else 'other numbers of'} classes"
    return svm(table, {"C": log_uniform(rng, 0.1, 100)}, kind)


def other_svm(rng: Generator) -> Contest:
    table = draw_table(rng, (3000, 20_000), lambda rows, columns: rows**2 * (columns + 100) < 5e10)
    kernel = rng.choice(["linear", "poly"]).item()
    return svm(table, {"kernel": kernel, "C": log_uniform(rng, 0.1, 10)})


def linear_svm(rng: Generator) -> Contest:
    table = draw_table(rng, (3000, 200_000), lambda rows, columns: rows * columns < 5e6)
    settings = {"C": log_uniform(rng, 0.1, 10)}
    peer = OneVsRestClassifier(sklearn.svm.LinearSVC(dual=False, **settings), n_jobs=-1)
    return contest(table, settings, LinearSVM(**settings), {"scikit-learn": peer})


def knn(rng: Generator) -> Contest:
    k, p = int(log_uniform(rng, 1, 50)), rng.choice([1, 2, 2]).item()
    most = 6e11 if p == 2 else 4e10
    table = draw_table(rng, (3000, 200_000), lambda rows, columns: rows**2 * (columns + 50) < most)
    peers = {
        "scikit-learn": sklearn.neighbors.KNeighborsClassifier(k, p=p, n_jobs=-1),
        "intelex": sklearnex.neighbors.KNeighborsClassifier(k, p=p),
        "faiss": FaissNeighbours(k, p),
    }
    return contest(table, {"k": k, "p": p}, NearestNeighbours(k=k, p=p), peers)


def kernel_ridge(rng: Generator) -> Contest:
    table = draw_table(rng, (2000, 10_000))
    return contest(table, {}, KernelRidgeClassifier(), {"scikit-learn": OneHotRidge()})


JOBS = {
    "RBF SVM": rbf_svm,
    "Polynomial or linear-kernel SVM": other_svm,
    "Linear SVM": linear_svm,
    "kNN": knn,
    "Kernel ridge": kernel_ridge,
}
