"""Finds the tables that describe a folder's images, and says why the others are passed over."""

import glob
import os
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path, PurePosixPath

from classicvision.core.errors import InputError
from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.folder.inventory import Inventory
from classicvision.datasets.folder.matching import Matcher
from classicvision.datasets.folder.split_names import (
    PART_WORDS,
    names_a_split,
    other_words,
    part_named,
    plain_part,
    words,
)
from classicvision.datasets.folder.table import Table, parse_table
from classicvision.datasets.folder.table_files import TABLE_SUFFIXES, EmptyFile, read_sheets
from classicvision.datasets.folder.wording import excluding, option
from classicvision.images.listing import suffix_of

LABEL_WORDS = {"label", "labels", "annotation", "annotations", "split", "splits"}
PREDICTION_WORDS = {"submission", "prediction", "predictions", "predicted", "pred", "preds"}
PREDICTION_COLUMNS = ["path", "label", "score"]
PREDICTIONS = "it looks like saved predictions"
OTHER_TABLE = "another table was chosen"
# Label Studio names its exports like project-1-at-2024-05-01.csv.
EXPORT_NAME = re.compile(r"project-\d+(-at-.*)?")


def given_tables(settings: DatasetSettings) -> list[str]:
    """The files that `labels` names, as paths from the images' folder."""
    if settings.labels is None:
        return []
    root = Path(settings.path).resolve()
    files = _matching(path_from_images(settings.labels, root), root)
    if not files:
        raise InputError(f"{option('labels', settings.labels)} matches no file, seen from {root}.")
    return [Path(file).as_posix() for file in files]


def path_from_images(labels: str, images: Path) -> str:
    """A path or glob from the images' folder, given from there or from the working directory."""
    root = images.resolve()
    for start in (root, Path.cwd()):
        if _matching(labels, start):
            path = (start / labels).parent.resolve() / Path(labels).name
            try:
                return Path(os.path.relpath(path, root)).as_posix()
            except ValueError:  # On Windows, no relative path leads to another drive.
                return path.as_posix()
    return labels


def find_tables(
    files: Inventory, naming: Collection[str], matcher: Matcher, settings: DatasetSettings
) -> tuple[list[Table], dict[str, str]]:
    """The tables that name images, and the reason for each file that is passed over.

    `naming` holds the files whose text names most of the images. These are tried as tables too.
    """
    candidates = sorted({*_candidates(files), *naming})
    if settings.labels is None:
        return _search(candidates, files.root, matcher, settings)
    given = [file for file in given_tables(settings) if file not in files.excluded]
    tables = []
    for file in given:
        try:
            tables += _read(files.root, file, matcher, settings)
        except InputError as error:
            raise _unusable(file, error) from None
    if settings.split or any(t.split_column(settings) or t.part(settings) for t in tables):
        return tables, {}
    # Choosing the table of labels must not lose a split that other tables list.
    others = [file for file in candidates if file not in given]
    lists, passed_over = _search(others, files.root, matcher, settings)
    for table in lists:
        column = table.split_column(settings)
        if column or part_named(_stem(table.file)) or part_named(table.sheet):
            kept = {heading: table.columns[heading] for heading in (table.path, column) if heading}
            tables.append(replace(table, columns=kept))
        else:
            passed_over[table.name] = OTHER_TABLE
    return tables, passed_over


def is_named_for_labels(file: str) -> bool:
    stem = _stem(file)
    return bool(
        part_named(stem) or LABEL_WORDS.intersection(words(stem)) or EXPORT_NAME.fullmatch(stem)
    )


class _NamesNoImage(InputError):
    """A table was read, but is about something else."""


def _matching(name_or_glob: str, start: Path) -> list[str]:
    if (start / name_or_glob).is_file():
        return [name_or_glob]
    # Path.glob takes no absolute pattern.
    names = glob.glob(name_or_glob, root_dir=start, recursive=True)  # noqa: PTH207
    return sorted(name for name in names if (start / name).is_file())


def _candidates(files: Inventory) -> list[str]:
    tables = [path for path in files.documents if suffix_of(path) in TABLE_SUFFIXES]
    return [p for p in tables if suffix_of(p) not in (".txt", ".xml") or is_named_for_labels(p)]


def _search(
    candidates: list[str], root: Path, matcher: Matcher, settings: DatasetSettings
) -> tuple[list[Table], dict[str, str]]:
    tables, errors, predictions = [], {}, {}
    for file in candidates:
        try:
            is_named = PREDICTION_WORDS.intersection(words(_stem(file)))
            found = [] if is_named else _read(root, file, matcher, settings)
        except InputError as error:
            errors[file] = error
            continue
        if is_named or list(found[0].columns) == PREDICTION_COLUMNS:
            predictions[file] = PREDICTIONS
        else:
            tables += found
    # A list may be there twice, as train.txt and train.json. One of them is enough.
    read = {PurePosixPath(table.file).with_suffix("") for table in tables}
    for file, problem in errors.items():
        matters = settings.labels is None or part_named(_stem(file))
        if (
            matters
            and _must_be_read(file, problem)
            and PurePosixPath(file).with_suffix("") not in read
        ):
            raise _unusable(file, problem)
    return tables, {file: str(problem) for file, problem in errors.items()} | predictions


def _unusable(file: str, error: InputError) -> InputError:
    return InputError(
        f"Cannot use {file}: {error}. A table needs a column with each image's path or name. If "
        "this file holds neither your labels nor your split, leave it out with "
        f"{excluding([file])}."
    )


def _read(root: Path, file: str, matcher: Matcher, settings: DatasetSettings) -> list[Table]:
    sheets = read_sheets(root / file).items()
    tables = [parse_table(file, sheet, cells, matcher, settings) for sheet, cells in sheets]
    if not any(tables):
        raise _NamesNoImage("no column names these images")
    return [table for table in tables if table]


def _must_be_read(file: str, error: InputError) -> bool:
    """Whether going on without this table could lose the user's labels or split."""
    stem = _stem(file)
    if isinstance(error, EmptyFile):
        return not LABEL_WORDS.isdisjoint(words(stem)) or bool(plain_part(stem))
    if isinstance(error, _NamesNoImage) or suffix_of(file) in (".json", ".xml"):
        is_part = not other_words(stem) and not PART_WORDS.keys().isdisjoint(words(stem))
        # A file of the whole split is refused later, and only if no other gives the split.
        return is_part and not names_a_split(stem)
    return is_named_for_labels(file) or stem.lower() == "metadata"


def _stem(file: str) -> str:
    return PurePosixPath(file).stem
