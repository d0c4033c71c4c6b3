"""Reducers: fit and transform."""

from functools import partial

import numpy as np
import sklearn.decomposition
import sklearnex.decomposition
from numpy.random import Generator
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics.pairwise import pairwise_kernels

from cases import Contest
from cases.draws import Table, draw_table, log_uniform
from classicvision.reduction import PCA, FisherLDA, KernelRows


def draw(rng: Generator) -> Table:
    return draw_table(rng, (1000, 200_000), lambda rows, columns: rows * columns < 4e7, 20)


def contest(words: str, table: Table, ours: object, peers: dict[str, object]) -> Contest:
    X, y, *_ = table.task
    jobs = {name: partial(peer.fit_transform, X, y) for name, peer in peers.items()}
    return Contest(words, partial(ours.fit_transform, X, y), jobs)


def pca(rng: Generator) -> Contest:
    table = draw(rng)
    count = int(log_uniform(rng, 2, min(table.task.X.shape) // 2))
    peers = {
        "scikit-learn": sklearn.decomposition.PCA(count),
        "intelex": sklearnex.decomposition.PCA(count),
    }
    return contest(f"{table.words}, to {count}", table, PCA(components=count), peers)


def lda(rng: Generator) -> Contest:
    table = draw(rng)
    peers = {"scikit-learn": LinearDiscriminantAnalysis("eigen", shrinkage=0.01)}
    return contest(table.words, table, FisherLDA(), peers)


def chi2_rows(rng: Generator) -> Contest:
    table = draw_table(rng, (1000, 8000), lambda rows, columns: rows**2 * columns < 2e9, 20)
    X = np.abs(table.task.X)
    ours = partial(KernelRows(kernel="chi2", gamma=1).fit_transform, X)
    peer = partial(pairwise_kernels, X, metric="chi2", n_jobs=-1)
    return Contest(table.words, ours, {"scikit-learn": peer})


JOBS = {"PCA": pca, "LDA": lda, "χ² kernel rows": chi2_rows}
