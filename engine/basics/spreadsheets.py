"""CSV in which users' text stays text."""

import csv
import io
from collections.abc import Iterable


def as_text(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def sheet_of(lines: Iterable[Iterable[str]]) -> bytes:
    file = io.StringIO()
    csv.writer(file).writerows(map(as_text, line) for line in lines)
    return file.getvalue().encode("utf-8-sig")  # the mark by which Excel knows UTF-8
