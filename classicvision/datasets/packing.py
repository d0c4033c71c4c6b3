"""Reads a data set once, and lays it out as packed images and a split."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from classicvision.core.errors import InputError
from classicvision.core.estimator import Array
from classicvision.datasets.base import DatasetSettings, Sample
from classicvision.datasets.packed_images import CATALOGUE, Catalogue, PackedImages, packing_into
from classicvision.datasets.reading import Picture, Recall, read_pictures
from classicvision.datasets.split import ALWAYS_TRAINING, Split
from classicvision.datasets.splitting import Group, dictionary_pictures, split_pictures
from classicvision.images.views import shifted


@dataclass(frozen=True)
class Packed:
    """`shown` is the index of the picture that each row of the split shows."""

    pictures: list[Picture]
    groups: list[Group]
    skipped: list[str]
    split: Split
    shown: Array


def pack_images(
    samples: list[Sample], settings: DatasetSettings, folder: Path, recall: Recall
) -> Packed:
    """Write the samples' pixels to the new `folder`, and split them."""
    unordered = folder / "unordered"
    unordered.mkdir(parents=True)
    with packing_into(unordered) as append:
        pictures, skipped = read_pictures(samples, settings, append, recall)
    groups = split_pictures(pictures, settings)
    dictionary = dictionary_pictures(pictures, groups, settings)
    shown, copies, folds, group_numbers = _arrange(groups, settings)

    keys = np.array(
        [_key(pictures[i], copy, settings) for i, copy in zip(shown, copies, strict=True)]
    )
    growing = settings.name == "folder"
    # A user's images are stored in the order of their content, which no label or name can change.
    if growing:
        _, stored, image_rows = np.unique(keys, return_index=True, return_inverse=True)
    else:
        stored = image_rows = np.arange(len(keys))
    originals = PackedImages(unordered)[shown[stored]]
    with packing_into(folder) as append:
        for image, copy in zip(originals, copies[stored].tolist(), strict=True):
            append(shifted(image, copy, settings.shift) if copy else image)
    shutil.rmtree(unordered)

    row_of_picture = np.empty(len(pictures), int)
    row_of_picture[shown[copies == 0]] = image_rows[copies == 0]
    catalogue = Catalogue(keys[stored], row_of_picture[dictionary], np.array(growing))
    np.savez(folder / CATALOGUE, **catalogue._asdict())

    tested = [pictures[i] for i in shown[len(folds) :]]
    classes, labels = np.unique([pictures[i].sample.label for i in shown], return_inverse=True)
    test_set = hashlib.sha1(b"".join(one.key + one.sample.label.encode() for one in tested))
    split = Split(
        classes=classes,
        labels=labels,
        image_rows=image_rows,
        folds=folds,
        groups=group_numbers,
        copies=copies[: len(folds)],
        test_ids=np.array([picture.sample.id for picture in tested]),
        test_digest=np.array(test_set.hexdigest()[:12]),
    )
    _check_learnable(split)
    return Packed(pictures, groups, skipped, split, shown)


def _arrange(groups: list[Group], settings: DatasetSettings) -> tuple[Array, Array, Array, Array]:
    """Return each row's picture and copy number, and each development row's fold and group.

    Test images keep the data set's order. The others are shuffled, so that the first few of a
    class are a random sample, and each is followed by its shifted copies.
    """
    development = sorted(
        (group for group in groups if group.part != "test"),
        key=lambda group: (group.fold != ALWAYS_TRAINING, group.draw("order", settings.seed)),
    )
    rows = [
        (picture, copy, group.fold, number)
        for number, group in enumerate(development)
        for picture in group.members
        for copy in range(1 + settings.shifted_copies)
    ]
    shown, copies, folds, numbers = np.array(rows).T
    test = sorted(i for group in groups if group.part == "test" for i in group.members)
    return np.array([*shown, *test]), np.pad(copies, (0, len(test))), folds, numbers


def _key(picture: Picture, copy: int, settings: DatasetSettings) -> bytes:
    if copy == 0:
        return picture.pixels
    return hashlib.sha1(picture.pixels + f"{copy} {settings.shift}".encode()).digest()


def _check_learnable(split: Split) -> None:
    for fold in split.fold_numbers:
        if len(unlearnable := np.setdiff1d(split.classes, split.names(split.training(fold)))):
            raise InputError(
                f"The images of {unlearnable.tolist()} are also in another class. "
                "Give each picture one label."
            )
