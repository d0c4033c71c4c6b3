"""Reads the cells of a table file as text."""

import io
from pathlib import Path
from typing import TYPE_CHECKING

from classicvision.core.errors import InputError
from classicvision.datasets.folder.documents import parse_document, record_sheets

if TYPE_CHECKING:
    from pandas import DataFrame

Cells = list[list[str]]
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
DELIMITED = (".csv", ".tsv", ".txt")
RECORDS = (".jsonl", ".ndjson", ".json", ".xml")
TABLE_SUFFIXES = (*DELIMITED, *WORKBOOKS, *RECORDS)
# A comma is the likeliest to be part of a cell, so it loses a tie.
SEPARATORS = "\t;|,"
LINES_INSPECTED = 100
SAVE_AS_UTF8 = "it is not UTF-8. Save it as CSV UTF-8"


class EmptyFile(InputError):
    """What a failed export leaves."""


def read_sheets(file: Path) -> dict[str, Cells]:
    """The rows of each sheet by its name, which is empty if the file has only one."""
    suffix = file.suffix.lower()
    try:
        if suffix in WORKBOOKS:
            return _workbook(file)
        # Bad bytes matter only in a cell that is used, and are refused there.
        text = file.read_text(encoding="utf-8-sig", errors="replace")
        if "\0" in text:
            raise InputError(SAVE_AS_UTF8)
        if not text.strip() and suffix != ".txt":
            raise EmptyFile("it is empty")
        if suffix in RECORDS or (suffix not in DELIMITED and text.lstrip()[:1] in ("{", "[", "<")):
            document = parse_document(text)
            is_one_line = suffix in (".jsonl", ".ndjson") and isinstance(document, dict)
            return record_sheets([document] if is_one_line else document, file.stem)
        return {"": _delimited(text, suffix)}
    except InputError:
        raise
    except RecursionError:
        raise InputError("it is nested too deeply") from None
    except (ValueError, OSError) as error:
        raise InputError(str(error).strip()) from None


def _workbook(file: Path) -> dict[str, Cells]:
    import pandas as pd
    from python_calamine import CalamineError

    try:
        sheets = pd.read_excel(
            file, sheet_name=None, header=None, dtype=str, na_filter=False, engine="calamine"
        )
    except CalamineError as error:
        raise InputError(f"it is not a workbook ({error}). Save it again, or as CSV") from None
    return {name if len(sheets) > 1 else "": _cells(sheet) for name, sheet in sheets.items()}


def _delimited(text: str, suffix: str) -> Cells:
    import pandas as pd

    lines = text.split("\n")
    head = list(filter(str.strip, lines[:LINES_INSPECTED]))
    if not head:
        return []
    counts = {mark: sum(mark in line for line in head) for mark in SEPARATORS}
    separator = max(counts, key=counts.__getitem__)
    if suffix not in (".csv", ".tsv") and 2 * counts[separator] <= len(head):
        separator = " "
    # With a name for every column, title rows may be narrower than the table.
    columns = range(max(line.count(separator) for line in lines) + 1)
    frame = pd.read_csv(
        io.StringIO(text),
        sep=separator,
        names=columns,
        index_col=False,
        dtype=str,
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )
    return _cells(frame)


def _cells(frame: DataFrame) -> Cells:
    return [[cell.strip() for cell in row] for row in frame.fillna("").to_numpy().tolist()]
