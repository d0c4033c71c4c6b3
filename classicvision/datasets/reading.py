"""Decodes a data set's samples in chunks, and notes what identifies each picture."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path

import numpy as np

from classicvision.core.errors import InputError, listing
from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_map, progress
from classicvision.datasets.base import DatasetSettings, Sample, dataset_module
from classicvision.images.decoding import decode
from classicvision.images.resize import Resize

CHUNK_IMAGES = 512


@dataclass(frozen=True, slots=True)
class Picture:
    """`pixels` identifies duplicates; `key` does not depend on the file's name or on a setting."""

    sample: Sample
    pixels: bytes
    key: bytes


def read_pictures(
    settings: DatasetSettings, keep: Callable[[Array], object]
) -> tuple[list[Picture], list[str]]:
    """Pass each resized image to `keep`; return the pictures and the files that were skipped."""
    samples = _chosen_samples(settings)
    resize = Resize(size=settings.size, max_side=settings.max_side)
    pictures, unreadable = [], []

    def read(sample: Sample) -> tuple[Picture, Array] | str:
        try:
            return _read(sample, resize, settings.crop)
        except (InputError, OSError) as error:
            return f"{sample.id}: {error}"

    # Threads only slow down samples that need no decoding.
    decoded = isinstance(samples[0].read(), np.ndarray)
    for rows in progress(chunks(len(samples), CHUNK_IMAGES), "reading"):
        for result in map(read, samples[rows]) if decoded else parallel_map(read, samples[rows]):
            if isinstance(result, str):
                unreadable.append(result)
            else:
                pictures.append(result[0])
                keep(result[1])
    if unreadable and not settings.skip_unreadable:
        raise InputError(
            f"{len(unreadable)} file(s) cannot be read. Replace or remove them, or skip them with "
            f"--skip-unreadable (skip_unreadable: true under dataset):{listing(unreadable)}"
        )
    return pictures, unreadable


def _chosen_samples(settings: DatasetSettings) -> list[Sample]:
    samples = list(dataset_module(settings.name).samples(settings))
    if not settings.classes:
        return samples
    labels = {sample.label for sample in samples}
    if unknown := sorted(set(settings.classes) - labels):
        raise InputError(f"dataset.classes: there is no {unknown}. Choose from {sorted(labels)}.")
    return [sample for sample in samples if sample.label in settings.classes]


def _read(sample: Sample, resize: Resize, crop: bool) -> tuple[Picture, Array]:
    box, content = sample.box if crop else None, sample.read()
    if isinstance(content, np.ndarray):
        image, key = content, hashlib.sha1(content.data).digest()
    else:
        image = decode(content, None if box else resize.longest_side)
        with (
            content.open("rb") if isinstance(content, Path) else BytesIO(content.getvalue()) as file
        ):
            key = hashlib.file_digest(file, "sha1").digest()
    if box:
        left, top, right, bottom = (max(edge, 0) for edge in box)
        image = image[top:bottom, left:right]
        if image.size == 0:
            raise InputError(f"its box {box} lies outside the image")
    resized = np.ascontiguousarray(resize.apply(image))
    pixels = hashlib.sha1(str(resized.shape).encode() + resized.tobytes()).digest()
    return Picture(sample, pixels, key), resized
