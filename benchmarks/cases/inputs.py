"""The inputs, each made once."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np
from common import load_images

from classicvision.descriptors import DenseSIFT
from classicvision.encoders import BagOfWords
from classicvision.features import HOG, Pixels
from classicvision.reduction import PCA


class Task(NamedTuple):
    X: list[np.ndarray] | np.ndarray
    y: np.ndarray
    test: list[np.ndarray] | np.ndarray
    actual: np.ndarray

    def first(self, rows: int) -> "Task":
        return self._replace(X=self.X[:rows], y=self.y[:rows])

    def through(self, method: object) -> "Task":
        return self._replace(X=method.fit_transform(self.X), test=method.transform(self.test))


@cache
def dataset(name: str) -> Task:
    images, labels, is_test = load_images(name, crop=True, max_side=160 if name == "dogs" else 256)
    train, test = ([images[i] for i in np.flatnonzero(is_test == part)] for part in (False, True))
    return Task(train, labels[~is_test], test, labels[is_test])


def photos() -> list[np.ndarray]:
    return [cv2.resize(image, (4000, 3000)) for image in dataset("dogs").X[:2]]


IMAGES = {
    "10,000 of 32 px": lambda: dataset("cifar10").test,
    "100 of 256 px": lambda: dataset("scenes").X[::15],
    "2 of 12 MP": photos,
}


@cache
def hog(library: str = "opencv") -> Task:
    return dataset("cifar10").through(HOG(library=library))


@cache
def hog66() -> Task:
    return hog("skimage").through(PCA(components=66))


def pixels(rows: int) -> Task:
    return dataset("cifar10").first(rows).through(Pixels())


def animals_and_vehicles(task: Task) -> Task:
    X, y, test, actual = task
    vehicles = ["airplane", "automobile", "ship", "truck"]
    return Task(X, np.isin(y, vehicles).astype(int), test, np.isin(actual, vehicles).astype(int))


@cache
def half_a_million() -> Task:
    """HOG of ten shifts of each training image, on 56 principal components."""
    images, y, test, actual = dataset("cifar10")
    stack, extractor = np.stack(images), HOG().fit(images)
    pca = PCA(components=56).fit(hog().X)
    shifts = [(down, right) for down in (0, 1) for right in range(-2, 3)]
    parts = [pca.transform(extractor.transform(np.roll(stack, s, (1, 2)))) for s in shifts]
    return Task(np.vstack(parts), np.tile(y, 10), pca.transform(extractor.transform(test)), actual)


@cache
def dog_words() -> Task:
    return dataset("dogs").through(BagOfWords(descriptor=DenseSIFT(), words=200, pyramid=[1, 2]))
