"""Asks which column holds the labels, where no heading says so."""

from dataclasses import replace
from pathlib import PurePosixPath

from classicvision.core.errors import InputError
from classicvision.datasets.base import DatasetSettings
from classicvision.datasets.folder.class_folders import ClassFolders
from classicvision.datasets.folder.inventory import folder_of
from classicvision.datasets.folder.matching import Matcher
from classicvision.datasets.folder.spelling import NUMBER
from classicvision.datasets.folder.split_names import names_a_split, words
from classicvision.datasets.folder.table import has_shapes
from classicvision.datasets.folder.table_rows import Rows, one_to_one, read_rows
from classicvision.datasets.folder.wording import option

LABEL_WORDS = {
    *"label labels class classes classification classifications category categories".split(),
    *"tag tags choice choices answer target diagnosis flags".split(),
}
DETECTION = (
    "holds boxes or outlines, so this is object detection or segmentation data. classicvision "
    "gives one label to a whole image. Cut the objects out into a folder for each class, or write "
    "labels.csv with a path and one label for each image."
)
BOX_NUMBERS = 4


def read_by_class_names(
    rows: Rows, matcher: Matcher, classes: ClassFolders, settings: DatasetSettings
) -> Rows:
    """Images outside the class folders take their labels from a column of those folders' names."""
    is_settled = "labels" in rows.sources or settings.label_pattern or settings.label_column
    if is_settled or any(folder_of(image) in classes.labels for image in rows.indexes):
        return rows
    names = set(classes.labels.values())
    # Numbers could be among the names by chance.
    text = {name for name in names if not NUMBER.fullmatch(name)}
    found = [heading for heading in rows.unused_columns if set(_cells(rows, heading)) <= text]
    if len(found) != 1 or not rows.indexes:
        return rows
    return read_rows(rows.table, matcher, names, replace(settings, label_column=found[0]))


def repeats_folders(rows: Rows, classes: ClassFolders) -> list[str]:
    """The columns that divide the images as the class folders do."""
    folders = [classes.labels.get(folder_of(image)) for image in rows.indexes]
    if not any(folders):
        return []
    return [
        h for h in rows.unused_columns if one_to_one(zip(folders, _cells(rows, h), strict=True))
    ]


def refuse_unnamed_labels(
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
        # The ids in a file of the split can match numbered images by chance.
        is_split = names_a_split(PurePosixPath(rows.table.file).stem) and not rows.sources
        if is_split or (has_classes and _is_boxes(rows)):
            continue
        if choices := _possible_labels(rows, classes, has_classes, settings):
            raise unnamed_column(rows, choices, classes if has_classes else None)


def is_about_labels(heading: str) -> bool:
    return not LABEL_WORDS.isdisjoint(words(heading))


def _possible_labels(
    rows: Rows, classes: ClassFolders, has_classes: bool, settings: DatasetSettings
) -> list[str]:
    """The columns that could hold the labels, unless the table bears the class folders out."""
    spare = rows.unused_columns
    repeated = repeats_folders(rows, classes) if has_classes else []
    counts = {h: len(set(_cells(rows, h))) for h in spare if h not in repeated}
    likely = [h for h, count in counts.items() if 1 < count <= len(rows.indexes) / 2]
    if has_shapes(spare):
        likely += [h for h, n in counts.items() if n > 1 and is_about_labels(h) and h not in likely]
    if not repeated:
        is_idle = settings.labels and not rows.sources
        return likely or (spare if is_idle or not has_classes else [])
    if rows.dummies:
        return likely + repeated
    if any(map(is_about_labels, repeated)):
        return []
    # Within one folder, any column that never changes would seem to repeat it.
    is_weak = len(set(_cells(rows, repeated[0]))) == 1
    rivals = [
        heading
        for heading in likely
        if settings.labels
        or is_about_labels(heading)
        or (is_weak and not _is_numeric(rows, heading))
    ]
    return rivals + repeated if rivals else []


def unnamed_column(rows: Rows, choices: list[str], classes: ClassFolders | None) -> InputError:
    """The refusal that asks for a column, and suggests the likeliest."""

    def rank(heading: str) -> tuple[bool, bool, bool]:
        return heading in rows.dummies, not is_about_labels(heading), _is_numeric(rows, heading)

    choices = sorted(choices, key=rank)
    column = option("label_column", choices[0])
    message = (
        f"{rows.table.name} lists these images, but has no column named label. Say which of "
        f"{choices} holds the labels, as with {column}."
    )
    if has_shapes(rows.table.columns):
        message = f"{rows.table.name} {DETECTION}"
        if is_about_labels(choices[0]):
            message += f" If each image shows one class, {column} labels it by its objects."
    if rows.dummies:
        message += (
            " If the one-hot columns are the classes, give "
            f"{option('label_column', ','.join(rows.dummies))}."
        )
    if classes:
        message += (
            f" If the folders are the classes, give {option('label_pattern', classes.pattern())}."
        )
    return InputError(message)


def _is_boxes(rows: Rows) -> bool:
    """Whether a table without headings gives just the four numbers of a box for each image."""
    spare = rows.unused_columns
    is_bare = len(spare) == BOX_NUMBERS and all(map(str.isdigit, spare))
    return is_bare and all(_is_numeric(rows, heading) for heading in spare)


def _is_numeric(rows: Rows, heading: str) -> bool:
    return all(NUMBER.fullmatch(cell) for cell in set(_cells(rows, heading)) if cell)


def _cells(rows: Rows, heading: str) -> list[str]:
    column = rows.table.columns[heading]
    return [column[index] for index in rows.indexes.values()]
