"""Decides which tables to believe, and gathers what they say."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import TypeVar

from classicvision.core.errors import InputError
from classicvision.datasets.base import DatasetSettings, Part
from classicvision.datasets.folder.class_folders import ClassFolders
from classicvision.datasets.folder.inventory import Inventory, folder_of
from classicvision.datasets.folder.matching import Matcher
from classicvision.datasets.folder.spelling import refuse_two_spellings
from classicvision.datasets.folder.table import Table
from classicvision.datasets.folder.table_rows import Rows, read_rows
from classicvision.datasets.folder.table_search import find_tables, is_named_for_labels
from classicvision.datasets.folder.wording import excluding, option, some, some_lines

Value = TypeVar("Value")


@dataclass
class Tables:
    """What the tables in use say. The keys of `labels`, `parts` and `groups` are images."""

    rows: list[Rows]
    notes: list[str]
    labels: dict[str, str] = field(default_factory=dict)
    parts: dict[str, Part] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)

    def source(self, role: str) -> str:
        """Such as "the column 'label' of train.csv, test.csv", or empty if no table gives it."""
        names = defaultdict(list)
        for rows in self.rows:
            if role in rows.sources:
                names[rows.sources[role]].append(rows.table.name)
        return " and ".join(f"{source} of {some(names[source])}" for source in names)

    def files(self, role: str | None = None) -> set[str]:
        return {rows.table.file for rows in self.rows if role in (None, *rows.sources)}


def read_tables(files: Inventory, classes: ClassFolders, settings: DatasetSettings) -> Tables:
    matcher = Matcher(files)
    found, notes = find_tables(files, matcher, settings)
    every = [read_rows(table, matcher, settings) for table in found]
    labelling = [rows for rows in every if "labels" in rows.sources]
    if not labelling and not settings.label_pattern:
        _refuse_unnamed_labels(every, classes, settings)
    if not settings.labels:
        _refuse_rivals(every, labelling, settings)
    tables = Tables([rows for rows in every if rows.sources], notes)
    if idle := [rows.table.name for rows in every if not rows.sources]:
        notes.append(f"Passed over {some(idle)}: it gives no labels, split or groups.")
    spare = {name: None for rows in tables.rows for name in rows.unused_columns}
    if spare:
        notes.append(f"These columns are not used: {some(spare)}.")
    refuse_two_spellings(label for rows in labelling for label in rows.labels.values())
    _refuse_bad_rows(tables, settings)
    for rows in tables.rows:
        _merge(tables.labels, rows.labels, rows, "label")
        _merge(tables.parts, rows.parts, rows, "split")
        _merge(tables.groups, rows.groups, rows, "group")
    if not settings.labels and not settings.label_column:
        in_classes = (image for image in files.images if folder_of(image) in classes.labels)
        complete = all(image in tables.labels for image in in_classes)
        for rows in labelling:
            _refuse_to_replace_folders(rows, classes, complete)
    return tables


def one_to_one(pairs: Iterable[tuple[object, object]]) -> bool:
    """Whether the two sides are different names for the same division."""
    distinct = set(pairs)
    return len(distinct) == len({a for a, _ in distinct}) == len({b for _, b in distinct})


def _refuse_unnamed_labels(
    every: list[Rows], classes: ClassFolders, settings: DatasetSettings
) -> None:
    """Refuse if a column that we do not know could hold the labels."""
    if settings.label_column:
        headings = {heading: None for rows in every for heading in rows.table.columns}
        raise InputError(
            f"No table of these images has the column in "
            f"{option('label_column', settings.label_column)}. Choose from {list(headings)}, or "
            f"name the table with {option('labels', 'TABLE')}."
        )
    has_classes = len(set(classes.labels.values())) > 1
    for rows in every:
        table, folders = rows.table, [classes.labels.get(folder_of(i)) for i in rows.indexes]
        spare = rows.unused_columns
        cells = {name: [table.columns[name][i] for i in rows.indexes.values()] for name in spare}
        if has_classes and any(one_to_one(zip(folders, c, strict=True)) for c in cells.values()):
            continue
        counts = {name: len(set(column)) for name, column in cells.items()}
        likely = [name for name in spare if 1 < counts[name] <= len(folders) / 2]
        if choices := likely or ([] if has_classes else spare):
            folders_advice = (
                f" If the folders are the classes, give "
                f"{option('label_pattern', classes.pattern())}."
            )
            raise InputError(
                f"{table.name} lists these images, but has no column named label. Say which of "
                f"{choices} holds the labels, as with {option('label_column', choices[0])}."
                + (folders_advice if has_classes else "")
            )


def _refuse_rivals(every: list[Rows], labelling: list[Rows], settings: DatasetSettings) -> None:
    """Several tables give labels only if each is for a part, or a folder, of its own."""
    rivals = labelling
    if labelling and not any(is_named_for_labels(rows.table.file) for rows in labelling):
        # A labels.csv with headings that we do not know must not lose to a stray table.
        named = [rows for rows in every if is_named_for_labels(rows.table.file)]
        rivals = labelling + [rows for rows in named if rows.unused_columns]
    scopes = set()
    for rows in rivals:
        folder = folder_of(rows.table.file)
        inside = all(image.startswith(f"{folder}/") for image in rows.indexes)
        part = rows.table.part(settings)
        scopes.add((folder if inside else "", part))
    if len(rivals) > 1 and (("", None) in scopes or len(scopes) < len(rivals)):
        tables = sorted((rows.table for rows in rivals), key=_is_unlikely)
        raise InputError(
            f"The labels could come from any of {some([table.name for table in tables])}. Choose "
            f"with {option('labels', tables[0].file)}, which also takes a glob, or leave tables "
            f"out with {option('exclude', 'GLOB')}."
        )
    for rows in labelling:
        held_out = set(rows.parts.values()) == {"test"}
        if held_out and len(rows.labels) > 2 and len(set(rows.labels.values())) == 1:
            raise InputError(
                f"{rows.table.name} gives every test image the same label, as a template does. "
                f"Leave it out with {excluding([rows.table.file])}, or name all the tables with "
                f"{option('labels', 'GLOB')}."
            )


def _is_unlikely(table: Table) -> tuple[bool, int]:
    return not is_named_for_labels(table.file), -len(table.lines)


def _refuse_bad_rows(tables: Tables, settings: DatasetSettings) -> None:
    for rows in tables.rows:
        otherwise = f"If the table is not meant, leave it out with {excluding([rows.table.file])}"
        if rows.table.fault:
            raise InputError(f"{rows.table.fault} {otherwise}.")
        if rows.faults:
            raise InputError(
                "Correct these rows of the label table, or leave out the images that are not "
                f"meant with {option('exclude', 'GLOB')}. {otherwise}:{some_lines(rows.faults)}"
            )
        if rows.unusable and not (settings.skip_unreadable and rows.indexes):
            raise InputError(
                "Correct or remove these rows of the label table, or skip them with "
                f"{option('skip_unreadable')}. {otherwise}:{some_lines(rows.unusable)}"
            )
        if rows.unusable:
            count = len(rows.unusable)
            tables.notes.append(f"Skipped {count} row(s), such as {rows.unusable[0]}.")


def _merge(merged: dict[str, Value], new: dict[str, Value], rows: Rows, what: str) -> None:
    for image, value in new.items():
        if merged.setdefault(image, value) != value:
            raise InputError(
                f"{rows.where(rows.indexes[image])} gives {image} the {what} {value!r}, but "
                f"another table gives {merged[image]!r}. Correct one, choose tables with "
                f"{option('labels', 'GLOB')}, or give {excluding([rows.table.file])}."
            )


def _refuse_to_replace_folders(rows: Rows, classes: ClassFolders, complete: bool) -> None:
    """A table that nobody asked for must not overrule, or thin out, class folders."""
    pairs = {(classes.labels.get(folder_of(image)), label) for image, label in rows.labels.items()}
    names = set(classes.labels.values())
    if len(names) < 2 or all(folder is None for folder, _ in pairs):
        return
    if any(label in names for _, label in pairs):
        agrees = all(folder == label for folder, label in pairs)
    else:
        agrees = one_to_one(pairs)
        if is_named_for_labels(rows.table.file):
            return
    if not agrees or not (is_named_for_labels(rows.table.file) or complete):
        raise InputError(
            f"The labels could come from {rows.table.name} or from the folders "
            f"{some(sorted(names))}, and the two differ. Use the table with "
            f"{option('labels', rows.table.file)}, or the folders with "
            f"{excluding([rows.table.file])}."
        )
