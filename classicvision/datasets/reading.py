"""Decodes a data set's samples in batches, and notes what identifies each picture."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from classicvision.core.errors import InputError, listing
from classicvision.core.estimator import Array
from classicvision.core.parallel import chunks, parallel_stream
from classicvision.datasets.base import Box, DatasetSettings, Sample
from classicvision.datasets.copies import thumbnail

BATCH_IMAGES = 32
UNLIMITED_SIDE = 2**30
# A set is refused if more than this share of it shows one picture.
MOSTLY = 0.9

# From a `Picture.key` to the pixels that an earlier run decoded, if it did.
Recall = Callable[[bytes], Array | None]


@dataclass(frozen=True, slots=True)
class Picture:
    """A sample that has been read.

    `pixels` identifies duplicates, and `key` does not depend on the file's name or on a setting.
    Only the pictures among which near-copies are sought have a `thumbnail`.
    """

    sample: Sample
    pixels: bytes
    key: bytes
    thumbnail: bytes = b""


def read_pictures(
    samples: Sequence[Sample],
    settings: DatasetSettings,
    keep: Callable[[Array], object],
    recall: Recall = lambda key: None,
) -> tuple[list[Picture], list[str]]:
    """Pass each resized image to `keep`; return the pictures and the files that were skipped."""
    samples = _of_chosen_classes(samples, settings)
    resize = settings.resize()
    full_size = replace(settings, size=None, max_side=UNLIMITED_SIDE).resize()
    seeks_copies = settings.name == "folder" and settings.group_copies

    def read(sample: Sample) -> tuple[Picture, Array] | str:
        try:
            source, key = _content(sample.read())
            known = recall(key) if key else None
            if known is not None:
                image = known
            elif settings.crop and sample.box:
                image = resize.apply(_cropped(full_size.load(source), sample.box))
            else:
                image = resize.load(source)
        except (InputError, OSError) as error:
            return f"{sample.id}: {error}"
        image = np.ascontiguousarray(image)
        pixels = hashlib.sha1(str(image.shape).encode() + image.tobytes()).digest()
        small = thumbnail(image) if seeks_copies else b""
        return Picture(sample, pixels, key or pixels, small), image

    def read_batch(rows: slice) -> list[tuple[Picture, Array] | str]:
        return [read(sample) for sample in samples[rows]]

    # Threads only slow down samples that need no decoding.
    threaded = not any(isinstance(sample.read(), np.ndarray) for sample in samples[:1])
    batches = chunks(len(samples), BATCH_IMAGES)
    pictures, unreadable = [], []
    looks: Counter[bytes] = Counter()
    for batch in parallel_stream(read_batch, batches, "reading", threaded=threaded):
        for result in batch:
            if isinstance(result, str):
                unreadable.append(result)
                continue
            picture, image = result
            pictures.append(picture)
            looks[_blank_level(image) or picture.pixels] += 1
            keep(image)
    if unreadable and not settings.skip_unreadable:
        raise InputError(
            f"{len(unreadable)} file(s) cannot be read. Replace or remove them, or skip them with "
            f"--skip-unreadable (skip_unreadable: true under dataset):{listing(unreadable)}"
        )
    _check_variety(looks)
    return pictures, unreadable


def _of_chosen_classes(samples: Sequence[Sample], settings: DatasetSettings) -> Sequence[Sample]:
    if not settings.classes:
        return samples
    labels = {sample.label for sample in samples}
    if unknown := sorted(set(settings.classes) - labels):
        raise InputError(f"dataset.classes: there is no {unknown}. Choose from {sorted(labels)}.")
    return [sample for sample in samples if sample.label in settings.classes]


def _content(source: Any) -> tuple[Any, bytes | None]:
    """The source, held in memory, and a hash of its bytes if it has any."""
    if isinstance(source, np.ndarray):
        return source, hashlib.sha1(source.tobytes()).digest()
    if isinstance(source, str | os.PathLike):
        source = Path(source).read_bytes()
    if isinstance(source, bytes):
        source = BytesIO(source)
    if isinstance(source, BytesIO):
        return source, hashlib.sha1(source.getvalue()).digest()
    return source, None


def _cropped(image: Array, box: Box) -> Array:
    left, top, right, bottom = (max(edge, 0) for edge in box)
    inside = image[top:bottom, left:right]
    if inside.size == 0:
        raise InputError(f"its box {box} lies outside the image")
    return inside


def _blank_level(image: Array) -> bytes | None:
    """The one value of a blank image. Blank images look the same whatever their sizes."""
    values = image.data.cast("B")
    if values[0] == values[len(values) // 2] == values[-1] and image.min() == image.max():
        return bytes(values[:1])
    return None


def _check_variety(looks: Counter[bytes]) -> None:
    same = max(looks.values(), default=0)
    if same > max(1, MOSTLY * looks.total()):
        raise InputError(
            f"{same} of the {looks.total()} images decode to one picture. If they are white on a "
            "transparent ground, give --background black. If they have more than 8 bits, give "
            "the range of their values with --pixel-range. (In params.yaml, these are background "
            "and pixel_range under dataset.)"
        )
