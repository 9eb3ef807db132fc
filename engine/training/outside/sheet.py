"""A sheet of outside scores: which column scores which class, and which film each row means."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from db.errors import UserError
from db.workspace import Workspace
from engine.basics.wording import listed
from engine.datasets.curation.classes import ClassInfo, list_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.intake.entries import Remark
from engine.datasets.intake.labels.headers import Word, same_header
from engine.datasets.intake.labels.sheets import KEYS, Row, Sheet, SheetChoices, read_sheets
from engine.datasets.intake.sources.files import InputFile
from engine.datasets.intake.updates import match_held_images
from engine.training.outside.scores import Cell, read_cell, read_threshold, scale_of, words_for

SCORE = "score"
THE_SHEET = "The sheet"  # in place of its name, as what is said of it stays with the run
SCORE_HEADERS = (SCORE, "probability", "prob", "prediction")

Cells = dict[tuple[Row, str], Cell]  # by row and header


@dataclass(frozen=True)
class ScoreChoices:
    """The user's word on how a sheet of scores is read."""

    # A header for "score", for a finding by its name, or for "file", "accession" or "patient".
    columns: Mapping[str, str | None] = field(default_factory=dict)
    positive: str | None = None
    threshold: float | str | None = None
    thresholds: Mapping[str, float | str] = field(default_factory=dict)  # by finding
    scale: int | None = None
    encoding: str | None = None


@dataclass(frozen=True)
class ScoreColumn:
    finding: ClassInfo
    header: str
    threshold: float | None  # if one was given
    scores: dict[int, float]  # by image


@dataclass(frozen=True)
class ScoreSheet:
    columns: list[ScoreColumn]
    unused: list[Remark]  # the rows that found no film, or disagree about one
    notes: list[str]


def read_scores(
    workspace: Workspace, dataset: Dataset, file: InputFile, choices: ScoreChoices
) -> ScoreSheet:
    classes = list_classes(workspace, dataset.id)
    wanted = _wanted_headers(classes, choices, findings=dataset.has_findings)
    if len(wanted) > 1 and not dataset.has_findings:
        raise UserError("Each film here has one class, so score one class at a time.")
    given = {class_named(classes, name): each for name, each in choices.thresholds.items()}
    with _naming(file):
        sheets = _read(file, choices, [header for some in wanted.values() for header in some])
        headers = _found_headers(sheets, wanted)
    if unscored := [f'"{each.name}"' for each in given if each not in headers]:
        raise UserError(f"There is a threshold for {listed(unscored)}, but no column of scores.")
    films, unused, notes = _rows_of_films(workspace, dataset, sheets)
    if not films:
        why = f" The first says: {unused[0].reason}" if unused else ""
        raise UserError(f'No row of {file.name} finds a film of "{dataset.name}".{why}')
    with _naming(file):  # a row without a film, such as a total, has no say in the scale
        cells = _cells([row for rows in films.values() for row in rows], headers, classes)
        scale = scale_of({_place(*key): cell for key, cell in cells.items()}, choices.scale)
    columns = []
    for finding, header in headers.items():
        scores, disputed = _scores(films, header, cells, scale)
        typed = given.get(finding, choices.threshold)
        threshold = None if typed is None else read_threshold(typed, scale)
        columns.append(ScoreColumn(finding, header, threshold, scores))
        unused += disputed
    if scale == 100:
        notes.append("The scores ran from 0 to 100, and were divided by 100.")
    return ScoreSheet(columns, unused, [*notes, *sheets[0].notes])


@contextmanager
def _naming(file: InputFile) -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise UserError(f"{file.name} cannot be used. {error}") from error


def guess_columns(file: InputFile, findings: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """List a sheet's headers, and the likely one for each word of `ScoreChoices.columns`."""
    wanted = {SCORE: list(SCORE_HEADERS)} | {name: usual_headers(name) for name in findings}
    known = [header for some in wanted.values() for header in some]
    sheets = read_sheets(THE_SHEET, file.read(), _sheet_choices(ScoreChoices(), known))
    headers = list(dict.fromkeys(header for sheet in sheets for header in sheet.headers))
    guesses = {
        word: found
        for word, some in wanted.items()
        if (found := next((h for usual in some for h in headers if same_header(h, usual)), None))
    }
    likely = [h for h in headers if any(word in h.casefold() for word in SCORE_HEADERS)]
    if len(likely) == 1:
        guesses.setdefault(SCORE, likely[0])
    return headers, guesses | {str(word): header for word, header in sheets[0].columns.items()}


def usual_headers(name: str) -> list[str]:
    """List the headers that are taken for a finding's scores, the likeliest first."""
    return [f"score {name}", f"{name} score", f"prob {name}", f"{name} probability", name]


def class_named(classes: Sequence[ClassInfo], name: str) -> ClassInfo:
    exact = [each for each in classes if each.name.casefold() == name.strip().casefold()]
    if found := exact or [each for each in classes if same_header(each.name, name)]:
        return found[0]
    there = f"it has {listed([each.name for each in classes], 20)}" if classes else "it has none"
    raise UserError(f'The dataset has no class "{name}": {there}.')


def _wanted_headers(
    classes: list[ClassInfo], choices: ScoreChoices, *, findings: bool
) -> dict[ClassInfo, list[str]]:
    """List, for each class that may be scored, the headers that its scores could have."""
    named = {
        class_named(classes, name): [header]
        for name, header in choices.columns.items()
        if header and name not in (SCORE, *KEYS)
    }
    header = choices.columns.get(SCORE)
    if choices.positive is None:
        if header:
            raise UserError(f'Name the positive class: the one that a high "{header}" stands for.')
        if named or not findings:
            return named
        return {
            each: usual_headers(each.name) for each in classes if each.name not in choices.columns
        }
    positive = class_named(classes, choices.positive)
    usual = named.pop(positive, [*usual_headers(positive.name), *SCORE_HEADERS])
    return {positive: [header] if header else usual} | named


def _sheet_choices(choices: ScoreChoices, headers: Sequence[str]) -> SheetChoices:
    """Read the columns that find a film, and the scores. A sheet's labels count for nothing."""
    keys = {word: choices.columns[word] for word in KEYS if word in choices.columns}
    unread: dict[Word, None] = dict.fromkeys(("label", "source", "view"))
    return SheetChoices(
        columns={**keys, **unread}, keep=tuple(headers), findings=False, encoding=choices.encoding
    )


def _read(file: InputFile, choices: ScoreChoices, headers: Sequence[str]) -> list[Sheet]:
    sheets = read_sheets(THE_SHEET, file.read(), _sheet_choices(choices, headers))
    present = [header for sheet in sheets for header in sheet.headers]
    for chosen in filter(None, choices.columns.values()):
        if not any(same_header(chosen, header) for header in present):
            raise UserError(f'It has no column called "{chosen}".')
    scored = [s for s in sheets if any(same_header(a, b) for a in s.headers for b in headers)]
    if not scored:
        raise UserError(
            "No column is known to hold scores: choose the column, and the positive class."
        )
    if fault := next((sheet.fault for sheet in scored if sheet.fault), None):
        raise UserError(fault)
    return scored


def _found_headers(
    sheets: Sequence[Sheet], wanted: Mapping[ClassInfo, list[str]]
) -> dict[ClassInfo, str]:
    found = {}
    for finding, possible in wanted.items():
        fitting = [[h for h in s.headers if same_header(h, p)] for p in possible for s in sheets]
        if same := next(filter(None, fitting), None):
            if len(same) > 1:
                raise UserError(f'It has {len(same)} columns called "{same[0]}": rename one.')
            found[finding] = same[0]
    return found


def _rows_of_films(
    workspace: Workspace, dataset: Dataset, sheets: Sequence[Sheet]
) -> tuple[dict[int, list[Row]], list[Remark], list[str]]:
    """Find each image's rows. Matching joins their columns, so each carries its number as one."""
    rows = [row for sheet in sheets for row in sheet.rows]
    numbered = [replace(row, columns={str(number): ""}) for number, row in enumerate(rows)]
    matched, unused, notes = match_held_images(workspace, dataset, numbered)
    films = {key: [rows[int(number)] for number in row.columns] for key, row in matched.items()}
    return films, unused, notes


def _cells(
    rows: Sequence[Row], headers: Mapping[ClassInfo, str], classes: Sequence[ClassInfo]
) -> Cells:
    cells: Cells = {}
    for finding, header in headers.items():
        texts = {row: _cell_under(header, row) for row in rows}
        words = words_for(finding.name, [each.name for each in classes], set(texts.values()))
        read = {row: read_cell(text, words, _place(row, header)) for row, text in texts.items()}
        cells |= {(row, header): cell for row, cell in read.items() if cell}
    if not cells:
        raise UserError("Its columns of scores are empty.")
    return cells


def _scores(
    films: Mapping[int, Sequence[Row]], header: str, cells: Cells, scale: int
) -> tuple[dict[int, float], list[Remark]]:
    """Give each image its score in one column, unless its rows disagree."""
    scores, disputed = {}, []
    for key, rows in films.items():
        said = {cells[row, header].score(scale) for row in rows if (row, header) in cells}
        if len(said) > 1:
            why = f'Lines {listed([str(row.line) for row in rows])} disagree about "{header}".'
            disputed.append(Remark(rows[0].file or rows[0].place, why))
        elif said:
            scores[key] = said.pop()
    return scores, disputed


def _cell_under(header: str, row: Row) -> str:
    if header in row.rest:
        return row.rest[header]
    return next((text for name, text in row.rest.items() if same_header(name, header)), "")


def _place(row: Row, header: str) -> str:
    return f'Line {row.line}{f" of {row.worksheet}" if row.worksheet else ""}, under "{header}",'
