"""Extractors and descriptors, on small, medium and very large images."""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from skimage.feature import hog, local_binary_pattern

from cases import Case, Contest, on_every_core, vlfeat
from cases.inputs import IMAGES
from classicvision.descriptors import ColourDescriptor, DenseSIFT, KeypointSIFT
from classicvision.features import HOG, ColourHistogram, LocalBinaryPatterns, PatchFeatures, Pixels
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


def extracting(method: object, peers: dict[str, Callable], images: list[np.ndarray]) -> Contest:
    def matrix(peer: Callable) -> np.ndarray:
        return np.stack(on_every_core(peer, images))

    jobs = {name: partial(matrix, peer) for name, peer in peers.items()}
    return {"ours": partial(method.fit(images).transform, images)} | jobs, None


def describing(methods: dict[str, Callable], images: list[np.ndarray]) -> Contest:
    def job(method: Callable) -> None:
        on_every_core(lambda image: method(image) is None, images)

    return {name: partial(job, method) for name, method in methods.items()}, None


def dense(step: int) -> dict[str, Callable]:
    return {
        "ours": DenseSIFT(bin_sizes=[BIN_SIZE], step=step).describe,
        "VLFeat": lambda image: vlfeat.dense_sift(to_grey(image), BIN_SIZE, step),
        "OpenCV": partial(opencv_grid, step=step),
    }


def frozen_layers(images: list[np.ndarray]) -> Contest:
    from classicvision.features import VGG16Features

    return extracting(VGG16Features(), {}, images)


def on(shape: str, job: str, contest: Callable[..., Contest], *arguments: object) -> Case:
    return Case(job, shape, lambda: contest(*arguments, IMAGES[shape]()))


SMALL, MEDIUM, LARGE = IMAGES
EXTRACTORS = {
    "Pixels": (Pixels(size=SIDE), {"OpenCV": opencv_pixels}),
    "HOG": (HOG(size=SIDE), {"OpenCV": opencv_hog, "scikit-image": skimage_hog}),
    "LBP": (LocalBinaryPatterns(radii=[1], grid=1), {"scikit-image": skimage_lbp}),
    "Colour histogram": (ColourHistogram(), {"OpenCV": opencv_colours}),
}
KEYPOINTS = {
    "ours": KeypointSIFT().describe,
    "OpenCV": lambda image: cv2.SIFT.create().detectAndCompute(to_grey(image), None),
}
CASES = [
    *(
        on(shape, job, extracting, *rivals)
        for job, rivals in EXTRACTORS.items()
        for shape in IMAGES
    ),
    on(SMALL, "Patches", extracting, PatchFeatures(), {}),
    on(MEDIUM, "VGG16's frozen layers", frozen_layers),
    *(
        on(shape, f"Dense SIFT, step {step}", describing, dense(step))
        for shape, step in ((SMALL, 3), (MEDIUM, 4), (MEDIUM, 8), (LARGE, 8))
    ),
    on(MEDIUM, "Keypoint SIFT", describing, KEYPOINTS),
    on(MEDIUM, "Colour descriptor", describing, {"ours": ColourDescriptor().describe}),
]
