"""CSV in which users' text stays text."""

import csv
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TextIO

from classicvision.core.files import atomic

# A spreadsheet runs a cell that starts like this, and shows it as text after an apostrophe.
_FORMULA = re.compile(r"'*\s*[=+\-@]")


def write_rows(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    csv.writer(file, lineterminator="\n").writerows(map(_defuse, row) for row in rows)


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        write_rows(file, [header, *rows])


def read_csv(lines: Iterable[str]) -> list[dict[str, str]]:
    """Read what `write_csv` wrote, with its apostrophes taken off again."""
    return [{name: _restore(cell) for name, cell in row.items()} for row in csv.DictReader(lines)]


def read_table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return read_csv(file)


def _defuse(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def _restore(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell
