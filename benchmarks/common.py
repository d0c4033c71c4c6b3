"""Data and timing for the benchmarks. Run them on an idle machine, from the repository's root."""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from classicvision.datasets.base import DatasetSettings, dataset_module
from classicvision.datasets.download import pack
from classicvision.preparation.reading import read_pictures


def load_images(name: str, **settings: Any) -> tuple[list[np.ndarray], np.ndarray]:
    """A data set's images and labels, in the publisher's order."""
    with TemporaryDirectory() as folder:
        pack(dataset_module(name).SOURCE, raw := Path(folder, "raw"))
        images: list[np.ndarray] = []
        pictures, _ = read_pictures(
            DatasetSettings(name=name, path=str(raw), **settings), images.append
        )
    return images, np.array([picture.sample.label for picture in pictures])


def timed(job: Callable[[], Any], repeats: int = 1) -> tuple[float, Any]:
    """The fastest of `repeats` runs, in seconds, and the job's result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result
