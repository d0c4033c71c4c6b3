"""Times `KernelSVC` and dense SIFT beside their peers, all on every core.

Needs scikit-learn-intelex from PyPI and VLFeat's library (Debian: libvlfeat-dev).
"""

import argparse
import ctypes
from ctypes.util import find_library
from functools import partial

import cv2
import numpy as np
from common import load_images, timed
from sklearn.svm import SVC

from classicvision.core.markdown import table
from classicvision.core.parallel import parallel_map
from classicvision.descriptors import DenseSIFT
from classicvision.features import HOG
from classicvision.images import to_grey
from classicvision.models import KernelSVC
from classicvision.reduction import PCA

BIN_SIZE = 4


def svm() -> None:
    from sklearnex.svm import SVC as IntelSVC

    images, labels = load_images("cifar10")
    hog = HOG(library="skimage").fit_transform(images)
    print("Components for 80% of the variance:", PCA(variance=0.8).fit(hog[:50_000]).n_components_)
    X, test = np.split(PCA(components=66).fit(hog[:50_000]).transform(hog), [50_000])
    y, actual = np.split(labels, [50_000])
    solvers = {"KernelSVC": KernelSVC, "scikit-learn-intelex": IntelSVC, "scikit-learn": SVC}

    def fit_and_predict(solver: type, rows: int) -> np.ndarray:
        return solver(C=10, cache_size=4000).fit(X[:rows], y[:rows]).predict(test)

    results = {}
    for name, solver in solvers.items():
        fit_and_predict(solver, 500)  # loads libraries and compiled code
        results[name] = timed(partial(fit_and_predict, solver, len(X)))
    rows = [
        [
            name,
            f"{seconds:.1f}",
            f"{seconds / results['KernelSVC'][0]:.1f}",
            f"{np.mean(predicted == actual):.2%}",
            f"{np.mean(predicted == results['scikit-learn'][1]):.2%}",
        ]
        for name, (seconds, predicted) in results.items()
    ]
    print(table(["Solver", "Seconds", "× ours", "Accuracy", "Same as scikit-learn"], rows))


class VLFeat:
    """Dense SIFT with the flat window. Calls release the GIL, so threads run side by side."""

    def __init__(self) -> None:
        self.library = ctypes.CDLL(find_library("vl"))
        self.library.vl_dsift_new_basic.restype = ctypes.c_void_p

    def describe(self, image: np.ndarray, step: int) -> int:
        height, width = image.shape
        pixels = image.astype(np.float32)
        handle = self.library.vl_dsift_new_basic(width, height, step, BIN_SIZE)
        # The setter and getter are inline functions, so this reads and writes the structure.
        state = DsiftFilter.from_address(handle)
        state.use_flat_window = 1
        self.library.vl_dsift_process(ctypes.c_void_p(handle), ctypes.c_void_p(pixels.ctypes.data))
        count = state.frames
        self.library.vl_dsift_delete(ctypes.c_void_p(handle))
        return count


class DsiftFilter(ctypes.Structure):
    _fields_ = (
        ("sizes_steps_bounds_geometry", ctypes.c_int * 13),
        ("use_flat_window", ctypes.c_int),
        ("window_size", ctypes.c_double),
        ("frames", ctypes.c_int),
    )


def opencv_sift(image: np.ndarray, step: int) -> int:
    ys, xs = (np.arange(0, side - 3 * BIN_SIZE, step) + 1.5 * BIN_SIZE for side in image.shape)
    # OpenCV's cells are 1.5 times a keypoint's size.
    grid = [cv2.KeyPoint(x, y, BIN_SIZE / 1.5, 0) for y in ys.tolist() for x in xs.tolist()]
    return len(cv2.SIFT.create().compute(image, grid)[1])


def our_sift(image: np.ndarray, step: int) -> int:
    return len(DenseSIFT(bin_sizes=[BIN_SIZE], step=step).describe(image)[0])


def sift() -> None:
    scenes = [to_grey(image) for image in load_images("scenes")[0][::10]]
    small = [cv2.resize(image, (32, 32)) for image in scenes] * 20
    methods = {"DenseSIFT": our_sift, "VLFeat": VLFeat().describe, "OpenCV": opencv_sift}

    def rate(method: object, images: list[np.ndarray], step: int) -> float:
        batches = [images[start::16] for start in range(16)]
        job = partial(parallel_map, lambda batch: sum(method(i, step) for i in batch), batches)
        seconds, counts = timed(job, repeats=2)
        return sum(counts) / seconds / 1e6

    cases = {
        "scenes, step 8": (scenes, 8),
        "scenes, step 4": (scenes, 4),
        "32×32, step 3": (small, 3),
    }
    rows = [
        [name, *(f"{rate(m, *case):.2f}" for m in methods.values())] for name, case in cases.items()
    ]
    print(table(["Million descriptors a second", *methods], rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["svm", "sift"])
    only = parser.parse_args().only
    for benchmark in (sift, svm):
        if only in (None, benchmark.__name__):
            benchmark()
