"""Reads a checklist's items from pasted text or from a sheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from db.errors import UserError
from engine.basics.encodings import decode
from engine.basics.spreadsheets import from_text, plain_number
from engine.basics.wording import tidy
from engine.datasets.intake.labels.workbooks import is_workbook, read_workbook
from engine.inference.recognition.checklists import MAX_ITEMS, MAX_QUANTITY, ChecklistItem

MAX_SHEET_MEGABYTES = 2
HEADER_WITHIN_LINES, LONGEST_LINE = 20, 1000
HEADERS = {
    "name": re.compile("(items?|equipment)( name)?|name|description|class"),
    "quantity": re.compile("(quantity|qty|count|amount|how many)( needed| required)?"),
    "critical": re.compile("critical|essential"),
}
YES = ("yes", "y", "true", "x", "1", "✓", "✔", "!", "*", "critical", "essential")
NO = ("", "no", "n", "false", "0", "-")

TIMES = "[x\N{MULTIPLICATION SIGN}]"
BULLET = re.compile(r"^([-*•☐□\N{EN DASH}]|\[ ?\]|\d+[.)])\s+")
MARK = re.compile(r"([,;] ?(?P<word>yes|no|critical)|[ (]+critical\)?| ?[!*])$", re.IGNORECASE)
# Neither "4 x 4 gauze" nor "needle 0,5" has a quantity.
QUANTITIES = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<count>\d+)( ?{TIMES} (?!\d)|{TIMES} )(?P<name>.+)",
        rf"(?P<name>.+)( {TIMES}|(?<!\d) {TIMES} )(?P<count>\d+)",
        r"(?P<name>.+)((?<!\d),|, | ?[;=] ?|: )(?P<count>\d+)",
        r"(?P<name>.+) \((?P<count>\d+)\)",
    )
]


def read_items(data: bytes, classes: Sequence[str]) -> list[ChecklistItem]:
    """Read a workbook, a CSV file or lines of text. An item takes the spelling of its class."""
    if len(data) > MAX_SHEET_MEGABYTES * 2**20:
        raise UserError(f"It is larger than the limit of {MAX_SHEET_MEGABYTES} MB a checklist.")
    known = {_loosely(name): name for name in classes}
    rows = _worksheet(data) if is_workbook(data) else _cells(decode(data)[0])
    if any(len(cell) > LONGEST_LINE for row in rows for cell in row):
        raise UserError("A line is too long to be an item: give one item a line.")
    rows = [[tidy(from_text(cell)) for cell in row] for row in rows]
    items: dict[str, ChecklistItem] = {}
    for item in _items(rows, known):
        key = _loosely(item.name)
        same = items.get(key, ChecklistItem(known.get(key, item.name), 0))
        quantity, critical = same.quantity + item.quantity, same.critical or item.critical
        if quantity > MAX_QUANTITY:
            raise UserError(f'The quantity of "{item.name}" is over the limit of {MAX_QUANTITY}.')
        items[key] = replace(same, quantity=quantity, critical=critical)
    if not 0 < len(items) <= MAX_ITEMS:
        raise UserError(f"It has {len(items):,} items, and a checklist takes 1 to {MAX_ITEMS}.")
    return list(items.values())


def _worksheet(data: bytes) -> list[list[str]]:
    filled = [sheet for sheet in read_workbook(data) if any(map(any, sheet.lines))]
    headed = [sheet for sheet in filled if any(map(_columns, sheet.lines[:HEADER_WITHIN_LINES]))]
    if len(sheets := headed or filled) > 1:
        raise UserError("It has several worksheets: copy the list from one, and paste it.")
    return sheets[0].lines if sheets else []


def _cells(text: str) -> list[list[str]]:
    """Split text into cells if it has a header or tabs. Otherwise a comma may be part of a name."""
    lines = text.splitlines()
    try:
        for separator in "\t;,":
            top = csv.reader(lines[:HEADER_WITHIN_LINES], delimiter=separator)
            is_headed = any(len(row) > 1 and _columns(row) for row in top)
            if is_headed or (separator == "\t" and separator in text):
                table = io.StringIO(text, newline="")
                return list(csv.reader(table, delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise UserError("It cannot be read as a list: give one item a line.") from error
    return [[line] for line in lines]


def _columns(row: Sequence[str]) -> dict[str, int]:
    """Find the place of each known column. Empty unless the row is a header."""
    places: dict[str, int] = {}
    for place, cell in enumerate(row):
        for column, header in HEADERS.items():
            if header.fullmatch(_loosely(cell)):
                places.setdefault(column, place)
    return places if "name" in places else {}


def _items(rows: list[list[str]], known: dict[str, str]) -> Iterable[ChecklistItem]:
    start = next((n for n, row in enumerate(rows[:HEADER_WITHIN_LINES]) if _columns(row)), -1)
    columns = _columns(rows[start]) if start >= 0 else {}
    for row in rows[start + 1 :] if columns else _unnumbered(rows):
        cells = {name: "".join(row[at : at + 1]) for name, at in columns.items()} or _guessed(row)
        if not (name := cells["name"]) or _columns(row):
            continue
        item = ChecklistItem(name) if "quantity" in cells else _typed(name, known)
        if quantity := plain_number(cells.get("quantity", "")):
            if not quantity.isdecimal():
                raise UserError(f'The quantity of "{name}" is "{quantity}": give a whole number.')
            item = replace(item, quantity=int(quantity))
        if (critical := cells.get("critical", "").casefold()) not in YES + NO:
            raise UserError(f'Is "{name}" critical? It says "{critical}": give yes or no.')
        if item.quantity:
            yield replace(item, critical=item.critical or critical in YES)


def _unnumbered(rows: list[list[str]]) -> list[list[str]]:
    """Drop a first column that only numbers the rows, or it would be taken for quantities."""
    rows = [row for row in rows if any(row)]
    counts_up = all(row[0] == str(number) for number, row in enumerate(rows, start=1))
    return [row[1:] for row in rows] if counts_up and len(rows) > 2 else rows


def _guessed(row: list[str]) -> dict[str, str]:
    """Tell apart the cells of a row without a header: words, a number, and a yes."""
    words = [cell for cell in row if cell and not plain_number(cell).isdecimal()]
    if not words:
        return {"name": ""}
    at = row.index(words[0])
    numbers = [cell for cell in (*row[at + 1 :], *row[:at]) if cell and cell not in words]
    critical = next((word for word in words[1:] if word.casefold() in YES), "")
    return {"name": words[0], "critical": critical} | ({"quantity": numbers[0]} if numbers else {})


def _typed(line: str, known: dict[str, str]) -> ChecklistItem:
    """Read a line such as "- 2 x syringe, critical"."""
    name, critical = BULLET.sub("", line).rstrip(",; "), False
    if _loosely(name) not in known and (mark := MARK.search(name)) and mark.start():
        name, critical = name[: mark.start()].rstrip(" ,;"), (mark["word"] or "").lower() != "no"
    for pattern in () if _loosely(name) in known else QUANTITIES:
        if found := pattern.fullmatch(name):
            return ChecklistItem(found["name"].strip(' ,"'), int(found["count"]), critical)
    return ChecklistItem(name.strip('"') or name, 1, critical)


def _loosely(name: str) -> str:
    return " ".join(re.split(r"[\s_-]+", name.casefold().strip(" .:?")))
