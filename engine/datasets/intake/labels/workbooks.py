"""Reads the visible worksheets of .xlsx, .xls and .ods files as text, the way they are shown."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, time
from typing import Any
from xml.etree import ElementTree

from db.errors import UserError
from engine.datasets.decoding.limits import check_cells, check_file_size

ZIP, COMPOUND_FILE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# The namespaces of OpenDocument 1.3, part 3.
OFFICE, STYLE, TABLE, TEXT = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("office", "style", "table", "text")
)


@dataclass
class Worksheet:
    name: str
    lines: list[list[str]] = field(default_factory=list)

    def merge_down(self, rows: range, column: int) -> None:
        """Repeat a merged cell in each of its rows."""
        merged = self.lines[rows.start : rows.stop]
        for line in merged[1:] if merged and column < len(merged[0]) else ():
            line += [""] * (column + 1 - len(line))
            line[column] = merged[0][column]


def is_workbook(data: bytes) -> bool:
    return data.startswith((ZIP, COMPOUND_FILE))


def read_workbook(data: bytes) -> list[Worksheet]:
    try:
        if data.startswith(COMPOUND_FILE):
            return list(_xls(data))
        parts = zipfile.ZipFile(io.BytesIO(data))
        check_file_size(sum(part.file_size for part in parts.infolist()))
        is_ods = "content.xml" in parts.namelist()
        return list(_ods(parts.read("content.xml")) if is_ods else _xlsx(data))
    except (UserError, MemoryError):
        raise
    except Exception as error:  # of the zip, the XML or the library
        raise UserError(
            "It is damaged, has a password, or is no workbook: save it again as .xlsx or CSV."
        ) from error


def _as_shown(value: object, number_format: str = "") -> str:
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float) and abs(value) < 10**15 and value == int(value):
        digits = len(number_format) if re.fullmatch("0+", number_format) else 0
        return str(int(value)).zfill(digits)
    # A spreadsheet keeps 15 digits. A longer number is shown as the rounded one that it is.
    return f"{value:.15g}" if isinstance(value, int | float) else str(value)


def _xlsx(data: bytes) -> Iterator[Worksheet]:
    from openpyxl import load_workbook  # slow to import, and most sheets are CSV

    for sheet in load_workbook(io.BytesIO(data), data_only=True).worksheets:
        if sheet.sheet_state == "visible":
            check_cells(sheet.max_row * sheet.max_column)
            lines = [
                [_as_shown(c.value, c.number_format) for c in row] for row in sheet.iter_rows()
            ]
            worksheet = Worksheet(sheet.title, lines)
            for area in sheet.merged_cells.ranges:
                worksheet.merge_down(range(area.min_row - 1, area.max_row), area.min_col - 1)
            yield worksheet


def _xls(data: bytes) -> Iterator[Worksheet]:
    import xlrd

    book = xlrd.open_workbook(
        file_contents=data, formatting_info=True, ragged_rows=True, logfile=io.StringIO()
    )

    def shown(cell: Any) -> str:
        match cell.ctype:
            case xlrd.XL_CELL_DATE:
                return _as_shown(xlrd.xldate_as_datetime(cell.value, book.datemode))
            case xlrd.XL_CELL_BOOLEAN:
                return _as_shown(bool(cell.value))
            case xlrd.XL_CELL_ERROR:
                return str(xlrd.error_text_from_code[cell.value])
        number_format = book.format_map.get(book.xf_list[cell.xf_index].format_key)
        return _as_shown(cell.value, number_format.format_str or "" if number_format else "")

    for sheet in book.sheets():
        if not sheet.visibility:
            check_cells(sheet.nrows * sheet.ncols)
            worksheet = Worksheet(sheet.name, [list(map(shown, row)) for row in sheet.get_rows()])
            for top, bottom, left, _ in sheet.merged_cells:
                worksheet.merge_down(range(top, bottom), left)
            yield worksheet


def _ods(content: bytes) -> Iterator[Worksheet]:
    """Read the XML itself, since the libraries for .ods drop merged cells and leading zeros."""
    document = ElementTree.fromstring(content)
    hidden = {
        style.get(f"{STYLE}name")
        for style in document.iterfind(f".//{STYLE}table-properties[@{TABLE}display='false']/..")
    }
    for table in document.iterfind(f".//{OFFICE}spreadsheet/{TABLE}table"):
        if table.get(f"{TABLE}style-name") not in hidden:
            yield _ods_worksheet(table)


def _ods_worksheet(table: ElementTree.Element) -> Worksheet:
    worksheet, merges = Worksheet(table.get(f"{TABLE}name", "")), []
    height = widest = 0
    for row in table.iter(f"{TABLE}table-row"):
        line: list[str] = []
        width, top = 0, height
        height += _count(row, "rows-repeated")
        for cell in row:
            left, width = width, width + _count(cell, "columns-repeated")
            # Empty cells and rows are repeated to the sheet's very edge, and take no room here.
            if text := _ods_text(cell):
                widest = max(widest, width)
                check_cells(height * widest)
                line += [""] * (left - len(line)) + [text] * (width - left)
                if (rows := _count(cell, "rows-spanned")) > 1:
                    merges.append((range(top, top + rows), left))
        if line:
            worksheet.lines += [[] for _ in range(len(worksheet.lines), top)]
            worksheet.lines += [line.copy() for _ in range(top, height)]
    for merge in merges:
        worksheet.merge_down(*merge)
    return worksheet


def _count(element: ElementTree.Element, what: str) -> int:
    return max(1, int(element.get(f"{TABLE}number-{what}", 1)))


def _ods_text(cell: ElementTree.Element) -> str:
    for space in cell.iter(f"{TEXT}s"):
        space.text = " "
    shown = "\n".join("".join(paragraph.itertext()) for paragraph in cell.iterfind(f"{TEXT}p"))
    match cell.get(f"{OFFICE}value-type"):
        case "float" | "percentage" | "currency":
            zeros = "0" * len(shown) if shown.isdecimal() else ""
            return _as_shown(float(cell.attrib[f"{OFFICE}value"]), zeros)
        case "date":
            return _as_shown(datetime.fromisoformat(cell.attrib[f"{OFFICE}date-value"]))
        case "boolean":
            return cell.attrib[f"{OFFICE}boolean-value"].upper()
    return shown
