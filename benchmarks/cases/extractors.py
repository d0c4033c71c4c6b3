"""Extractors and descriptors, on images from thumbnails to photographs."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator
from skimage.feature import hog, local_binary_pattern

from cases import Contest, Job, on_every_core, vlfeat
from cases.draws import draw_images
from classicvision.descriptors import DenseSIFT, KeypointSIFT
from classicvision.features import HOG, ColourHistogram, LocalBinaryPatterns, Pixels
from classicvision.images.arrays import to_grey, to_rgb

SIDE = 32
BIN_SIZE = 4
_HOG = cv2.HOGDescriptor((SIDE, SIDE), (16, 16), (8, 8), (8, 8), 9, _winSigma=8)


def small(image: np.ndarray) -> np.ndarray:
    if image.shape[:2] == (SIDE, SIDE):
        return image
    return cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def opencv_hog(image: np.ndarray) -> np.ndarray:
    return _HOG.compute(to_grey(small(image))).ravel()


def skimage_hog(image: np.ndarray) -> np.ndarray:
    return hog(to_grey(small(image)), 9, (8, 8), (2, 2))


def opencv_pixels(image: np.ndarray) -> np.ndarray:
    return to_rgb(small(image)).ravel() / np.float32(255)


def skimage_lbp(image: np.ndarray) -> np.ndarray:
    codes = local_binary_pattern(to_grey(image), 8, 1, "nri_uniform")
    return np.sqrt(np.bincount(codes.astype(int).ravel(), minlength=59) / codes.size)


def opencv_colours(image: np.ndarray) -> np.ndarray:
    hsv = cv2.cvtColor(to_rgb(image), cv2.COLOR_RGB2HSV_FULL)
    counts = cv2.calcHist([hsv], [0, 1, 2], None, [8] * 3, [0, 256] * 3).ravel()
    return np.sqrt(counts / counts.sum())


def opencv_grid(image: np.ndarray, step: int) -> np.ndarray:
    ys, xs = (np.arange(0, side - 3 * BIN_SIZE, step) + 1.5 * BIN_SIZE for side in image.shape[:2])
    # OpenCV's cells are 1.5 times a keypoint's size.
    grid = [cv2.KeyPoint(x, y, BIN_SIZE / 1.5, 0) for y in ys.tolist() for x in xs.tolist()]
    return cv2.SIFT.create().compute(to_grey(image), grid)[1]


def extracting(method: object, peers: dict[str, Callable], rng: Generator) -> Contest:
    words, images, _ = draw_images(rng, sides=(32, 3500), pixels=(5e6, 5e7))

    def matrix(peer: Callable) -> np.ndarray:
        return np.stack(on_every_core(peer, images))

    method.fit_transform(images[:2])
    jobs = {name: partial(matrix, peer) for name, peer in peers.items()}
    return Contest(words, partial(method.transform, images), jobs)


def describing(method: Callable, images: list[np.ndarray]) -> Job:
    method(images[0][:SIDE, :SIDE])
    return lambda: on_every_core(lambda image: method(image) is None, images)


def dense_sift(rng: Generator) -> Contest:
    words, images, _ = draw_images(rng, sides=(32, 2000), pixels=(5e6, 2e7))
    step = int(rng.integers(3, 9))
    ours = DenseSIFT(bin_sizes=[BIN_SIZE], step=step).describe
    peers = {
        "VLFeat": describing(
            lambda image: vlfeat.dense_sift(to_grey(image), BIN_SIZE, step), images
        ),
        "OpenCV": describing(partial(opencv_grid, step=step), images),
    }
    return Contest(f"{words}, step {step}", describing(ours, images), peers)


def keypoint_sift(rng: Generator) -> Contest:
    words, images, _ = draw_images(rng, sides=(64, 1000), pixels=(2e6, 1e7))
    peer = describing(
        lambda image: cv2.SIFT.create().detectAndCompute(to_grey(image), None), images
    )
    return Contest(words, describing(KeypointSIFT().describe, images), {"OpenCV": peer})


EXTRACTORS = {
    "Pixels": (Pixels(size=SIDE), {"OpenCV": opencv_pixels}),
    "HOG": (HOG(size=SIDE), {"OpenCV": opencv_hog, "scikit-image": skimage_hog}),
    "LBP": (LocalBinaryPatterns(radii=[1], grid=1), {"scikit-image": skimage_lbp}),
    "Colour histogram": (ColourHistogram(), {"OpenCV": opencv_colours}),
}
JOBS = {job: partial(extracting, *rivals) for job, rivals in EXTRACTORS.items()}
JOBS |= {"Dense SIFT": dense_sift, "Keypoint SIFT": keypoint_sift}
