"""Classifiers: fit, and predict the test set."""

from collections.abc import Callable
from functools import partial

import faiss
import numpy as np
import sklearn.neighbors
import sklearn.svm
import sklearnex.neighbors
import sklearnex.svm
from scipy.stats import mode
from sklearn.kernel_ridge import KernelRidge
from sklearn.multiclass import OneVsRestClassifier

from cases import Case, Contest, accuracy_on
from cases.inputs import Task, animals_and_vehicles, dog_words, half_a_million, hog, hog66, pixels
from classicvision.models import (
    KernelRidgeClassifier,
    KernelSVC,
    LinearSVM,
    NearestNeighbours,
    SVMForest,
)
from classicvision.numerics.linalg import column_means, total_variance

NEIGHBOURS = 21


class FaissNeighbours:
    def __init__(self, p: int) -> None:
        self.metric = faiss.METRIC_L2 if p == 2 else faiss.METRIC_L1

    def fit(self, X: np.ndarray, y: np.ndarray) -> "FaissNeighbours":
        self.X, self.y = X, y
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return mode(self.y[faiss.knn(X, self.X, NEIGHBOURS, self.metric)[1]], axis=1).mode


class OneHotRidge:
    def fit(self, X: np.ndarray, y: np.ndarray) -> "OneHotRidge":
        targets = np.eye(y.max() + 1, dtype=X.dtype)[y]
        gamma = 0.5 / total_variance(X, column_means(X))
        self.model = KernelRidge(alpha=0.01, kernel="rbf", gamma=gamma).fit(X, targets)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model.predict(X).argmax(axis=1)


def contest(methods: dict[str, object], task: Callable[[], Task]) -> Contest:
    X, names, test, actual = task()
    classes, y = np.unique(names, return_inverse=True)

    def job(method: object) -> np.ndarray:
        return classes[method.fit(X, y).predict(test).astype(int)]

    return {name: partial(job, method) for name, method in methods.items()}, accuracy_on(actual)


def svm(**settings: object) -> dict[str, object]:
    return {
        "ours": KernelSVC(**settings),
        "intelex": sklearnex.svm.SVC(cache_size=4000, **settings),
        "scikit-learn": sklearn.svm.SVC(cache_size=4000, **settings),
    }


def knn(p: int) -> dict[str, object]:
    return {
        "ours": NearestNeighbours(k=NEIGHBOURS, p=p),
        "scikit-learn": sklearn.neighbors.KNeighborsClassifier(NEIGHBOURS, p=p, n_jobs=-1),
        "intelex": sklearnex.neighbors.KNeighborsClassifier(NEIGHBOURS, p=p),
        "faiss": FaissNeighbours(p),
    }


def first(task: Callable[[], Task], rows: int) -> Callable[[], Task]:
    return lambda: task().first(rows)


def two_classes(task: Callable[[], Task]) -> Callable[[], Task]:
    return lambda: animals_and_vehicles(task())


LINEAR = {
    "ours": LinearSVM(),
    "scikit-learn": OneVsRestClassifier(sklearn.svm.LinearSVC(dual=False), n_jobs=-1),
}
RIDGE = {"ours": KernelRidgeClassifier(), "scikit-learn": OneHotRidge()}
JOBS = [
    ("RBF SVM", "50,000×66", svm(C=10), hog66),
    ("RBF SVM", "20,000×66, 2 classes", svm(C=10), two_classes(first(hog66, 20_000))),
    (
        "RBF SVM",
        "40,000×56, 2 classes, C=0.1",
        svm(C=0.1),
        two_classes(first(half_a_million, 40_000)),
    ),
    ("RBF SVM", "3,000×3,072, 2 classes", svm(C=10), two_classes(partial(pixels, 3000))),
    ("RBF SVM", "dogs, 1,000 values, 120 classes", svm(C=10), dog_words),
    ("RBF SVM", "5,000×324", svm(C=10), first(hog, 5000)),
    ("RBF SVM", "100×324", svm(C=10), first(hog, 100)),
    ("Polynomial SVM", "10,000×66", svm(kernel="poly"), first(hog66, 10_000)),
    ("Linear-kernel SVM", "10,000×66", svm(kernel="linear"), first(hog66, 10_000)),
    ("Linear SVM", "50,000×324", LINEAR, hog),
    ("Linear SVM", "500,000×56", LINEAR, half_a_million),
    ("Linear SVM", "dogs, 1,000 values, 120 classes", LINEAR, dog_words),
    ("kNN", "50,000×66", knn(2), hog66),
    ("kNN", "500,000×56", knn(2), half_a_million),
    ("kNN, p=1", "dogs, 1,000 values, 120 classes", knn(1), dog_words),
    ("Kernel ridge", "10,000×324", RIDGE, first(hog, 10_000)),
    ("Forest of 10", "dogs, 1,000 values, 120 classes", {"ours": SVMForest()}, dog_words),
]
CASES = [Case(job, shape, partial(contest, *rest)) for job, shape, *rest in JOBS]
