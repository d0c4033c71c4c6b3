"""Stanford Dogs (Khosla, Jayadevaprakash, Yao and Fei-Fei, 2011)."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from xml.etree import ElementTree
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

PUBLISHER = "http://vision.stanford.edu/aditya86/ImageNetDogs/"
LISTS: dict[str, Part] = {"train_list.mat": "train", "test_list.mat": "test"}


def files(folder: Path) -> dict[str, Path]:
    names = list(LISTS)
    for listing in LISTS:
        for image in _listed(require(folder / listing).read_bytes(), listing):
            names += [f"Images/{image}", _annotation(image)]
    return {name: require(folder / name) for name in names}


SOURCE = Source(
    "stanford_dogs",
    [PUBLISHER],
    [
        Archive(
            "images.tar",
            "sha256:a443fc2f9a851aa1a7b8e4fa4af94b8459fce2c9f5a2f4dd4669cf9673a4ec58",
            [f"https://web.archive.org/web/20250724000413id_/{PUBLISHER}"],
        ),
        Archive(
            "annotation.tar",
            "sha256:662ed36f707be6b195c2fda392d8e153e83af28cedc8e2134a649f198def30fd",
            [f"https://web.archive.org/web/20250724000413id_/{PUBLISHER}"],
        ),
        Archive(
            "lists.tar",
            "sha256:34b47cacd9a98b5d150e084f24d29391c084c55272295ec65c85651bc35f4d6c",
            [f"https://web.archive.org/web/20241221112710id_/{PUBLISHER}"],
        ),
    ],
    files,
)


def samples(settings: DatasetSettings) -> Iterator[Sample]:
    packed = ZipFile(settings.path)
    for listing, part in LISTS.items():
        for image in _listed(packed.read(listing), listing):
            breed = image.partition("/")[0].partition("-")[2]
            box = _largest_box(packed, _annotation(image))
            yield Sample(image, breed, member_reader(packed, f"Images/{image}"), part, box=box)


def _annotation(image: str) -> str:
    # The file name inside an annotation is often "%s", so it is found by the image's name.
    return f"Annotation/{image.removesuffix('.jpg')}"


def _listed(content: bytes, name: str) -> list[str]:
    from scipy.io.matlab import MatReadError, loadmat

    try:
        return [str(cell.item()) for cell in loadmat(BytesIO(content))["file_list"].ravel()]
    except MatReadError, LookupError, ValueError, OSError:
        raise InputError(f"{name} is damaged. Get lists.tar again.") from None


def _largest_box(packed: ZipFile, name: str) -> Box:
    try:
        boxes = [
            [int(box.findtext(edge, "")) for edge in ("xmin", "ymin", "xmax", "ymax")]
            for box in ElementTree.fromstring(packed.read(name)).iter("bndbox")
        ]
        left, top, right, bottom = max(boxes, key=lambda b: (b[2] - b[0]) * (b[3] - b[1]))
    except ElementTree.ParseError, ValueError:
        raise InputError(f"{name} is damaged. Get annotation.tar again.") from None
    return left, top, right + 1, bottom + 1
