"""Reads each row of a table as an image with a label, a part and a group."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

from classicvision.datasets.base import DatasetSettings, Part
from classicvision.datasets.folder.inventory import folder_of
from classicvision.datasets.folder.matching import Matcher
from classicvision.datasets.folder.spelling import NUMBER, missing_values
from classicvision.datasets.folder.split_names import part_named, parts_for
from classicvision.datasets.folder.table import FLAGS, Table
from classicvision.datasets.folder.table_files import SAVE_AS_UTF8
from classicvision.datasets.folder.wording import option, some

MOST_FAULTS = 20
# A column with more different numbers than this, such as ages, is unlikely to hold classes.
MOST_NUMBERED_CLASSES = 20


@dataclass
class Rows:
    """What one table says. Each mapping's keys are images.

    Attributes
    ----------
    sources : dict
        Where the "labels", the "split" and the "groups" come from, for those that it gives.
    indexes : dict
        The row of each image.
    unused_columns : list
        The headings of the columns that have no role.
    unusable : list
        Rows that name no image.
    placeholders : set
        The labels, such as `?`, that were read as no label.
    dummies : list
        Headings of one-hot columns that may be the labels, or may describe something else.
    faults : list
        The first rows that cannot be read in just one way.
    """

    table: Table
    unused_columns: list[str]
    sources: dict[str, str] = field(default_factory=dict)
    indexes: dict[str, int] = field(default_factory=dict)
    labels: dict[str, str] = field(default_factory=dict)
    parts: dict[str, Part] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)
    unusable: list[str] = field(default_factory=list)
    placeholders: set[str] = field(default_factory=set)
    dummies: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def where(self, index: int) -> str:
        return self.table.where(index)


def one_to_one(pairs: Iterable[tuple[object, object]]) -> bool:
    """Whether the two sides are different names for the same division."""
    distinct = set(pairs)
    return len(distinct) == len({a for a, _ in distinct}) == len({b for _, b in distinct})


def read_rows(
    table: Table, matcher: Matcher, classes: Collection[str], settings: DatasetSettings
) -> Rows:
    """`classes` are the names of any class folders."""
    rows = Rows(table, table.spare_columns(settings))
    labels, parts = _labels(rows, classes, settings), _parts(rows, settings)
    groups = _column(rows, "groups", table.group_column(settings))
    no_label = missing_values(labels).difference(settings.classes or ())
    no_group = missing_values(groups)
    for index, path in enumerate(table.columns[table.path]):
        if len(rows.faults) >= MOST_FAULTS:
            break
        label, part = labels[index], parts[index]
        if "\ufffd" in path + label:
            rows.faults.append(f"{rows.where(index)}: {SAVE_AS_UTF8}")
            continue
        images = matcher.find(path, folder_of(table.file), part)
        if len(images) > 1:
            rows.faults.append(f"{rows.where(index)}: {path!r} could be {some(images)}")
        elif not images:
            rows.unusable.append(f"{rows.where(index)}: no images match {path!r}")
        elif images[0] not in matcher.excluded:
            image = images[0]
            first = rows.indexes.setdefault(image, index)
            if (labels[first], parts[first], groups[first]) != (label, part, groups[index]):
                problem = f"{path!r} is also listed with another label, split or group"
                rows.faults.append(f"{rows.where(index)}: {problem}")
            if label not in no_label:
                rows.labels[image] = label
            elif label:
                rows.placeholders.add(label)
            if part:
                rows.parts[image] = part
            if groups[index] not in no_group:
                rows.groups[image] = groups[index]
    return rows


def _column(rows: Rows, role: str, heading: str | None) -> list[str]:
    if heading is None:
        return [""] * len(rows.table.lines)
    rows.sources[role] = f"the column {heading!r}"
    return list(rows.table.columns[heading])


def _labels(rows: Rows, classes: Collection[str], settings: DatasetSettings) -> list[str]:
    table = rows.table
    if settings.label_pattern:
        return _column(rows, "labels", None)
    if heading := table.label_column(settings):
        return _column(rows, "labels", heading)
    flags = [heading for heading in table.flag_columns() if heading in rows.unused_columns]
    if settings.label_column:
        chosen = [table.heading(name.strip()) or "" for name in settings.label_column.split(",")]
        if not set(chosen) <= set(flags):
            return _column(rows, "labels", None)
        return _one_hot(rows, chosen, _marked(table, chosen))
    marked = _marked(table, flags)
    if len(flags) > 1 and 4 * sum(len(names) == 1 for names in marked) >= 3 * len(marked):
        others = (table.columns[h] for h in rows.unused_columns if h not in flags)
        if set(flags) <= set(classes) or not any(_is_other_division(c, marked) for c in others):
            return _one_hot(rows, flags, marked)
        rows.dummies = flags
    return _column(rows, "labels", None)


def _marked(table: Table, flags: list[str]) -> list[tuple[str, ...]]:
    """For each row, the headings of the flags that are set."""
    return [
        tuple(heading for heading, cell in zip(flags, cells, strict=True) if FLAGS[cell.lower()])
        for cells in zip(*(table.columns[heading] for heading in flags), strict=True)
    ]


def _is_other_division(cells: Sequence[str], marked: list[tuple[str, ...]]) -> bool:
    """Whether a column could hold classes, and other ones than the one-hot columns do."""
    values = set(cells) - {""}
    is_quantity = len(values) > MOST_NUMBERED_CLASSES and all(map(NUMBER.fullmatch, values))
    could_be_classes = 1 < len(values) <= len(cells) / 2 and not is_quantity
    return could_be_classes and not one_to_one(zip(cells, marked, strict=True))


def _one_hot(rows: Rows, flags: list[str], marked: list[tuple[str, ...]]) -> list[str]:
    rows.sources["labels"] = "the one-hot columns"
    rows.unused_columns = [heading for heading in rows.unused_columns if heading not in flags]
    rows.faults += [
        f"{rows.where(index)}: an image can have only one label, not {some(names)}"
        for index, names in enumerate(marked)
        if len(names) > 1
    ]
    if rows.faults:
        rows.faults.insert(
            0, f"If one column holds the labels, give {option('label_column', 'COLUMN')}."
        )
    return [names[0] if names else "" for names in marked]


def _parts(rows: Rows, settings: DatasetSettings) -> list[Part | None]:
    table = rows.table
    heading = table.split_column(settings)
    whole = None if settings.split else table.part(settings)
    if whole:
        rows.sources["split"] = "the path"
    cells = _column(rows, "split", heading)
    values = dict.fromkeys(filter(None, cells))
    flagged = part_named(heading or "")
    if flagged and not settings.test_name and heading in table.flag_columns():
        other: Part = "test" if flagged == "train" else "train"
        return [flagged if FLAGS[cell.lower()] else other for cell in cells]
    parts = parts_for(values, f"The column {heading!r} of {table.name}", settings)
    return [parts.get(cell, whole) for cell in cells]
