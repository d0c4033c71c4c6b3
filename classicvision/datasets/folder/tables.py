"""Decides which tables to believe, and gathers what they say."""

from collections import defaultdict
from dataclasses import dataclass, field

from classicvision.core.errors import InputError
from classicvision.datasets.base import DatasetSettings, Part
from classicvision.datasets.folder.class_folders import ClassFolders
from classicvision.datasets.folder.inventory import Inventory, folder_of
from classicvision.datasets.folder.label_columns import (
    DETECTION,
    read_by_class_names,
    refuse_unnamed_labels,
    repeats_folders,
)
from classicvision.datasets.folder.matching import Matcher
from classicvision.datasets.folder.mentions import files_naming_images
from classicvision.datasets.folder.spelling import refuse_measurements, refuse_two_spellings
from classicvision.datasets.folder.split_names import words
from classicvision.datasets.folder.table import Table, has_shapes
from classicvision.datasets.folder.table_rows import Rows, one_to_one, read_rows
from classicvision.datasets.folder.table_search import (
    OTHER_TABLE,
    PREDICTIONS,
    find_tables,
    given_tables,
    is_named_for_labels,
)
from classicvision.datasets.folder.wording import excluding, option, some, some_lines

# A file has been understood if this share of its rows name an image.
UNDERSTOOD = 0.9


@dataclass
class Tables:
    """What the tables in use say. The keys of `labels`, `parts` and `groups` are images.

    `given` holds the tables that the user has named, whether or not they are of use. `unread`
    holds the files that name most of the images, but could not be read as tables.
    """

    rows: list[Rows]
    given: list[Rows]
    unread: list[str]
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
    naming, names = files_naming_images(files), set(classes.labels.values())
    found, passed_over = find_tables(files, naming, matcher, settings)
    every = [read_rows(table, matcher, names, settings) for table in found]
    every = [read_by_class_names(rows, matcher, classes, settings) for rows in every]
    labelling = [rows for rows in every if "labels" in rows.sources]
    unread = _unread(naming, every, passed_over, classes)
    if not labelling and not settings.label_pattern:
        refuse_unnamed_labels(every, classes, settings)
        if unread and not settings.labels:
            raise _cannot_read(unread, passed_over)
    if not settings.labels:
        _refuse_rivals(every, labelling, settings)
    given = set(given_tables(settings))
    in_use = [rows for rows in every if rows.sources]
    idle = {r.table.name: "it gives no labels, split or groups" for r in every if not r.sources}
    notes = _reasons(passed_over | idle)
    tables = Tables(in_use, [rows for rows in every if rows.table.file in given], unread, notes)
    spare = {name: None for rows in tables.rows for name in rows.unused_columns}
    if spare:
        notes.append(f"These columns are not used: {some(spare)}.")
    labels = [label for rows in labelling for label in rows.labels.values()]
    if not settings.classes:
        refuse_measurements(labels)
    refuse_two_spellings(labels)
    _refuse_bad_rows(tables, settings)
    if not labels and any(set(rows.parts.values()) != {"test"} for rows in labelling):
        raise InputError(
            f"No image has a label in {tables.source('labels')}. Fill it in, or choose another "
            f"column with {option('label_column', 'COLUMN')}."
        )
    for rows in sorted(tables.rows, key=_is_trainval):
        _merge(tables.labels, rows.labels, rows, "label")
        _merge(tables.groups, rows.groups, rows, "group")
        parts = rows.parts
        if _is_trainval(rows):
            parts = {i: part for i, part in parts.items() if tables.parts.get(i) != "validation"}
        _merge(tables.parts, parts, rows, "split")
    if not settings.labels and not settings.label_column:
        in_classes = (image for image in files.images if folder_of(image) in classes.labels)
        listed = {image for rows in labelling for image in rows.indexes}
        complete = listed.issuperset(in_classes)
        for rows in labelling:
            _refuse_to_replace_folders(rows, classes, complete, settings)
    return tables


def _reasons(passed_over: dict[str, str]) -> list[str]:
    files = defaultdict(list)
    for file, reason in passed_over.items():
        files[reason].append(file)
    return [f"Passed over {some(names)}: {reason}." for reason, names in files.items()]


def _is_trainval(rows: Rows) -> bool:
    """Whether a list holds the training and the validation images together."""
    return "trainval" in "".join(words(rows.table.file.rpartition("/")[2]))


def _unread(
    naming: list[str], every: list[Rows], passed_over: dict[str, str], classes: ClassFolders
) -> list[str]:
    understood = {file for file, why in passed_over.items() if why in (PREDICTIONS, OTHER_TABLE)}
    for rows in every:
        table = rows.table
        is_whole = not table.sheet and len(rows.unusable) <= (1 - UNDERSTOOD) * len(table.lines)
        if rows.sources or is_whole or repeats_folders(rows, classes):
            understood.add(table.file)
    return [file for file in naming if file not in understood]


def _cannot_read(unread: list[str], passed_over: dict[str, str]) -> InputError:
    reason = passed_over.get(unread[0], "only a part of it was understood")
    return InputError(
        f"{some(unread)} names most of the images, so it may hold their labels or their split, but "
        f"it cannot be read as a table ({reason}). Save what it says as labels.csv, with the "
        "columns path and label, and split if you have one. If it holds neither, leave it out "
        f"with {excluding(unread)}."
    )


def _refuse_rivals(every: list[Rows], labelling: list[Rows], settings: DatasetSettings) -> None:
    """Several tables give labels only if each is for a part, or a folder, of its own."""
    rivals, said = [], dict[str, str]()
    for rows in sorted(labelling, key=lambda rows: -len(rows.labels)):
        # A table that only repeats another, as a second export does, is no rival.
        if not (rows.labels and rows.labels.items() <= said.items()):
            rivals.append(rows)
            said |= rows.labels
    if labelling and not any(is_named_for_labels(rows.table.file) for rows in labelling):
        # A labels.csv with headings that we do not know must not lose to a stray table.
        named = [rows for rows in every if is_named_for_labels(rows.table.file)]
        rivals += [rows for rows in named if rows.unused_columns]
    scopes: dict[tuple[str, Part | None], Table] = {}
    for rows in sorted(rivals, key=lambda rows: _is_unlikely(rows.table)):
        folder = folder_of(rows.table.file)
        inside = all(image.startswith(f"{folder}/") for image in rows.indexes)
        scopes.setdefault((folder if inside else "", rows.table.part(settings)), rows.table)
    if len(rivals) > 1 and (("", None) in scopes or len(scopes) < len(rivals)):
        tables = sorted((rows.table for rows in rivals), key=_is_unlikely)
        by_part = {table.file for (_, part), table in scopes.items() if part}
        advice = (
            f"Choose with {option('labels', tables[0].file)}, which also takes a glob, or leave "
            f"tables out with {option('exclude', 'GLOB')}."
        )
        if len(by_part) > 1:
            # Choosing one part's table would lose the other parts.
            whole = scopes.get(("", None))
            advice = f"Keep one for each part with {excluding({t.file for t in tables} - by_part)}."
            advice += f" Or take the labels from {option('labels', whole.file)}." if whole else ""
        raise InputError(
            f"The labels could come from any of {some([table.name for table in tables])}. {advice}"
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
        otherwise = f" If the table is not meant, leave it out with {excluding([rows.table.file])}."
        otherwise = "" if "split" in rows.sources else otherwise
        if rows.table.fault:
            raise InputError(rows.table.fault + otherwise)
        # In CSV, Label Studio writes an image's boxes into one cell, as JSON.
        objects = {label for label in rows.labels.values() if label.startswith("[{")}
        if has_shapes(objects) or (rows.faults and has_shapes(rows.table.columns)):
            raise InputError(f"{rows.table.name} {DETECTION}{some_lines(rows.faults)}")
        if rows.faults:
            raise InputError(
                "Correct these rows of the label table, or leave out the images that are not "
                f"meant with {option('exclude', 'GLOB')}.{otherwise}{some_lines(rows.faults)}"
            )
        if rows.unusable and not (settings.skip_unreadable and rows.indexes):
            raise InputError(
                "Correct or remove these rows of the label table, or skip them with "
                f"{option('skip_unreadable')}.{otherwise}{some_lines(rows.unusable)}"
            )
        if rows.unusable:
            count = len(rows.unusable)
            tables.notes.append(f"Skipped {count} row(s), such as {rows.unusable[0]}.")


def _merge[Value](merged: dict[str, Value], new: dict[str, Value], rows: Rows, what: str) -> None:
    for image, value in new.items():
        if merged.setdefault(image, value) != value:
            raise InputError(
                f"{rows.where(rows.indexes[image])} gives {image} the {what} {value!r}, but "
                f"another table gives {merged[image]!r}. Correct one, choose tables with "
                f"{option('labels', 'GLOB')}, or give {excluding([rows.table.file])}."
            )


def _refuse_to_replace_folders(
    rows: Rows, classes: ClassFolders, complete: bool, settings: DatasetSettings
) -> None:
    """A table that nobody asked for must not overrule, or thin out, class folders."""
    pairs = {(classes.labels.get(folder_of(image)), label) for image, label in rows.labels.items()}
    names = set(classes.labels.values())
    if len(names) < 2 or all(folder is None for folder, _ in pairs):
        return
    is_named = is_named_for_labels(rows.table.file)
    if any(label in names for _, label in pairs):
        agrees = all(folder == label for folder, label in pairs)
    else:
        agrees = one_to_one(pairs)
        if is_named:
            return
    if not agrees or not (is_named or complete):
        by_table, by_folders = option("labels", rows.table.file), excluding([rows.table.file])
        if "split" in rows.sources:
            # These keep every table in use, and with them the split.
            column = rows.table.label_column(settings)
            by_table = option("label_column", column) if column else option("labels", "GLOB")
            by_folders = option("label_pattern", classes.pattern())
        raise InputError(
            f"The labels could come from {rows.table.name} or from the folders "
            f"{some(sorted(names))}, and the two differ. Use the table with {by_table}, or the "
            f"folders with {by_folders}."
        )
