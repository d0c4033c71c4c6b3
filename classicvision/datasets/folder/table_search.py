"""Finds the tables that describe a folder's images, and says why the others are passed over."""

import glob
import os
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path, PurePosixPath

from classicvision.core.errors import InputError
from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.folder.inventory import Inventory, folder_of
from classicvision.datasets.folder.matching import Matcher
from classicvision.datasets.folder.split_names import PART_WORDS, other_words, part_named, words
from classicvision.datasets.folder.table import Table, parse_table
from classicvision.datasets.folder.table_files import TABLE_SUFFIXES, read_sheets
from classicvision.datasets.folder.wording import excluding, option, some
from classicvision.images.listing import suffix_of

LABEL_WORDS = {"label", "labels", "annotation", "annotations", "split", "splits"}
PREDICTION_WORDS = {"submission", "prediction", "predictions", "predicted", "pred", "preds"}
PREDICTION_COLUMNS = ["path", "label", "score"]
# More files of one kind than this in a folder are one for each image, not tables.
MOST_TABLES = 40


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
            path = start / labels
            return Path(os.path.relpath(path.parent.resolve() / path.name, root)).as_posix()
    return labels


def find_tables(
    files: Inventory, matcher: Matcher, settings: DatasetSettings
) -> tuple[list[Table], list[str]]:
    """The tables that name images, and a sentence for each reason to pass over others."""
    if settings.labels is None:
        return _search(_candidates(files), files.root, matcher, settings)
    given = [file for file in given_tables(settings) if file not in files.excluded]
    tables = []
    for file in given:
        try:
            tables += _read(files.root, file, matcher, settings)
        except InputError as error:
            raise _unusable(file, error) from None
    if settings.split or any(t.split_column(settings) or t.part(settings) for t in tables):
        return tables, []
    # Choosing the table of labels must not lose a split that other tables list.
    others = [file for file in _candidates(files) if file not in given and part_named(_stem(file))]
    lists, notes = _search(others, files.root, matcher, settings)
    return tables + [replace(t, columns={t.path: t.columns[t.path]}) for t in lists], notes


def is_named_for_labels(file: str) -> bool:
    stem = _stem(file)
    return bool(part_named(stem) or LABEL_WORDS.intersection(words(stem)))


class _NamesNoImage(InputError):
    """A table was read, but is about something else."""


def _matching(name_or_glob: str, start: Path) -> list[str]:
    if (start / name_or_glob).is_file():
        return [name_or_glob]
    # Path.glob takes no absolute pattern.
    names = glob.glob(name_or_glob, root_dir=start, recursive=True)  # noqa: PTH207
    return sorted(name for name in names if (start / name).is_file())


def _candidates(files: Inventory) -> list[str]:
    tables = [path for path in files.others if suffix_of(path) in TABLE_SUFFIXES]
    counts = Counter((folder_of(path), suffix_of(path)) for path in tables)
    tables = [path for path in tables if counts[folder_of(path), suffix_of(path)] <= MOST_TABLES]
    return [path for path in tables if suffix_of(path) != ".txt" or is_named_for_labels(path)]


def _search(
    candidates: list[str], root: Path, matcher: Matcher, settings: DatasetSettings
) -> tuple[list[Table], list[str]]:
    tables, passed_over = [], defaultdict(list)
    for file in candidates:
        try:
            is_named = PREDICTION_WORDS.intersection(words(_stem(file)))
            found = [] if is_named else _read(root, file, matcher, settings)
        except InputError as error:
            if _must_be_read(file, error):
                raise _unusable(file, error) from None
            passed_over[str(error)].append(file)
            continue
        if is_named or list(found[0].columns) == PREDICTION_COLUMNS:
            passed_over["it looks like saved predictions"].append(file)
        else:
            tables += found
    return tables, [f"Passed over {some(names)}: {why}." for why, names in passed_over.items()]


def _unusable(file: str, error: InputError) -> InputError:
    return InputError(
        f"Cannot use {file}: {error}. If it is not a table of these images, leave it out with "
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
    if isinstance(error, _NamesNoImage) or suffix_of(file) == ".json":
        return not other_words(stem) and not PART_WORDS.keys().isdisjoint(words(stem))
    return is_named_for_labels(file) or stem.lower() == "metadata"


def _stem(file: str) -> str:
    return PurePosixPath(file).stem
