"""CSV files and workbooks as tables of text, each with its header found."""

import csv
import io
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from db.errors import UserError
from engine.basics.encodings import decode
from engine.basics.spreadsheets import from_text
from engine.basics.wording import tidy
from engine.datasets.intake.labels.workbooks import Worksheet, is_workbook, read_workbook

Record: TypeAlias = tuple[int, list[str]]  # a line's number and its cells
# How many of these cells are headers that the caller knows.
Recognise: TypeAlias = Callable[[Sequence[str]], int]

SEPARATORS = ",;\t|"
HEADER_WITHIN_LINES = 20
END = "end"
# Some hospital systems export a web page or XML, and call it .xls.
MARKUP = re.compile(r"\s*<(\?xml|!doctype|html|table|meta)", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    worksheet: str | None  # its name, where a workbook has several
    header: list[str]
    records: list[Record]
    code_page: str | None = None  # where that was a guess


def read_tables(data: bytes, recognise: Recognise, encoding: str | None = None) -> list[Table]:
    """Read the table of a CSV file, or of each worksheet that is not hidden or empty."""
    if is_workbook(data):
        tables = list(_of_worksheets(read_workbook(data), recognise))
    else:
        tables = _csv(data, recognise, encoding)
    if not tables:
        raise UserError("It is empty.")
    return tables


def _header_line(lines: Sequence[Sequence[str]], recognise: Recognise) -> int:
    """Find the header below any title: the line with most known headers, and then cells."""

    def rank(number: int) -> tuple[int, int]:
        filled = sum(bool(cell.strip()) for cell in lines[number])
        return recognise(lines[number]) if filled > 1 else 0, filled

    return max(range(len(lines)), key=rank)


def _csv(data: bytes, recognise: Recognise, encoding: str | None) -> list[Table]:
    text, code_page = decode(data, encoding)
    if MARKUP.match(text):
        raise UserError("It is a web page or XML: open it in a spreadsheet, and save it as .xlsx.")
    if not (lines := io.StringIO(text, newline="").readlines()):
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
        records = [(start + reader.line_num, [*map(from_text, cells)]) for cells in reader]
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
    return [Table(None, header, records, code_page)]


def _without_separators(quoted: re.Match[str]) -> str:
    return re.sub(f'["{SEPARATORS}]', "", quoted[0])


def _of_worksheets(worksheets: list[Worksheet], recognise: Recognise) -> Iterator[Table]:
    for worksheet in worksheets:
        lines = worksheet.lines
        first = next((number for number, cells in enumerate(lines) if any(cells)), None)
        if first is not None:
            start = first + _header_line(lines[first : first + HEADER_WITHIN_LINES], recognise)
            header = [tidy(cell) for cell in lines[start]]
            records = list(enumerate(lines[start + 1 :], start + 2))
            yield Table(worksheet.name if len(worksheets) > 1 else None, header, records)
