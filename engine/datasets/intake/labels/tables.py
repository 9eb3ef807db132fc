"""CSV and Excel files as tables of text, each with its header found."""

import csv
import io
import re
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any, TypeAlias

from charset_normalizer import from_bytes

from db.errors import UserError
from engine.basics.wording import tidy
from engine.datasets.decoding.limits import MAX_SHEET_CELLS, check_file_size

Record: TypeAlias = tuple[int, list[str]]  # a line's number and its cells
# How many of these cells are headers that the caller knows.
Recognise: TypeAlias = Callable[[Sequence[str]], int]

SEPARATORS = ",;\t|"
# What spreadsheets save in. A wider choice makes the guess unreliable on short sheets.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
HEADER_WITHIN_LINES = 20
END = "end"


@dataclass(frozen=True)
class Table:
    worksheet: str | None  # its name, where a workbook has several
    header: list[str]
    records: list[Record]


def read_tables(data: bytes, recognise: Recognise) -> list[Table]:
    """Read the table of a CSV file, or of each worksheet that is not hidden or empty."""
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise UserError(
            "It is an old Excel file, or has a password: save it as .xlsx without one, or as CSV."
        )
    tables = _workbook(data, recognise) if data.startswith(b"PK\x03") else _csv(data, recognise)
    if not tables:
        raise UserError("It is empty.")
    return tables


def _header_line(lines: Sequence[Sequence[str]], recognise: Recognise) -> int:
    """Find the header below any title: the line with most known headers, and then cells."""

    def rank(number: int) -> tuple[int, int]:
        filled = sum(bool(cell.strip()) for cell in lines[number])
        return recognise(lines[number]) if filled > 1 else 0, filled

    return max(range(len(lines)), key=rank)


def _csv(data: bytes, recognise: Recognise) -> list[Table]:
    text = from_bytes(data, cp_isolation=ENCODINGS, threshold=1).best()
    if text is None:
        raise UserError("It is not a text file: save the sheet as CSV (UTF-8).")
    if not (lines := io.StringIO(str(text), newline="").readlines()):
        return []
    unquoted = [
        re.sub(r'"[^"]*"', _without_separators, line) for line in lines[:HEADER_WITHIN_LINES]
    ]
    start = _header_line([re.split(f"[{SEPARATORS}]", line) for line in unquoted], recognise)
    try:
        separator = csv.Sniffer().sniff(unquoted[start], SEPARATORS).delimiter
        # A quote left open swallows every row below it, and this mark with them.
        reader = csv.reader([*lines[start:], END], delimiter=separator, skipinitialspace=True)
        header = [tidy(cell) for cell in next(reader)]
        records = [(start + reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        raise UserError("It is not a table of two or more columns.") from error
    if not records or records.pop()[1] != [END]:
        line = records[-1][0] + 1 if records else start + 2
        raise UserError(f"A double quote on line {line} is never closed.")
    for line, cells in records:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise UserError(
                f"Line {line} has more cells than the header: put text that holds the separator "
                "in double quotes."
            )
    return [Table(None, header, records)]


def _without_separators(quoted: re.Match[str]) -> str:
    return re.sub(f'["{SEPARATORS}]', "", quoted[0])


def _workbook(data: bytes, recognise: Recognise) -> list[Table]:
    from openpyxl import load_workbook  # slow to import, and most sheets are CSV

    try:
        check_file_size(sum(i.file_size for i in zipfile.ZipFile(io.BytesIO(data)).infolist()))
        book = load_workbook(io.BytesIO(data), data_only=True)
    except (UserError, MemoryError):
        raise
    except Exception as error:  # of the zip, the XML or openpyxl
        raise UserError("It is not an Excel workbook, or is damaged: save it again.") from error
    shown = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
    tables = []
    for sheet in shown:
        lines = _cells(sheet)
        if any(any(cells) for cells in lines):
            first = next(number for number, cells in enumerate(lines) if any(cells))
            start = first + _header_line(lines[first : first + HEADER_WITHIN_LINES], recognise)
            header = [tidy(cell) for cell in lines[start]]
            records = list(enumerate(lines[start + 1 :], start + 2))
            tables.append(Table(sheet.title if len(shown) > 1 else None, header, records))
    return tables


def _cells(sheet: Any) -> list[list[str]]:
    if sheet.max_row * sheet.max_column > MAX_SHEET_CELLS:
        raise UserError(f"It has more than the limit of {MAX_SHEET_CELLS:,} cells a worksheet.")
    lines = [[_as_shown(cell) for cell in row] for row in sheet.iter_rows()]
    # A cell that is merged down several rows speaks for each of them.
    for area in sheet.merged_cells.ranges:
        for line in lines[area.min_row : area.max_row]:
            line[area.min_col - 1] = lines[area.min_row - 1][area.min_col - 1]
    return lines


def _as_shown(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and abs(value) < 10**15 and value == int(value):
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0
        return str(int(value)).zfill(digits)
    # Excel keeps 15 digits. A longer number is shown, here too, as the rounded one that it is.
    return f"{value:.15g}" if isinstance(value, int | float) else str(value)
