"""Reducers: fit and transform."""

from collections.abc import Callable
from functools import partial

import numpy as np
import sklearn.decomposition
import sklearnex.decomposition
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import pairwise_kernels

from cases import Case, Contest
from cases.inputs import Task, dog_words, half_a_million, hog, pixels
from classicvision.reduction import PCA, FisherLDA, KernelRows


def contest(methods: dict[str, object], task: Callable[[], Task]) -> Contest:
    X, y, *_ = task()
    return {name: partial(method.fit_transform, X, y) for name, method in methods.items()}, None


def pca(components: int) -> dict[str, object]:
    return {
        "ours": PCA(components=components),
        "scikit-learn": sklearn.decomposition.PCA(components),
        "intelex": sklearnex.decomposition.PCA(components),
    }


def chi2_rows() -> Contest:
    X: np.ndarray = dog_words().X
    return {
        "ours": partial(KernelRows(kernel="chi2", gamma=1).fit_transform, X),
        "scikit-learn": partial(pairwise_kernels, X, metric="chi2", n_jobs=-1),
    }, None


LDA = {"ours": FisherLDA(), "scikit-learn": LinearDiscriminantAnalysis("eigen", shrinkage=0.01)}
CASES = [
    Case("PCA to 66", "50,000×324", partial(contest, pca(66), hog)),
    Case("PCA to 20", "100×3,072", partial(contest, pca(20), partial(pixels, 100))),
    Case("PCA to 20", "500,000×56", partial(contest, pca(20), half_a_million)),
    Case("PCA to 100", "10,000×3,072", partial(contest, pca(100), partial(pixels, 10_000))),
    Case("LDA", "50,000×324", partial(contest, LDA, hog)),
    Case("LDA", "10,000×3,072", partial(contest, LDA, partial(pixels, 10_000))),
    Case("χ² kernel rows", "dogs, 1,000 values", chi2_rows),
]
