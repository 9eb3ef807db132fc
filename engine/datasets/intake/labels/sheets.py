"""Label sheets: which column is which, and what each row says."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict

from db.errors import UserError
from engine.basics.wording import listed, tidy
from engine.datasets.decoding.details import NO_ID, Details
from engine.datasets.intake.labels.tables import Table, read_tables

Word: TypeAlias = Literal["file", "accession", "patient", "label", "source", "view"]

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls")
KEYS: tuple[Word, ...] = ("file", "accession", "patient")  # what a row may find its films by
# Headers are compared in lower case, with letters and digits only.
HEADERS: dict[Word, set[str]] = {
    "file": {
        *("filename", "filepath", "path", "image", "imagename", "imagefile", "imagepath"),
        *("imageid", "imageindex", "photo", "film"),
    },
    "accession": {"accessionnumber", "accessionno", "accessionnr", "accessionid", "accno"},
    "patient": {
        *("patientid", "patientnumber", "patientno", "patid", "subject", "subjectid", "mrn"),
        *("medicalrecordnumber", "hospitalnumber"),
    },
    "label": {
        *("labels", "class", "classname", "category", "finding", "findings", "findinglabels"),
        "diagnosis",
    },
    "source": {"site", "hospital", "institution", "institutionname"},
    "view": {"viewposition", "projection"},
}
DASHES = {"-", "\N{EN DASH}", "\N{EM DASH}"}
BLANKS = {"", *DASHES, "?", "na", "n/a", "#n/a", "nan", "null"}
FORMULA_FAULT = re.compile(r"#(REF!|VALUE!|NAME\?|DIV/0!|NUM!|NULL!)")
ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)
WHOLE = re.compile(r"^(\d+)\.0$")  # as a program writes a column of numbers with a gap in it


class SheetChoices(BaseModel):
    """The user's word on how sheets are read."""

    model_config = ConfigDict(frozen=True)

    columns: dict[Word, str | None] = {}  # a header for each, or None for no such column
    keep: tuple[str, ...] = ()  # headers of further columns
    classes: dict[str, str | None] = {}  # for a label, or "*" for any other. None leaves it out


@dataclass(frozen=True, kw_only=True, eq=False)
class Row(Details):
    sheet: str = field(repr=False)  # the name of its file
    worksheet: str | None = field(default=None, repr=False)
    line: int
    keys: tuple[Word, ...] = ("file",)  # the columns by which it finds its films, in turn
    file: str | None = field(default=None, repr=False)
    label: str | None = None
    left_out: bool = False

    @property
    def place(self) -> str:
        """Say where the row is, without its ids."""
        return ", ".join(filter(None, (self.sheet, self.worksheet, f"line {self.line}")))


@dataclass(frozen=True)
class Sheet:
    """One table of a file. With a `fault` it has no rows, and other choices may mend it."""

    name: str
    headers: list[str]
    columns: dict[Word, str]
    rows: list[Row]
    fault: str | None = None


def read_sheets(name: str, data: bytes, choices: SheetChoices) -> list[Sheet]:
    """Read a file's sheets. Those of notes are skipped, if another has a known column."""
    chosen = {_key(header) for header in choices.columns.values() if header}

    def recognise(cells: Sequence[str]) -> int:
        return sum(bool(_meaning(cell)) or _key(cell) in chosen for cell in cells)

    tables = read_tables(data, recognise)
    known = [table for table in tables if recognise(table.header) > 1]
    return [_sheet(name, table, choices) for table in known or tables[:1]]


def same_header(first: str, second: str) -> bool:
    return _key(first) == _key(second)


def _key(header: str) -> str:
    return re.sub(r"[\W_]", "", tidy(header)).casefold() or tidy(header)


def _meaning(header: str) -> Word | None:
    key = _key(header)
    return next((word for word, others in HEADERS.items() if key == word or key in others), None)


def _sheet(name: str, table: Table, choices: SheetChoices) -> Sheet:
    fitting = {word: _fitting(word, table.header, choices) for word in HEADERS}
    places = {word: some[0] for word, some in fitting.items() if len(some) == 1}
    headers = [header for header in table.header if header]
    columns = {word: table.header[place] for word, place in places.items()}
    try:
        _check_columns(table.header, fitting, choices)
        return Sheet(name, headers, columns, list(_rows(name, table, places, choices)))
    except UserError as error:
        return Sheet(name, headers, columns, [], str(error))


def _fitting(word: Word, header: list[str], choices: SheetChoices) -> list[int]:
    """Find the user's column, or else the one with our own word, or else its synonyms."""
    chosen = choices.columns.get(word, word)
    if chosen is None:
        return []
    others = [name for other, name in choices.columns.items() if name and other != word]
    free = [p for p, name in enumerate(header) if not any(same_header(name, o) for o in others)]
    among = range(len(header)) if word in choices.columns else free
    return [place for place in among if same_header(header[place], chosen)] or [
        place for place in free if _meaning(header[place]) == word
    ]


def _check_columns(
    header: list[str], fitting: dict[Word, list[int]], choices: SheetChoices
) -> None:
    for word, places in fitting.items():
        if len(places) > 1:
            names = listed([f'"{header[place]}"' for place in places])
            raise UserError(f"The columns {names} could each be the {word}: choose one.")
    # No other header is quoted: in a sheet without a header row, they are a patient's details.
    if not any(fitting[word] for word in KEYS):
        raise UserError(
            'It has no header row with a "file", "accession" or "patient" column: add one, or '
            "choose which column that is."
        )
    kept = [p for p, name in enumerate(header) if any(same_header(name, k) for k in choices.keep)]
    for place in (*kept, *fitting["label"], *fitting["source"], *fitting["view"]):
        if _meaning(header[place]) in KEYS or any(place in fitting[word] for word in KEYS):
            raise UserError(f'The column "{header[place]}" identifies patients, so it is not kept.')
    if sum(map(bool, fitting.values())) + len(kept) < 2:
        raise UserError('It has no "label" column: add one, or choose which column that is.')


def _rows(name: str, table: Table, places: dict[Word, int], choices: SheetChoices) -> Iterator[Row]:
    # A row that names a film must not label the patient's other films when that one is missing.
    keys = tuple(word for word in KEYS[:2] if word in places) or KEYS[2:]
    kept = {
        header: place
        for place, header in enumerate(table.header)
        if any(same_header(header, chosen) for chosen in choices.keep)
    }
    # Beside "+", a dash is a finding and no blank.
    is_signed = "label" in places and any(
        cells[places["label"] :][:1] == ["+"] for _, cells in table.records
    )
    for line, cells in table.records:
        if [tidy(cell) for cell in cells] == table.header:
            continue  # two sheets were pasted together
        cells = cells + [""] * (len(table.header) - len(cells))
        values = {word: _value(word, cells[place], line) for word, place in places.items()}
        if is_signed and cells[places["label"]].strip() in DASHES:
            values["label"] = "-"
        if any(values.values()):
            further = {header: tidy(cells[place]) for header, place in kept.items()}
            yield Row(
                sheet=name,
                worksheet=table.worksheet,
                line=line,
                keys=keys,
                columns={h: text for h, text in further.items() if text.casefold() not in BLANKS},
                file=values.get("file"),
                accession=values.get("accession"),
                patient=values.get("patient"),
                label=values.get("label"),
                source=values.get("source"),
                view=values.get("view"),
            )


def _value(word: Word, cell: str, line: int) -> str | None:
    text = tidy(cell)
    if text.casefold() in BLANKS:
        return None
    if FORMULA_FAULT.fullmatch(text):
        raise UserError(f"The {word} on line {line} is a formula that failed ({text}): mend it.")
    if word in KEYS and ROUNDED.fullmatch(text):
        raise UserError(
            f"The {word} on line {line} is a long number that the spreadsheet has rounded: format "
            "the column as text, and enter its numbers again."
        )
    if word == "file":
        return WHOLE.sub(r"\1", cell.strip())
    text = WHOLE.sub(r"\1", text)
    return None if word in KEYS and text != "0" and NO_ID.fullmatch(text) else text
