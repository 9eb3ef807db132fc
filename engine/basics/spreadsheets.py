"""CSV in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable

GUARDED = re.compile(r"'(\s*[-+=@].*)|=\"([^\"]*)\"", re.DOTALL)
# Three zeros may be a thousand.
WHOLE = re.compile(r"([-+]?\d+)[.,](0|00|0{4,})")


def as_text(cell: str) -> str:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`, and the ="007" by which other programs keep a number as text."""
    found = GUARDED.fullmatch(cell)
    return (found[1] or found[2]) if found else cell


def plain_number(cell: str) -> str:
    """Spell -1.0 as -1. Programs write whole numbers so in a column with a gap."""
    found = WHOLE.fullmatch(cell := cell.replace("\N{MINUS SIGN}", "-"))
    return found[1] if found else cell


def sheet_of(lines: Iterable[Iterable[object]]) -> bytes:
    """Write CSV. A cell that is no text is written as it is, and None is left empty."""
    file = io.StringIO()
    csv.writer(file).writerows(
        (as_text(c) if isinstance(c, str) else c for c in line) for line in lines
    )
    return file.getvalue().encode("utf-8-sig")  # the mark by which Excel knows UTF-8
