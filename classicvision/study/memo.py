"""Keeps an extractor's last fit and rows, so that a run describes only the images that are new.

The memo saves time and changes nothing: a run without it writes the same bytes. Its matrix is
linked into the stage's output, and so takes no more disk.
"""

import hashlib
import inspect
import timeit
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from classicvision.core.estimator import Array
from classicvision.core.files import atomic, read_json, write_json
from classicvision.core.parallel import chunks, parallel_stream, single_blas
from classicvision.datasets.packed_images import Catalogue, PackedImages
from classicvision.export import storage
from classicvision.features.base import Extractor
from classicvision.study.feature_sets import ABOUT, matrix_name, read_matrix, write_matrix
from classicvision.study.layout import IMAGES, MEMO
from classicvision.study.versions import code_digest

FIT, KEYS = "fit.npz", "keys.npy"
CODE = ("features", "descriptors", "encoders", "images", "numerics")
MERGED_ROWS = 1024
IMAGES_A_JOB = 16
# An image that takes less than this is mostly Python's work, which threads only slow down. That
# is worth timing if there are many.
QUICK_SECONDS, MANY_JOBS, TIMED_IMAGES = 5e-4, 200, 16


@dataclass(frozen=True)
class Extracted:
    extractor: Any
    matrix: Path
    digest: str


def extract(root: Path, name: str, extractor: Extractor) -> Extracted:
    """Fit `extractor` on the study's dictionary images, and describe every image."""
    images, catalogue = PackedImages(root / IMAGES), Catalogue.load(root / IMAGES)
    memo, recipe = root / MEMO / name, _recipe(extractor, catalogue)
    remembered = (memo / ABOUT).exists() and read_json(memo / ABOUT)["recipe"] == recipe
    known = np.load(memo / KEYS) if remembered else catalogue.keys[:0]
    if not np.array_equal(known, catalogue.keys):
        with atomic(memo) as folder:
            folder.mkdir()
            fitted = (
                _fitted(memo) if remembered else extractor.fit(images[catalogue.dictionary_rows])
            )
            storage.save(folder / FIT, "memo", {"extractor": fitted})
            # Loading can change an array's memory order, and with it how BLAS rounds.
            fitted = _fitted(folder)
            places = _places(catalogue.keys, known)
            parts = _describe(fitted, images[places < 0], bool(catalogue.growing), name)
            if remembered:
                parts = _merge(read_matrix(memo / matrix_name()), places, parts)
            digest = write_matrix(folder / matrix_name(), len(images), parts, fitted.precision)
            np.save(folder / KEYS, catalogue.keys)
            write_json(folder / ABOUT, {"recipe": recipe, "digest": digest})
    return Extracted(_fitted(memo), memo / matrix_name(), read_json(memo / ABOUT)["digest"])


def _fitted(folder: Path) -> Extractor:
    return storage.load(folder / FIT, "memo")["extractor"]


def _recipe(extractor: Extractor, catalogue: Catalogue) -> str:
    """A digest of all that decides an image's row, apart from the image itself."""
    settings = extractor.get_params()
    classes = [
        type(value) for value in (extractor, *settings.values()) if hasattr(value, "get_params")
    ]
    digest = hashlib.sha256(repr((classes, settings)).encode() + code_digest(CODE))
    for cls in classes:
        digest.update(Path(inspect.getfile(cls)).read_bytes())
    digest.update(catalogue.keys[catalogue.dictionary_rows].tobytes())
    if not catalogue.growing:
        digest.update(catalogue.keys.tobytes())
    return digest.hexdigest()


def _places(keys: Array, known: Array) -> Array:
    """Each key's index in `known`, or -1."""
    index = {key: place for place, key in enumerate(known.tolist())}
    return np.array([index.get(key, -1) for key in keys.tolist()])


def _describe(
    extractor: Extractor, images: PackedImages, alone: bool, label: str
) -> Iterator[Array]:
    """BLAS rounds by the size of a batch, so rows that outlive a run are computed one by one."""
    if not alone:
        yield from extractor.stream(images, label)
        return

    def one_by_one(some: PackedImages) -> Array:
        return np.vstack([extractor.transform([image]) for image in some])

    jobs = [images[rows] for rows in chunks(len(images), IMAGES_A_JOB)]
    with single_blas():
        threaded = len(jobs) < MANY_JOBS or _seconds_an_image(one_by_one, images) > QUICK_SECONDS
        yield from parallel_stream(one_by_one, jobs, label, portable=True, threaded=threaded)


def _seconds_an_image(describe: Callable[[PackedImages], Array], images: PackedImages) -> float:
    """The better of two tries, since the first may have to compile."""
    tries = timeit.repeat(lambda: describe(images[:TIMED_IMAGES]), number=1, repeat=2)
    return min(tries) / TIMED_IMAGES


def _merge(old: Array, places: Array, fresh: Iterator[Array]) -> Iterator[Array]:
    """The rows of `old` at `places`, with the next of the `fresh` rows in place of each -1."""
    fresh_rows = chain.from_iterable(fresh)
    for rows in chunks(len(places), MERGED_ROWS):
        part, missing = old[places[rows]], np.flatnonzero(places[rows] < 0)
        if len(missing):
            part[missing] = list(islice(fresh_rows, len(missing)))
        yield part
