"""Label sheets: which column is which, and what each row says."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from db.errors import UserError
from engine.basics.encodings import guess_note
from engine.basics.spreadsheets import plain_number
from engine.basics.wording import listed, tidy
from engine.datasets.decoding.details import NO_ID, Details
from engine.datasets.decoding.views import is_known_view
from engine.datasets.intake.labels.finding_columns import OWN_PREFIX, finding_columns
from engine.datasets.intake.labels.headers import HEADERS, Word, likeliest, meaning_of, same_header
from engine.datasets.intake.labels.tables import Table, read_tables
from engine.datasets.intake.said_findings import Findings, means_no_finding

SUFFIXES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
KEYS: tuple[Word, ...] = ("file", "accession", "patient")  # what a row may find its films by
DASHES = {"-", "\N{EN DASH}", "\N{EM DASH}"}
BLANKS = {"", *DASHES, "?", "na", "n/a", "#n/a", "#nv", "#n/d", "nan", "null"}
# As Excel shows them in English, German, French and Spanish, and as LibreOffice does.
FORMULA_FAULT = re.compile(
    r"#[¡¿]?((REF|VALUE|DIV/0|NUM|NULL|BEZUG|WERT|ZAHL|VALEUR|VALOR)!|(NAME|NOM|NOMBRE)\?)|Err:\d{3}"
)
ROUNDED = re.compile(r"\d([.,]\d+)?E\+\d+", re.IGNORECASE)


class SheetChoices(BaseModel):
    """The user's word on how sheets are read."""

    model_config = ConfigDict(frozen=True)

    columns: dict[Word, str | None] = {}  # a header for each, or None for no such column
    keep: tuple[str, ...] = ()  # headers of further columns
    classes: dict[str, str | None] = {}  # for a label, or "*" for any other. None leaves it out
    encoding: str | None = None  # of CSV files and of the names in archives. Else it is guessed
    findings: bool | None = None  # several a film, or one class. By default the sheets tell
    separator: Annotated[str, Field(min_length=1)] | None = None  # between findings in a cell


@dataclass(frozen=True, kw_only=True, eq=False)
class Row(Details):
    sheet: str = field(repr=False)  # the name of its file
    worksheet: str | None = field(default=None, repr=False)
    line: int
    keys: tuple[Word, ...] = ("file",)  # the columns by which it finds its films, in turn
    file: str | None = field(default=None, repr=False)
    label: str | None = None
    findings: Findings | None = None  # in place of a label
    left_out: bool = False
    rest: Mapping[str, str] = field(default_factory=dict, repr=False)  # the other cells, by header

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
    notes: tuple[str, ...] = ()  # what was guessed, or not understood
    findings: tuple[str, ...] = ()  # the headers, if it has a column for each


def read_sheets(name: str, data: bytes, choices: SheetChoices) -> list[Sheet]:
    """Read a file's sheets. Those of notes are skipped, if another has a known column."""
    chosen = [header for header in (*choices.columns.values(), *choices.keep) if header]

    def recognise(cells: Sequence[str]) -> int:
        return sum(bool(meaning_of(c)) or any(same_header(c, h) for h in chosen) for c in cells)

    tables = read_tables(data, recognise, choices.encoding)
    known = [table for table in tables if recognise(table.header) > 1]
    return [_sheet(name, table, choices) for table in known or tables[:1]]


def _sheet(name: str, table: Table, choices: SheetChoices) -> Sheet:
    fitting = {word: _fitting(word, table.header, choices) for word in HEADERS}
    places = {word: some[0] for word, some in fitting.items() if len(some) == 1}
    if findings := _finding_headers(table, places, choices):
        places.pop("label", None)
    headers = [header for header in table.header if header]
    columns = {word: table.header[place] for word, place in places.items()}
    try:
        _check_columns(table.header, fitting, choices, has_findings=bool(findings))
        rows, fault = list(_rows(name, table, places, choices)), None
    except UserError as error:
        rows, fault = [], str(error)
    return Sheet(name, headers, columns, rows, fault, tuple(_notes(name, table, rows)), findings)


def _finding_headers(
    table: Table, places: dict[Word, int], choices: SheetChoices
) -> tuple[str, ...]:
    """Find the columns of findings. Beside a label column there are none, unless it is one too."""
    label, header = places.get("label"), table.header
    if choices.findings is False:
        return ()
    kept = {p for p, name in enumerate(header) if any(same_header(name, k) for k in choices.keep)}
    free = set(range(len(header))) - kept - {p for word, p in places.items() if word != "label"}
    found = finding_columns(table, free, expected=bool(choices.findings))
    if found and label is not None and not header[found[0]].startswith(OWN_PREFIX):
        is_one = label in found and not choices.classes
        has_no_finding = any(means_no_finding(header[place]) for place in found)
        found = found if is_one and (choices.findings or has_no_finding) else []
    return tuple(header[place] for place in found)


def _notes(name: str, table: Table, rows: list[Row]) -> Iterator[str]:
    if table.code_page:
        yield guess_note(name, table.code_page)
    views = {row.view for row in rows if row.view}
    if unknown := sorted(f'"{view}"' for view in views if not is_known_view(view)):
        yield f"{name} has views that are not known, and are taken as frontal: {listed(unknown)}."


def _fitting(word: Word, header: list[str], choices: SheetChoices) -> list[int]:
    """Find a word's column. Once the user has named one, no synonym counts in any sheet."""
    taken = [name for other, name in choices.columns.items() if name and other != word]
    free = {
        p: name for p, name in enumerate(header) if not any(same_header(name, t) for t in taken)
    }
    if word not in choices.columns:
        return likeliest(word, free)
    if (chosen := choices.columns[word]) is None:
        return []
    return [place for place, name in enumerate(header) if same_header(name, chosen)] or [
        place for place, name in free.items() if same_header(name, word)
    ]


def _check_columns(
    header: list[str], fitting: dict[Word, list[int]], choices: SheetChoices, *, has_findings: bool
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
        if meaning_of(header[place]) in KEYS or any(place in fitting[word] for word in KEYS):
            raise UserError(f'The column "{header[place]}" identifies patients, so it is not kept.')
    if sum(map(bool, fitting.values())) + len(kept) + has_findings < 2:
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
    # CheXpert's "AP/PA" is blank where its "Frontal/Lateral" says lateral.
    views = [p for p, name in enumerate(table.header) if meaning_of(name) == "view"]
    others = {name: p for p, name in enumerate(table.header) if name and p not in places.values()}
    stacked = _stacked_lists(table, places["label"]) if "label" in places else {}
    for line, cells in table.records:
        if [tidy(cell) for cell in cells] == table.header:
            continue  # two sheets were pasted together
        cells = cells + [""] * (len(table.header) - len(cells))
        values = {word: _value(word, cells[place], line) for word, place in places.items()}
        for place in views if "view" in places else ():
            values["view"] = values["view"] or _value("view", cells[place], line)
        if is_signed and cells[places["label"]].strip() in DASHES:
            values["label"] = "-"
        if stacked:
            values["label"] = stacked.get(cells[places["label"]], values["label"])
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
                rest={header: cells[place].strip() for header, place in others.items()},
            )


def _stacked_lists(table: Table, place: int) -> dict[str, str]:
    """Respell as `A|B` the cells with a label on each line. A name that only wraps is none."""
    cells = {cells[place] for _, cells in table.records if place < len(cells)}
    whole = {tidy(cell).casefold() for cell in cells}
    lines = {cell: [text for line in cell.splitlines() if (text := tidy(line))] for cell in cells}
    return {
        cell: "|".join(names)
        for cell, names in lines.items()
        if len(names) > 1 and all(name.casefold() in whole for name in names)
    }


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
        return plain_number(cell.strip())
    text = plain_number(text)
    return None if word in KEYS and text != "0" and NO_ID.fullmatch(text) else text
