"""Finds a table's header, and what each of its columns holds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from classicvision.datasets.base import DatasetSettings, Part
from classicvision.datasets.folder.matching import Matcher
from classicvision.datasets.folder.split_names import (
    NOT_SET_ASIDE,
    other_words,
    part_named,
    part_of_value,
    plain_part,
    words,
)
from classicvision.datasets.folder.table_files import DELIMITED, WORKBOOKS, Cells
from classicvision.datasets.folder.wording import option, some
from classicvision.images.listing import SUFFIXES, suffix_of

# Where a table has several names for one role, the earliest here wins.
PATH_NAMES = "path filepath imagepath filename file imagename image imageid img id".split()
LABEL_NAMES = "label labels class classname category choice".split()
SPLIT_NAMES = "split set subset partition".split()
GROUP_NAMES = "group groupid patient patientid subjectid participantid lesionid".split()
FLAGS = {
    **dict.fromkeys(("1", "1.0", "true", "yes"), True),
    **dict.fromkeys(("0", "0.0", "false", "no", ""), False),
}
# Words in the headings of columns that place an object within an image.
SHAPE_WORDS = {
    *"bbox bndbox box boxes xmin xtl polygon polyline points segmentation rle".split(),
    *"rectanglelabels polygonlabels brushlabels keypointlabels ellipselabels".split(),
    *"coordinates regions".split(),
}
# Below its headings, Orange writes a row of types and a row of roles.
COLUMN_TYPE = re.compile(r"(s|string|text|m|meta)( .*)?")
HEADER_WITHIN_ROWS = 20
ROWS_INSPECTED = 200
MOST_PARTS = 8


@dataclass
class Table:
    """A table whose rows name images.

    Attributes
    ----------
    file : str
        Its path from the images' folder.
    sheet : str
        Its name within a workbook of several sheets.
    columns : dict
        The cells by heading. A column with no heading goes by its number, from 1.
    lines : list
        Each row's line in the file.
    path : str
        The heading of the column that names the images.
    fault : str
        A refusal, if the table turns out to be needed.
    """

    file: str
    sheet: str
    columns: dict[str, Sequence[str]]
    lines: list[int]
    path: str = ""
    fault: str = ""

    @property
    def name(self) -> str:
        return f"{self.file} [{self.sheet}]" if self.sheet else self.file

    def where(self, index: int) -> str:
        if suffix_of(self.file) in (*DELIMITED, *WORKBOOKS):
            return f"{self.name}, line {self.lines[index]}"
        return f"{self.name}, record {index + 1}"

    def heading(self, *names: str | None) -> str | None:
        """The first of these that is a column, whatever its case, spaces and punctuation."""
        plain = {_plain(heading): heading for heading in reversed(self.columns)}
        found = (n if n in self.columns else plain.get(_plain(n)) for n in names if n)
        return next(filter(None, found), None)

    def part(self, settings: DatasetSettings) -> Part | None:
        """The part that the sheet, the file or the file's folder is named after."""
        file = PurePosixPath(self.file)
        if settings.test_name in (self.sheet, file.stem, file.name):
            return "test"
        part = part_named(self.sheet) or part_named(file.stem)
        is_outside = file.is_relative_to("..") or Path(file).is_absolute()
        return part or (None if is_outside else plain_part(file.parent.name))

    def label_column(self, settings: DatasetSettings) -> str | None:
        return self.heading(*([settings.label_column] if settings.label_column else LABEL_NAMES))

    def split_column(self, settings: DatasetSettings) -> str | None:
        """The column that is named as a split, holds the names of parts, or flags one part."""
        if settings.split:
            return self.heading(settings.split)
        taken = (self.path, self.label_column(settings))
        headings = [heading for heading in self.columns if heading not in taken]
        flags = self.flag_columns()
        # Among one-hot columns, `train` is a vehicle.
        if not taken[1] and "train" in flags and not all(map(plain_part, flags)):
            flags.remove("train")
        by_name = [heading for heading in headings if _plain(heading) in SPLIT_NAMES]
        by_name = [
            h for h in by_name if any(c.lower() not in NOT_SET_ASIDE for c in self.columns[h])
        ]
        by_values = [heading for heading in headings if _holds_parts(self.columns[heading])]
        by_flag = [heading for heading in headings if heading in flags and plain_part(heading)]
        by_flag.sort(key=lambda heading: plain_part(heading) != "test")
        return next(iter(by_name + by_values + by_flag), None)

    def group_column(self, settings: DatasetSettings) -> str | None:
        if settings.group:
            return self.heading(settings.group)
        taken = (self.path, self.label_column(settings), self.split_column(settings))
        return next((h for h in map(self.heading, GROUP_NAMES) if h and h not in taken), None)

    def flag_columns(self) -> list[str]:
        """The columns that hold only ones and zeros, or true and false."""
        columns = self.columns.items()
        return [h for h, cells in columns if any(cells) and all(c.lower() in FLAGS for c in cells)]

    def spare_columns(self, settings: DatasetSettings) -> list[str]:
        roles = (self.label_column, self.split_column, self.group_column)
        taken = [self.path, *(role(settings) for role in roles)]
        return [h for h, cells in self.columns.items() if h not in taken and any(cells)]


def has_shapes(headings: Iterable[str]) -> bool:
    """Whether these are the headings of boxes or outlines."""
    return any(SHAPE_WORDS.intersection([*words(h), _plain(h)]) for h in headings)


def parse_table(
    file: str, sheet: str, cells: Cells, matcher: Matcher, settings: DatasetSettings
) -> Table | None:
    """The table, unless the cells are about something other than these images."""
    rows = {line: row for line, row in enumerate(cells, 1) if any(row)}
    start = _header_line(rows, matcher)
    header = rows.get(start, [])
    rows = {line: row for line, row in rows.items() if line > start and row != header}
    if not rows:
        return None
    width = _width(header) or max(map(_width, rows.values()))
    table = Table(file, sheet, {}, list(rows))
    for index, column in zip(range(width), zip(*rows.values(), strict=True), strict=False):
        heading = header[index] if header else ""
        is_new = heading and heading not in table.columns
        table.columns[heading if is_new else str(index + 1)] = column
    if wide := [line for line, row in rows.items() if any(row[width:])]:
        table.fault = (
            f"{table.name}, line {wide[0]} has too many cells. Quote text that holds the "
            "separator, and give every column a heading."
        )
    table.path = _path_column(table, matcher, settings)
    if not table.path:
        return None
    top = table.columns[table.path][:2]
    if len(top) == 2 and all(COLUMN_TYPE.fullmatch(c) and not matcher.find(c) for c in top):
        table.columns = {heading: cells[2:] for heading, cells in table.columns.items()}
        table.lines = table.lines[2:]
    return table


def _header_line(rows: dict[int, list[str]], matcher: Matcher) -> int:
    """The line of the headings, below any titles; 0 if there is none."""
    head = list(rows.items())[:HEADER_WITHIN_ROWS]
    for line, row in head:
        names = set(map(_plain, row))
        if names & {*PATH_NAMES} and names & {*LABEL_NAMES, *SPLIT_NAMES, *GROUP_NAMES}:
            return line
    above: dict[int, int] = {}
    for line, row in head:
        # Headings can be numbers, as the names of images can.
        is_header = not {*PATH_NAMES}.isdisjoint(map(_plain, row))
        if not is_header and any(suffix_of(c) in SUFFIXES or matcher.find(c) for c in row):
            break
        above[line] = sum(map(bool, row))
    return max(above, key=lambda line: (above[line], line if above[line] == 1 else 0), default=0)


def _path_column(table: Table, matcher: Matcher, settings: DatasetSettings) -> str:
    if given := table.heading(settings.path_column):
        return given
    step = max(1, len(table.lines) // ROWS_INSPECTED)
    # Row numbers can match images by chance. They rank last, and only in a table made for labels.
    stem = PurePosixPath(table.file).stem
    is_expected = settings.labels or table.label_column(settings) or not other_words(stem)
    ranks, named, unmatched = {}, {}, []
    for heading, column in table.columns.items():
        cells = column[::step]
        named[heading] = [set(matcher.find(cell)) for cell in cells]
        found = {cell for cell, images in zip(cells, named[heading], strict=True) if images}
        known = _plain(heading) in PATH_NAMES
        has_suffix = any(suffix_of(cell) in SUFFIXES for cell in found)
        is_text = not all(map(str.isdigit, found))
        is_likely = (is_text or is_expected) and 2 * len(found) > len(cells)
        if found and (known or has_suffix or is_likely):
            priority = -PATH_NAMES.index(_plain(heading)) if known else 0
            ranks[heading] = (has_suffix, is_text, known, priority)
        elif 2 * sum(suffix_of(cell) in SUFFIXES for cell in cells) > len(cells):
            unmatched.append(heading)
    if not ranks:
        return (table.heading(*PATH_NAMES) if table.label_column(settings) else None) or ""
    best = max(ranks, key=lambda h: (ranks[h], sum(len(images) == 1 for images in named[h])))
    by_number = not ranks[best][1]
    # A known heading settles which of two columns of text is meant, but not which of two numbers.
    peers = [
        heading
        for heading, rank in ranks.items()
        if rank[:3] == ranks[best][:3] or (by_number and not heading.isdigit())
    ]
    if rivals := [heading for heading in peers if _name_other_images(named[best], named[heading])]:
        table.fault = (
            f"In {table.name}, the columns {some([best, *rivals])} name different images. "
            f"Choose one, as with {option('path_column', best)}."
        )
    elif by_number and (paths := _paths_of_other_files(table, best, unmatched)):
        table.fault = (
            f"In {table.name}, the column {paths!r} has paths such as {table.columns[paths][0]!r} "
            f"that match no image, and the numbers in {best!r} may match by chance. Correct the "
            f"paths. Only if the files are named after {best!r}, give "
            f"{option('path_column', best)}."
        )
    return best


def _name_other_images(first: list[set[str]], second: list[set[str]]) -> bool:
    return any(a and b and a.isdisjoint(b) for a, b in zip(first, second, strict=True))


def _paths_of_other_files(table: Table, numbers: str, headings: list[str]) -> str | None:
    """The first of these columns whose files are not named after the row's number."""
    for heading in headings:
        pairs = zip(table.columns[numbers], table.columns[heading], strict=True)
        if any(path and PurePosixPath(path).stem != number for number, path in pairs):
            return heading
    return None


def _holds_parts(cells: Iterable[str]) -> bool:
    values = set(cells)
    if len(values - {""}) > MOST_PARTS:
        return False
    # A column may mark the test images, and leave the others' cells empty.
    marks_some = len(values) == 2 and "" in values and plain_part(max(values)) == "test"
    return marks_some or len(set(map(part_of_value, values)) - {None}) > 1


def _width(row: list[str]) -> int:
    return max((index + 1 for index, cell in enumerate(row) if cell), default=0)


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading).lower()
