"""The fixed inputs, each made once."""

from functools import cache
from typing import NamedTuple

import numpy as np
from common import load_images

from classicvision.features import HOG
from classicvision.reduction import PCA


class Task(NamedTuple):
    X: list[np.ndarray] | np.ndarray
    y: np.ndarray
    test: list[np.ndarray] | np.ndarray
    actual: np.ndarray

    def first(self, rows: int) -> Task:
        return self._replace(X=self.X[:rows], y=self.y[:rows])

    def through(self, method: object) -> Task:
        return self._replace(X=method.fit_transform(self.X), test=method.transform(self.test))


@cache
def dataset(name: str) -> Task:
    images, labels, is_test = load_images(name, crop=True, max_side=160 if name == "dogs" else 256)
    train, test = ([images[i] for i in np.flatnonzero(is_test == part)] for part in (False, True))
    return Task(train, labels[~is_test], test, labels[is_test])


@cache
def hog() -> Task:
    return dataset("cifar10").through(HOG())


@cache
def half_a_million() -> Task:
    """HOG of ten shifts of each training image, on 56 principal components."""
    images, y, test, actual = dataset("cifar10")
    stack, extractor = np.stack(images), HOG().fit(images)
    pca = PCA(components=56).fit(hog().X)
    shifts = [(down, right) for down in (0, 1) for right in range(-2, 3)]
    parts = [pca.transform(extractor.transform(np.roll(stack, s, (1, 2)))) for s in shifts]
    return Task(np.vstack(parts), np.tile(y, 10), pca.transform(extractor.transform(test)), actual)
