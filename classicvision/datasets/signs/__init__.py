"""Belgian traffic signs, BelgiumTSC (Timofte, Zimmermann and Van Gool, 2011)."""

import csv
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from zipfile import ZipFile

from classicvision.core.errors import InputError
from classicvision.datasets.base import (
    Archive,
    Box,
    DatasetSettings,
    Part,
    Sample,
    Source,
    member_reader,
    require,
)

CLASS_COUNT = 62
PARTS: dict[str, Part] = {"Training": "train", "Testing": "test"}


def files(folder: Path) -> dict[str, Path]:
    """The images on disk are the data set: the tables also list 30 that were never published."""
    paths = [require(folder / "Training" / f"{label:05}") for label in range(CLASS_COUNT)]
    paths += require(folder / "Testing").glob("[0-9]*")
    images = [image for path in paths for image in path.glob("[!.]*.ppm")]
    tables = {require(image.with_name(f"GT-{image.parent.name}.csv")) for image in images}
    return {path.relative_to(folder).as_posix(): path for path in [*images, *tables]}


SOURCE = Source(
    "BelgiumTSC",
    ["https://btsd.ethz.ch/shareddata/BelgiumTSC/"],
    [
        Archive("BelgiumTSC_Training.zip", "md5:c727ca9d00e3964ca676286a1808ccee"),
        Archive("BelgiumTSC_Testing.zip", "md5:d208de4566388791c0028da8d6a545cc"),
    ],
    files,
)


def samples(settings: DatasetSettings) -> Iterator[Sample]:
    packed = ZipFile(settings.path)
    paths = [PurePosixPath(name) for name in packed.namelist()]
    boxes = dict(box for path in paths if path.suffix == ".csv" for box in _boxes(packed, path))
    for path in paths:
        if path.suffix == ".ppm":
            part, label, name = path.parts
            # One physical sign appears in about three views, named <pole>_<view>.ppm.
            pole = name.partition("_")[0]
            read = member_reader(packed, str(path))
            yield Sample(
                str(path), label[-2:], read, PARTS[part], f"{label}/{pole}", boxes.get(path)
            )


def _boxes(packed: ZipFile, table: PurePosixPath) -> Iterator[tuple[PurePosixPath, Box]]:
    try:
        for row in csv.DictReader(packed.read(str(table)).decode().splitlines(), delimiter=";"):
            # The publisher's X and Y are swapped.
            left, top, right, bottom = (int(row[f"Roi.{key}"]) for key in ("Y1", "X1", "Y2", "X2"))
            yield table.with_name(row["Filename"]), (left, top, right, bottom)
    except KeyError, TypeError, ValueError:
        raise InputError(f"{table} is damaged. Get the data set again.") from None
