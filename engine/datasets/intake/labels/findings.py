"""Recognises sheets of findings, and turns each of their rows into the states that it gives."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from db.errors import UserError
from engine.basics.wording import listed, tidy
from engine.datasets.curation.findings import NO_FINDING, State, either
from engine.datasets.intake.labels import finding_lists, mapping
from engine.datasets.intake.labels.finding_columns import OWN_PREFIX, is_state, state_in
from engine.datasets.intake.labels.headers import header_key
from engine.datasets.intake.labels.mapping import folded
from engine.datasets.intake.labels.sheets import Row, Sheet, SheetChoices
from engine.datasets.intake.said_findings import Findings, means_no_finding

# Further columns of a sheet with several rows for a film, by their header's key.
READER = re.compile(
    r"(rad|reader|radiologist|rater|annotator|observer|befunder|lect(eu|o)r)(id|name)?"
)
STATE = re.compile(r"state|status|value|present|presence|result|answer")
BOX = re.compile(r"bbox.*|box|[xy](min|max|[012])?")


@dataclass(frozen=True)
class _Line:
    """One row's findings as the sheet spells them."""

    row: Row
    cells: dict[str, State | None]
    reader: str | None
    is_whole: bool  # it would have named any other finding of its sheet


def read_findings(
    sheets: Sequence[Sheet], choices: SheetChoices, notes: list[str]
) -> tuple[list[Row], Counter[str]] | None:
    """Give the rows with their findings, and count the labels. None if they have classes."""
    if choices.findings is False:
        return None
    cells, named = unmapped_labels(sheets, choices), set(map(folded, choices.classes))
    separator = choices.separator or finding_lists.find_separator(cells, notes)
    if not (
        choices.findings or separator or any(s.findings or _has_row_for_each(s) for s in sheets)
    ):
        return None
    lines = [list(_lines(sheet, separator, named)) for sheet in sheets]
    spellings = mapping.usual_spellings([n for each in lines for x in each for n in x.cells])
    names = mapping.classes_of(spellings, choices.classes)
    labels = Counter(
        spellings[folded(name)]
        for each in lines
        for line in each
        for name, state in line.cells.items()
        if state is State.PRESENT
    )
    for sheet, each in zip(sheets, lines, strict=True):
        notes += _notes(sheet, each)
    return [row for each in lines for row in _with_findings(each, names)], labels


def unmapped_labels(sheets: Sequence[Sheet], choices: SheetChoices) -> Counter[str]:
    """Count the label cells that could be lists. One that the user mapped whole is a class."""
    named = set(map(folded, choices.classes))
    cells = Counter(row.label for sheet in sheets for row in sheet.rows if row.label)
    return Counter({cell: count for cell, count in cells.items() if folded(cell) not in named})


def _further(sheet: Sheet, kind: re.Pattern[str]) -> str | None:
    others = (name for name in sheet.headers if name not in sheet.columns.values())
    return next((name for name in others if kind.fullmatch(header_key(name))), None)


def _state_column(sheet: Sheet) -> str | None:
    """Find the column that says whether the finding in a row is there."""
    header = _further(sheet, STATE) if "label" in sheet.columns else None
    cells = {row.rest[header] for row in sheet.rows} if header else set()
    is_one = all(map(is_state, cells)) and any(map(state_in, cells))
    return header if is_one and any(len(each) > 1 for each in _labels_by_film(sheet)) else None


def _labels_by_film(sheet: Sheet) -> Iterable[list[str]]:
    labels = defaultdict(list)
    for row in sheet.rows:
        if row.label:
            labels[tuple(getattr(row, key) for key in row.keys)].append(folded(row.label))
    return labels.values()


def _has_row_for_each(sheet: Sheet) -> bool:
    """Whether a film's rows are meant to differ: by their reader, their box or their state."""
    if not (_further(sheet, READER) or _further(sheet, BOX) or _state_column(sheet)):
        return False
    clear = folded(NO_FINDING)
    return any(len(set(each)) > 1 or each.count(clear) > 1 for each in _labels_by_film(sheet))


def _lines(sheet: Sheet, separator: str | None, named: set[str]) -> Iterator[_Line]:
    reader, state = _further(sheet, READER), _state_column(sheet)
    # A list of boxes may leave findings out, unless it also lists the films that have none.
    is_whole = not state and (
        not _further(sheet, BOX) or any(means_no_finding(row.label or "") for row in sheet.rows)
    )
    for row in sheet.rows:
        cells = {_name(header): _state(row, header) for header in sheet.findings}
        if label := row.label:
            parts = [label] if folded(label) in named else finding_lists.split(label, separator)
            cells = dict.fromkeys(
                parts or [NO_FINDING], _state(row, state) if state else State.PRESENT
            )
        who = tidy(row.rest[reader]) if reader else None
        yield _Line(row, cells, who or None, is_whole and not sheet.findings)


def _name(header: str) -> str:
    return header[len(OWN_PREFIX) :] if header.casefold().startswith(OWN_PREFIX) else header


def _state(row: Row, header: str) -> State | None:
    if not is_state(cell := row.rest[header]):
        raise UserError(
            f'{row.place}: "{header}" must be 1, 0, -1 or blank. If that column is no finding, '
            "delete it, or keep it as a further column (--keep)."
        )
    return state_in(cell)


def _with_findings(lines: list[_Line], names: Mapping[str, str | None]) -> Iterator[Row]:
    """Give one sheet's rows their findings, under the names that the user chose."""

    def name_of(label: str) -> str | None:
        return None if means_no_finding(label) else names[folded(label)]

    labels = {label for line in lines for label in line.cells}
    chosen = {label: name for label in labels if (name := name_of(label))}
    chosen = {label: name for label, name in chosen.items() if not means_no_finding(name)}
    every = tuple(sorted(set(chosen.values())))
    left_out = {label for label in labels if names[folded(label)] is None}
    for line in lines:
        present = {label for label, state in line.cells.items() if state is State.PRESENT}
        is_clear = bool(present - chosen.keys() - left_out)
        parts = defaultdict(list)
        for label in line.cells.keys() & chosen.keys():
            parts[chosen[label]].append(line.cells[label] or (State.ABSENT if is_clear else None))
        stated = {name: state for name in sorted(parts) if (state := either(parts[name]))}
        said = Findings(stated, every if line.is_whole or is_clear else (), is_clear, line.reader)
        is_read = bool(stated or is_clear)
        yield replace(
            line.row,
            label=None,
            findings=said if is_read else None,
            left_out=bool(present & left_out),
        )


def _notes(sheet: Sheet, lines: list[_Line]) -> Iterator[str]:
    if sheet.findings:
        taken = listed([f'"{_name(header)}"' for header in sheet.findings], 30)
        yield (
            f"{sheet.name} has a column for each finding: {taken}. 1 is present, 0 absent, -1 "
            "uncertain, and a blank is not read."
        )
        mixed = [
            f'"{header}"'
            for header in sheet.headers
            if header not in (*sheet.findings, *sheet.columns.values())
            and len({is_state(cell) for row in sheet.rows if (cell := row.rest[header])}) > 1
        ]
        if mixed and not sheet.findings[0].casefold().startswith(OWN_PREFIX):
            yield f"Not taken as findings, as they also hold other values: {listed(mixed, 30)}."
    elif any(line.cells for line in lines):
        rest = "absent" if lines[0].is_whole else "not read"
        yield f"{sheet.name} lists findings. One that a film's rows do not name is {rest}."
    if len({line.reader for line in lines} - {None}) > 1:
        yield (
            f"{sheet.name} has several readers. Every reading is kept. A film's label is what most "
            "of them say, and a tie is uncertain."
        )
