"""Fifteen scene categories (Oliva and Torralba; Fei-Fei and Perona; Lazebnik and others, 2006).

The publisher's archive has class folders and no split. A common course copy has `train` and
`test` folders and other class names. Both load, under the same names.
"""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from classicvision.core.errors import InputError
from classicvision.datasets.base import (
    Archive,
    DatasetSettings,
    Sample,
    Source,
    member_reader,
)
from classicvision.images.listing import image_files

CLASSES = (
    "bedroom coast forest highway industrial insidecity kitchen livingroom mountain office "
    "opencountry store street suburb tallbuilding"
).split()
TRAINING_IMAGES_A_CLASS = 100


def files(folder: Path) -> dict[str, Path]:
    found = {}
    for path in image_files(folder):
        label = path.parent.name.removeprefix("MIT").removeprefix("CAL").removeprefix("PAR").lower()
        part = path.parts[-3] if path.parts[-3] in ("train", "test") else "all"
        found[f"{part}/{label}/{path.name}"] = path
    present = {tuple(name.split("/")[:2]) for name in found}
    for part in ("train", "test") if any(part != "all" for part, _ in present) else ("all",):
        if missing := [label for label in CLASSES if (part, label) not in present]:
            raise InputError(f"{folder} lacks {part} images of {', '.join(missing)}. Get it again.")
    return found


SOURCE = Source(
    "scene15",
    [
        # The publisher's two hosts are probably gone.
        "https://web.archive.org/web/20070829035029/"
        "http://www-cvr.ai.uiuc.edu/ponce_grp/data/scene_categories/",
        "http://www-cvr.ai.uiuc.edu/ponce_grp/data/scene_categories/",
        "http://www.cs.illinois.edu/homes/slazebni/research/",
    ],
    [Archive("scene_categories.zip", "md5:58828019197b2ad0a7efb472e7a85c2a")],
    files,
)


def samples(settings: DatasetSettings) -> Iterator[Sample]:
    packed, rng = ZipFile(settings.path), np.random.default_rng(settings.seed)
    for (part, label), group in groupby(packed.namelist(), lambda name: name.split("/")[:2]):
        names = list(group)
        for name, rank in zip(names, rng.permutation(len(names)), strict=True):
            trains = rank < TRAINING_IMAGES_A_CLASS if part == "all" else part == "train"
            yield Sample(name, label, member_reader(packed, name), "train" if trains else "test")
