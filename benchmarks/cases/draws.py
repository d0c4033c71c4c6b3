"""Inputs drawn at random, so that no method can be tuned to them.

Sizes are uniform in their logarithm. A job bounds them by a formula of the shape alone, which keeps
the benchmark short and knows nothing of who wins.
"""

import gzip
from collections.abc import Callable
from functools import cache
from math import ceil, sqrt
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from numpy.random import Generator
from sklearn.datasets import make_classification

from cases import on_every_core
from cases.inputs import Task, dataset
from classicvision.features import HOG, Pixels
from classicvision.numerics.linalg import column_means, total_variance
from classicvision.reduction import PCA

# Each source's least number of images, and its classes.
SOURCES = {
    "cifar10": (60_000, 10),
    "fashion": (60_000, 10),
    "signs": (7000, 62),
    "dogs": (4000, 120),
    "scenes": (3000, 15),
}
FASHION = Path("/usr/share/datasets/fashion-mnist")
MOST_COLUMNS = 3072
# Narrower tables are principal components of this many features.
NATIVE_COLUMNS = 324
TEST_SHARE = 0.25


class Table(NamedTuple):
    words: str
    task: Task
    classes: int


def log_uniform(rng: Generator, low: float, high: float) -> float:
    """Rounded to three significant digits."""
    return float(f"{low * (high / low) ** rng.random():.3g}")


@cache
def labelled_images(source: str) -> tuple[list[np.ndarray], np.ndarray]:
    if source == "fashion":
        pixels = _read_idx("train-images-idx3-ubyte.gz", header=16)
        return list(pixels.reshape(-1, 28, 28)), _read_idx("train-labels-idx1-ubyte.gz", header=8)
    X, y, test, actual = dataset(source)
    return X + test, np.unique(np.concatenate([y, actual]), return_inverse=True)[1]


def _read_idx(name: str, header: int) -> np.ndarray:
    return np.frombuffer(gzip.decompress((FASHION / name).read_bytes()), np.uint8, offset=header)


def draw_images(
    rng: Generator, sides: tuple[int, int], pixels: tuple[float, float]
) -> tuple[str, list[np.ndarray], np.ndarray]:
    """Images of one source and size that have about `pixels` in all, and their labels."""
    source = rng.choice(list(SOURCES)).item()
    height = int(log_uniform(rng, *sides))
    width = int(height * rng.uniform(1, 1.5))
    count = max(2, int(log_uniform(rng, *pixels) / (height * width)))
    images, labels = labelled_images(source)
    chosen = rng.permutation(len(images))[:count]
    resized = on_every_core(lambda i: cv2.resize(images[i], (width, height)), chosen)
    return f"{len(chosen):,} of {source} at {width}×{height}", resized, labels[chosen]


def draw_table(
    rng: Generator,
    row_range: tuple[int, int],
    is_affordable: Callable[[int, int], bool] = lambda rows, columns: True,
    least_columns: int = 5,
) -> Table:
    """A float32 training set of unit total variance, and a test set a quarter of its size."""
    while True:
        rows = int(log_uniform(rng, *row_range))
        columns = int(log_uniform(rng, least_columns, MOST_COLUMNS))
        if is_affordable(rows, columns):
            break
    classes = rng.choice([2, 10, int(log_uniform(rng, 3, 100))], p=[0.4, 0.4, 0.2]).item()
    # In half of the draws, the commonest class is wanted up to 20 times as often as the rarest.
    shares = np.geomspace(1, rng.choice([1, log_uniform(rng, 1, 20)]), classes)
    shares /= shares.sum()
    count = int(rows * (1 + TEST_SHARE))
    ample = [name for name, sizes in SOURCES.items() if sizes[0] >= count and sizes[1] >= classes]
    source = rng.choice([*ample, "clusters"]).item()
    if source == "clusters":
        words, X, y = _clusters(rng, count, columns, shares)
    else:
        images, y = _regrouped(rng, source, count, shares)
        features, X = _features(rng, images, columns)
        words = f"{source} {features}"
    X = np.ascontiguousarray(X / sqrt(total_variance(X, column_means(X))), np.float32)
    sizes = np.bincount(y[:rows])
    words = f"{rows:,}×{columns:,} {words}, {classes} classes of {sizes.min():,} to {sizes.max():,}"
    return Table(words, Task(X[:rows], y[:rows], X[rows:], y[rows:]), classes)


def _regrouped(
    rng: Generator, source: str, count: int, shares: np.ndarray
) -> tuple[list[np.ndarray], np.ndarray]:
    """Merge the source's classes at random, and sample as near to `shares` as it allows."""
    images, labels = labelled_images(source)
    groups = (rng.permutation(labels.max() + 1) % len(shares))[labels]
    odds = (shares / np.bincount(groups))[groups]
    chosen = rng.permutation(rng.choice(len(images), count, replace=False, p=odds / odds.sum()))
    return [images[i] for i in chosen], groups[chosen]


def _features(rng: Generator, images: list[np.ndarray], columns: int) -> tuple[str, np.ndarray]:
    side = sqrt(max(columns, NATIVE_COLUMNS))
    # HOG has 36 values for each block, and one block fewer than cells along a side.
    extractors = {
        "HOG": HOG(size=8 * (ceil(side / 6) + 1)),
        "pixels": Pixels(size=ceil(side), colour=False),
    }
    name = rng.choice(list(extractors)).item()
    X = extractors[name].fit_transform(images)
    if columns >= NATIVE_COLUMNS:
        return name, X[:, :columns]
    whiten = rng.choice([0.0, 1.0]).item()
    X = PCA(components=columns, whiten=whiten).fit_transform(X)
    return f"{name} {'whitened' if whiten else 'PCA'}", X


def _clusters(
    rng: Generator, count: int, columns: int, shares: np.ndarray
) -> tuple[str, np.ndarray, np.ndarray]:
    """Gaussian clusters, two for each class, with some labels redrawn at random."""
    least = ceil(np.log2(2 * len(shares)))
    informative = int(rng.integers(least, max(least, min(columns, 40)) + 1))
    noise = log_uniform(rng, 0.001, 0.2)
    X, y = make_classification(
        count,
        max(columns, informative),
        n_informative=informative,
        n_redundant=0,
        n_classes=len(shares),
        weights=shares,
        flip_y=noise,
        class_sep=rng.uniform(0.5, 2),
        random_state=rng.integers(2**31),
    )
    return f"clusters with {noise:.1%} label noise", X[:, :columns], y
