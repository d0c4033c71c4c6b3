"""Reads tables of labels as people and spreadsheets save them."""

import csv
import io
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from classicvision.core.errors import InputError, listing
from classicvision.datasets.base import Part
from classicvision.images.listing import is_clutter

PART_NAMES: dict[str, Part] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation"), "validation"),
    **dict.fromkeys(("test", "testing"), "test"),
}
# Where a table has several names for one role, the earliest here wins.
COLUMN_NAMES = {
    "path": "path filepath imagepath filename file imagename image imageid img id".split(),
    "label": "label labels class classname category".split(),
    "split": "split set subset".split(),
}
HEADER_WITHIN_LINES = 20


@dataclass(frozen=True)
class Row:
    where: str
    path: str
    label: str
    split: str


def find_tables(root: Path, required: bool) -> list[list[Row]]:
    """The rows of each label table directly in `root`. Other CSV files are passed over."""
    paths = [p for p in sorted(root.iterdir()) if p.suffix.lower() in (".csv", ".tsv")]
    paths = [path for path in paths if not is_clutter(path.name)]
    tables = [rows for path in paths if (rows := _read(path))]
    if required and paths and not tables:
        raise InputError(
            f"{paths[0]} needs a header with the columns path and label, and a row for each image."
        )
    return tables


def read_tables(tables: list[list[Row]], images: list[Path]) -> dict[Path, tuple[str, Part | None]]:
    """Match rows to images by path, or by any unambiguous end of it, with or without a suffix."""
    known = defaultdict(set)
    for image in images:
        for start in range(len(image.parts)):
            ending = Path(*image.parts[start:])
            for name in (ending, ending.with_suffix("")):
                known[_key(name.as_posix())].add(image)
    known.update({_key(image.as_posix()): {image} for image in images})
    labelled: dict[Path, tuple[str, Part | None]] = {}
    problems = []
    for row in (row for rows in tables for row in rows):
        matches, entry = known[_key(row.path)], (row.label, PART_NAMES.get(row.split.lower()))
        if len(matches) != 1:
            problems.append(f"{row.where}: {len(matches) or 'no'} images match {row.path!r}")
        elif not row.label:
            problems.append(f"{row.where}: {row.path!r} has no label")
        elif row.split and not entry[1]:
            problems.append(f"{row.where}: the split {row.split!r} is not train, val or test")
        elif labelled.setdefault(min(matches), entry) != entry:
            problems.append(f"{row.where}: {row.path!r} is also listed with another label or split")
    if problems:
        raise InputError(f"Correct or remove these rows of the label table:{listing(problems)}")
    _refuse_near_twins({label for label, _ in labelled.values()})
    return labelled


def _refuse_near_twins(labels: set[str]) -> None:
    # Single letters are exempt: "a" and "A" are different classes of character.
    spellings: dict[str, str] = {}
    for label in sorted(labels):
        if len(label) > 1 and (other := spellings.setdefault(label.casefold(), label)) != label:
            raise InputError(
                f"The labels {other!r} and {label!r} differ only in case. "
                "Spell them the same if they are one class, or rename one."
            )


def _key(path: str) -> str:
    return unicodedata.normalize("NFC", path.replace("\\", "/").removeprefix("./"))


def _read(path: Path) -> list[Row]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return next(filter(None, (list(_rows(path, text, mark)) for mark in ",;\t|")), [])
    except (UnicodeDecodeError, csv.Error) as error:
        raise InputError(f"Cannot read {path} ({error}). Save it as CSV UTF-8.") from None


def _rows(path: Path, text: str, delimiter: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    header: list[str] = []
    for cells in reader:
        names = [re.sub(r"[\W_]", "", cell).lower() for cell in cells]
        if not header:
            columns = _columns(names)
            header = names if {"path", "label"} <= set(columns) else []
            if not header and reader.line_num >= HEADER_WITHIN_LINES:
                return
        elif any(cell.strip() for cell in cells) and names != header:
            where = f"{path.name}, line {reader.line_num}"
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(f"{where} has too many cells. Quote text that has {delimiter!r}.")
            found = {role: "".join(cells[i : i + 1]).strip() for role, i in columns.items()}
            default_split = path.stem if path.stem.lower() in ("test", "val", "train") else ""
            yield Row(where, found["path"], found["label"], found.get("split", default_split))


def _columns(names: list[str]) -> dict[str, int]:
    return {
        role: names.index(name)
        for role, choices in COLUMN_NAMES.items()
        for name in reversed(choices)
        if name in names
    }
