"""A user's own images: class folders, with or without split folders, or a table of labels."""

import unicodedata
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from classicvision.core.errors import InputError, listing
from classicvision.datasets.base import DatasetSettings, Part, Sample
from classicvision.datasets.folder.label_table import PART_NAMES, find_tables, read_tables
from classicvision.images.listing import image_files

Labelled = dict[Path, tuple[str, Part | None]]


def samples(settings: DatasetSettings) -> Iterator[Sample]:
    root = Path(settings.path)
    if not root.is_dir():
        raise InputError(f"{root} is not a folder.")
    paths = [path.relative_to(root) for path in image_files(root)]
    if not paths:
        raise InputError(f"There are no images in {root}.")
    tables = find_tables(root, required=len({path.parent for path in paths}) == 1)
    labelled = read_tables(tables, paths) if tables else _label_by_folder(paths)
    parts = {part for _, part in labelled.values()}
    if len(parts) > 1 and None in parts:
        unplaced = [str(path) for path, (_, part) in labelled.items() if part is None]
        raise InputError(f"Some images are in a split, but not these:{listing(unplaced)}")
    if not parts & {"train", None}:
        raise InputError(f"{root} has no training images. Put them in a folder named train.")
    for path in paths:
        if path in labelled:
            label, part = labelled[path]
            # With no test folder, the held-out images that the user chose are the test set.
            part = "test" if part == "validation" and "test" not in parts else part
            part = None if parts == {"train"} else part
            yield Sample(_text(path.as_posix()), _text(label), partial(root.joinpath, path), part)


def _label_by_folder(paths: list[Path]) -> Labelled:
    labelled: Labelled = {}
    tops = {PART_NAMES.get(path.parts[0].lower()) for path in paths}
    # A folder named "train" among others such as "bus" is a class, not a split.
    has_splits = None not in tops or {"train", "test"} <= tops or {"train", "validation"} <= tops
    for path in paths:
        part = PART_NAMES.get(path.parts[0].lower()) if has_splits else None
        folders = path.parts[1 if part else 0 : -1]
        labelled[path] = (folders[0] if folders else "", part)
    if loose := [str(path) for path, (label, _) in labelled.items() if not label]:
        raise InputError(
            "These images are in no class folder. Move each into one or out of the way, or add a "
            f"CSV file with the columns path and label:{listing(loose)}"
        )
    return labelled


def _text(name: str) -> str:
    # macOS spells accents differently, and a name need not be valid UTF-8.
    return unicodedata.normalize("NFC", name.encode(errors="backslashreplace").decode())
