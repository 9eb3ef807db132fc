"""Label sheets: CSV files with one row for each image."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from charset_normalizer import from_bytes

from db.errors import UserError
from engine.wording import listed, tidy

SUFFIXES = (".csv", ".tsv")
SEPARATORS = ",;\t|"
# What spreadsheets save in. A wider choice makes the guess unreliable on short sheets.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
HEADER_WITHIN_LINES = 20
END = "end"

# Headers are compared in lower case, with letters and digits only.
HEADERS = {
    "file": {
        "filename",
        "filepath",
        "path",
        "image",
        "imagename",
        "imagefile",
        "imagepath",
        "photo",
    },
    "label": {"labels", "class", "classname", "category", "finding", "diagnosis"},
    "patient": {"patientid", "patientnumber", "patientno", "subject", "subjectid", "mrn"},
    "source": {"site", "hospital", "institution"},
    "view": {"viewposition", "projection"},
}
BLANKS = {"", "-", "\N{EN DASH}", "\N{EM DASH}", "?", "na", "n/a", "#n/a", "nan", "null"}
# These can be real labels, but no patient is called so.
NO_PATIENT = {"none", "unknown"}


@dataclass(frozen=True)
class Row:
    line: int = field(compare=False)
    file: str | None = field(default=None, compare=False)
    label: str | None = None
    patient: str | None = field(default=None, repr=False)
    source: str | None = None
    view: str | None = None


@dataclass(frozen=True)
class Sheet:
    rows: list[Row]
    columns: dict[str, str]  # from our word to the sheet's header


def read_sheet(data: bytes) -> Sheet:
    text = from_bytes(data, cp_isolation=ENCODINGS, threshold=1).best()
    if text is None:
        raise UserError("It is not a text file: save the sheet as CSV (UTF-8).")
    lines = io.StringIO(str(text), newline="").readlines()
    start = _header_line(lines)
    try:
        separator = csv.Sniffer().sniff(lines[start].replace('"', ""), SEPARATORS).delimiter
        # A quote left open swallows every row below it, and this mark with them.
        reader = csv.reader([*lines[start:], END], delimiter=separator, skipinitialspace=True)
        header = [tidy(cell) for cell in next(reader)]
        records = [(start + reader.line_num, cells) for cells in reader]
    except csv.Error as error:
        raise UserError(f"It cannot be read as a table: {error}.") from error
    if not records or records.pop()[1] != [END]:
        line = records[-1][0] + 1 if records else start + 2
        raise UserError(f"A double quote on line {line} is never closed.")
    places = _places(header)
    rows = list(_rows(records, header, places))
    return Sheet(rows, {word: header[place] for word, place in places.items()})


def _meaning(header: str) -> str | None:
    key = re.sub(r"[\W_]", "", header).casefold()
    return next((word for word, others in HEADERS.items() if key in (word, *others)), None)


def _header_line(lines: list[str]) -> int:
    """The first line that names a file column and another of ours. A title may stand above it."""
    for number, line in enumerate(lines[:HEADER_WITHIN_LINES]):
        words = {_meaning(cell) for cell in re.split(f"[{SEPARATORS}]", line)} - {None}
        if "file" in words and len(words) > 1:
            return number
    raise UserError(
        'It has no header row with a "file" column and at least one of "label", "patient", '
        '"source" and "view".'
    )


def _places(header: list[str]) -> dict[str, int]:
    places = {}
    for word in HEADERS:
        fitting = [place for place, name in enumerate(header) if _meaning(name) == word]
        exact = [place for place in fitting if header[place].casefold() == word]
        if len(choices := exact or fitting) > 1:
            names = listed([f'"{header[place]}"' for place in choices])
            raise UserError(
                f'The columns {names} could each be the {word}: name just one of them "{word}".'
            )
        if choices:
            places[word] = choices[0]
    return places


def _rows(
    records: list[tuple[int, list[str]]], header: list[str], places: dict[str, int]
) -> Iterator[Row]:
    for line, cells in records:
        if any(cell.strip() for cell in cells[len(header) :]):
            raise UserError(
                f"Line {line} has more cells than the header: put text that holds the separator "
                "in double quotes."
            )
        if [tidy(cell) for cell in cells] == header:
            continue  # two sheets were pasted together
        values = {
            word: cells[place].strip() for word, place in places.items() if place < len(cells)
        }
        values = {
            word: value if word == "file" else tidy(value)
            for word, value in values.items()
            if tidy(value).casefold() not in BLANKS
        }
        if values.get("patient", "").casefold() in NO_PATIENT:
            del values["patient"]
        if values:
            yield Row(line, **values)
