"""Times each of our own numerical routines alone against the library routine that it replaces.

    python benchmarks/own_code.py

Each runs in a fresh process on one thread, and CPU time includes the imports that it adds to a
stage. Needs the CIFAR-10 data set. The last column is the quantity minimised, so lower is better.
Run it twice after installing, since the first run includes Numba's compilation.
"""

import multiprocessing
import os
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np

from classicvision.descriptors import DenseSIFT
from classicvision.encoders import FisherVectors
from classicvision.features import HOG
from classicvision.models import LinearSVM, linear_svm
from classicvision.numerics import kmeans
from classicvision.numerics.linalg import squared_norms
from classicvision.reduction import PCA

IMAGES, WORDS, GAUSSIANS, ROUNDS = 5000, 400, 64, 20
SIFT = DenseSIFT(bin_sizes=[4], step=3)


def scipy_minimise(objective, start, tol, max_steps):
    from scipy.optimize import minimize

    def flat_objective(point):
        value, gradient = objective(point.reshape(start.shape).astype(start.dtype))
        return value, gradient.ravel()

    options = {"ftol": tol, "gtol": 0, "maxiter": max_steps}
    found = minimize(flat_objective, start.ravel(), jac=True, method="L-BFGS-B", options=options)
    return found.x.reshape(start.shape).astype(start.dtype), found.nit


def our_lbfgs(X, y):
    svm = LinearSVM().fit(X, y)
    signs = np.where(y[:, None] == svm.classes_, 1, -1)
    shortfalls = np.maximum(1 - signs * svm.class_scores(X), 0)
    return lambda: np.sum(svm.coef_**2) / 2 + np.sum(shortfalls**2)


def scipy_lbfgs(X, y):
    linear_svm.minimise = scipy_minimise
    return our_lbfgs(X, y)


def distortion(points, centres):
    nearest = kmeans.nearest_centres(points, centres)
    return squared_norms(points - centres[nearest]).mean()


def our_kmeans(points):
    return partial(distortion, points, kmeans.kmeans(points, WORDS, np.random.default_rng(0)))


def scikit_learn_kmeans(points):
    from sklearn.cluster import KMeans

    found = KMeans(WORDS, init="random", n_init=1, max_iter=ROUNDS, random_state=0).fit(points)
    return partial(distortion, points, found.cluster_centers_)


def scikit_learn_minibatch(points):
    from sklearn.cluster import MiniBatchKMeans

    found = MiniBatchKMeans(WORDS, init="random", n_init=1, random_state=0).fit(points)
    return partial(distortion, points, found.cluster_centers_)


def mixture_loss(points, priors, means, variances):
    from scipy.special import logsumexp

    squares = (points**2) @ (1 / variances).T - 2 * points @ (means / variances).T
    constants = np.sum(means**2 / variances + np.log(2 * np.pi * variances), axis=1)
    return -logsumexp(np.log(priors) - (squares + constants) / 2, axis=1).mean()


def our_mixture(points):
    encoder = FisherVectors(descriptor=SIFT, gaussians=GAUSSIANS, position=0)
    encoder.fit_sample(points, np.zeros((len(points), 2), np.float32))
    parameters = encoder.priors_, encoder.means_, encoder.variances_
    return lambda: mixture_loss((points - encoder.mean_) @ encoder.axes_.T, *parameters)


def scikit_learn_mixture(points):
    from sklearn.mixture import GaussianMixture

    points = PCA(components=64).fit_transform(points)  # as the encoder does
    points /= points.std()
    settings = {"covariance_type": "diag", "reg_covar": 1e-3, "max_iter": ROUNDS}
    found = GaussianMixture(GAUSSIANS, random_state=0, **settings).fit(points)
    return partial(mixture_loss, points, found.weights_, found.means_, found.covariances_)


def measure(contestant, arguments):
    """A contestant returns a function that rates its result, so that the rating is not timed."""
    warnings.simplefilter("ignore")
    SIFT.describe(np.zeros((32, 32), np.uint8))  # an encoder's stage has started Numba anyway
    start = time.process_time()
    rate = contestant(*arguments)
    return time.process_time() - start, rate()


def contests():
    from common import load_images

    images, labels, _ = load_images("cifar10")
    images, labels = images[:IMAGES], labels[:IMAGES]
    points = np.vstack([SIFT.describe(image)[0] for image in images])
    sample = points[:: len(points) // 50_000]
    return [
        ([our_lbfgs, scipy_lbfgs], (HOG().fit_transform(images), labels)),
        ([our_lbfgs, scipy_lbfgs], (HOG(cell=4).fit_transform(images), labels)),
        ([our_lbfgs, scipy_lbfgs], (HOG(cell=2).fit_transform(images[:500]), labels[:500])),
        ([our_kmeans, scikit_learn_kmeans, scikit_learn_minibatch], (sample,)),
        ([our_mixture, scikit_learn_mixture], (sample,)),
    ]


if __name__ == "__main__":
    for variable in ("CLASSICVISION_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = "1"
    print("| Routine | Input | CPU, s | Objective |\n| --- | --- | --- | --- |")
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for contestants, arguments in contests():
            shape = "×".join(f"{side:,}" for side in arguments[0].shape)
            for contestant in contestants:
                seconds, objective = pool.submit(measure, contestant, arguments).result()
                print(f"| {contestant.__name__} | {shape} | {seconds:.2f} | {objective:.5g} |")
