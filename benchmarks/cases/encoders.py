"""From images to predictions, through each encoder and a classifier.

Peers describe with VLFeat, once, and get the same sample size and normalisation. Their k-means runs
up to 20 rounds on the whole sample; ours runs the first 17 of its 20 on parts of it.
"""

import warnings
from collections.abc import Callable
from functools import partial

import faiss
import numpy as np
import sklearn.cluster
import sklearnex.cluster
from numpy.random import Generator
from sklearn.decomposition import PCA
from sklearn.kernel_ridge import KernelRidge
from sklearn.mixture import GaussianMixture
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from cases import Contest, on_every_core, vlfeat
from cases.draws import draw_images, log_uniform
from cases.inputs import Task
from classicvision.descriptors import DenseSIFT
from classicvision.encoders import VLAD, BagOfWords, FisherVectors
from classicvision.encoders.sweep import EncoderSweep
from classicvision.images.arrays import to_grey
from classicvision.models import KernelRidgeClassifier, LinearSVM
from classicvision.numerics.kmeans import enough_points
from classicvision.numerics.linalg import block_slices, signed_sqrt, sum_by_group

SIZES = (10, 20, 50, 100, 200, 400, 1000)
BIN_SIZE, STEP, SAMPLES, ROUNDS, C, ALPHA = 4, 8, 100_000, 20, 10, 0.1
SIFT = DenseSIFT(bin_sizes=[BIN_SIZE], step=STEP)
Quantiser = Callable[[np.ndarray, int], tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]]


def by_scikit_learn(module: object, sample: np.ndarray, words: int) -> tuple:
    model = module.KMeans(words, init="random", n_init=1, max_iter=ROUNDS, random_state=0)
    return model.fit(sample).cluster_centers_, model.predict


def by_faiss(sample: np.ndarray, words: int) -> tuple:
    model = faiss.Kmeans(sample.shape[1], words, niter=ROUNDS, max_points_per_centroid=SAMPLES)
    model.train(sample)
    return model.centroids, lambda points: model.assign(points)[1]


QUANTISERS = {
    "VLFeat + scikit-learn": partial(by_scikit_learn, sklearn.cluster),
    "VLFeat + intelex": partial(by_scikit_learn, sklearnex.cluster),
    "VLFeat + faiss": by_faiss,
}


def describe(task: Task) -> tuple[np.ndarray, np.ndarray, list[slice], np.ndarray]:
    """All descriptors and positions, each image's rows, and the rows to learn from."""
    images = [*task.X, *task.test]
    found = on_every_core(lambda image: vlfeat.dense_sift(to_grey(image), BIN_SIZE, STEP), images)
    descriptors, positions = map(np.vstack, zip(*found, strict=True))
    rows = block_slices([len(some) for some, _ in found])
    sample = np.random.default_rng(0).permutation(rows[len(task.X)].start)[:SAMPLES]
    return descriptors, positions, rows, sample


def thinned(sample: np.ndarray, words: int) -> np.ndarray:
    return np.ascontiguousarray(enough_points(sample, words))


def our_sweep(task: Task) -> np.ndarray:
    sweep = EncoderSweep(encoders=[BagOfWords(descriptor=SIFT, words=words) for words in SIZES])
    X, y, test, _ = task.through(sweep)
    return np.stack(
        [LinearSVM(C=C).fit(X[:, p], y).predict(test[:, p]) for p in block_slices(SIZES)]
    )


def peer_sweep(quantiser: Quantiser, task: Task) -> np.ndarray:
    descriptors, _, rows, sample = describe(task)

    def histograms(words: int) -> np.ndarray:
        nearest = quantiser(thinned(descriptors[sample], words), words)[1](descriptors)
        return np.sqrt(normalize([np.bincount(nearest[r], minlength=words) for r in rows], "l1"))

    def classify(features: np.ndarray) -> np.ndarray:
        X, test = np.split(features, [len(task.X)])
        return LinearSVC(C=C).fit(X, task.y).predict(test)

    return np.stack(on_every_core(classify, [histograms(words) for words in SIZES]))


def our_ridge(encoder: object, task: Task) -> np.ndarray:
    X, y, test, _ = task.through(encoder)
    return KernelRidgeClassifier(kernel="linear", alpha=ALPHA).fit(X, y).predict(test)


def peer_ridge(features: list[np.ndarray], task: Task) -> np.ndarray:
    X, test = np.split(np.stack(features), [len(task.X)])
    classes, labels = np.unique(task.y, return_inverse=True)
    mean, targets = X.mean(axis=0), np.eye(len(classes), dtype=np.float32)[labels]
    model = KernelRidge(alpha=ALPHA).fit(X - mean, targets)
    return classes[model.predict(test - mean).argmax(axis=1)]


def peer_vlad(words: int, quantiser: Quantiser, task: Task) -> np.ndarray:
    descriptors, _, rows, sample = describe(task)
    centres, assign = quantiser(thinned(descriptors[sample], words), words)
    nearest = assign(descriptors)

    def encode(r: slice) -> np.ndarray:
        sums = sum_by_group(descriptors[r] - centres[nearest[r]], nearest[r], len(centres))
        return normalize(signed_sqrt(sums).reshape(1, -1))[0]

    return peer_ridge(on_every_core(encode, rows), task)


def peer_fisher(gaussians: int, task: Task) -> np.ndarray:
    descriptors, positions, rows, sample = describe(task)
    pca = PCA(64).fit(descriptors[sample])
    scale = np.float32(pca.explained_variance_.mean() ** -0.5)
    points = np.hstack([pca.transform(descriptors) * scale, (positions - 0.5) * 12**0.5])
    mixture = GaussianMixture(gaussians, covariance_type="diag", max_iter=ROUNDS, reg_covar=1e-3)
    means, _ = by_faiss(points[sample], gaussians)
    mixture.set_params(means_init=means, init_params="random_from_data")
    with warnings.catch_warnings(action="ignore"):
        mixture.fit(points[sample])
    model = [np.float32(part) for part in (mixture.means_, mixture.covariances_, mixture.weights_)]
    return peer_ridge(on_every_core(lambda r: vlfeat.fisher_vector(points[r], *model), rows), task)


def contest(rng: Generator, setting: str, ours: Callable, peers: dict[str, Callable]) -> Contest:
    words, images, labels = draw_images(rng, sides=(64, 300), pixels=(1e7, 4e7))
    half = len(images) // 2
    task = Task(images[:half], labels[:half], images[half:], labels[half:])
    jobs = {name: partial(job, task) for name, job in peers.items()}
    return Contest(f"{words}, {setting}", partial(ours, task), jobs, task.actual)


def with_each_quantiser(job: Callable) -> dict[str, Callable]:
    return {name: partial(job, quantiser) for name, quantiser in QUANTISERS.items()}


def sweep(rng: Generator) -> Contest:
    return contest(rng, "seven sizes", our_sweep, with_each_quantiser(peer_sweep))


def fisher(rng: Generator) -> Contest:
    gaussians = int(log_uniform(rng, 16, 128))
    ours = partial(our_ridge, FisherVectors(descriptor=SIFT, gaussians=gaussians))
    peers = {"VLFeat + faiss + scikit-learn": partial(peer_fisher, gaussians)}
    return contest(rng, f"{gaussians} Gaussians", ours, peers)


def vlad(rng: Generator) -> Contest:
    words = int(log_uniform(rng, 16, 128))
    ours = partial(our_ridge, VLAD(descriptor=SIFT, words=words))
    return contest(rng, f"{words} words", ours, with_each_quantiser(partial(peer_vlad, words)))


JOBS = {"Vocabulary sweep": sweep, "Fisher vectors": fisher, "VLAD": vlad}
