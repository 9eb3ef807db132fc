"""A sheet of outside scores: which column scores which class, and which film each row means."""

from collections.abc import Mapping, Sequence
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
SCORE_HEADERS = (SCORE, "probability", "prob", "prediction")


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
    try:
        sheets = _read(file, choices, [header for some in wanted.values() for header in some])
        headers = _found_headers(sheets, wanted)
        rows, scale = _with_scores(sheets, headers, classes, choices.scale)
    except UserError as error:
        raise UserError(f"{file.name} cannot be used. {error}") from error
    if unscored := [f'"{each.name}"' for each in given if each not in headers]:
        raise UserError(f"There is a threshold for {listed(unscored)}, but no column of scores.")
    matched, unused, notes = match_held_images(workspace, dataset, rows)
    if not matched:
        why = f" The first says: {unused[0].reason}" if unused else ""
        raise UserError(f'No row of {file.name} finds a film of "{dataset.name}".{why}')
    columns = [
        ScoreColumn(
            finding,
            header,
            None
            if (t := given.get(finding, choices.threshold)) is None
            else read_threshold(t, scale),
            {
                key: float(row.columns[header])
                for key, row in matched.items()
                if header in row.columns
            },
        )
        for finding, header in headers.items()
    ]
    scaled = ["The scores ran from 0 to 100, and were divided by 100."] * (scale == 100)
    return ScoreSheet(columns, unused, [*scaled, *notes])


def guess_columns(file: InputFile, findings: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """List a sheet's headers, and the likely one for each word of `ScoreChoices.columns`."""
    wanted = {SCORE: list(SCORE_HEADERS)} | {name: usual_headers(name) for name in findings}
    known = [header for some in wanted.values() for header in some]
    sheets = read_sheets(file.name, file.read(), _sheet_choices(ScoreChoices(), known))
    headers = list(dict.fromkeys(header for sheet in sheets for header in sheet.headers))
    guesses = {
        word: found
        for word, some in wanted.items()
        if (found := next((h for usual in some for h in headers if same_header(h, usual)), None))
    }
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
    sheets = read_sheets(file.name, file.read(), _sheet_choices(choices, headers))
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


def _with_scores(
    sheets: Sequence[Sheet],
    headers: Mapping[ClassInfo, str],
    classes: Sequence[ClassInfo],
    chosen_scale: int | None,
) -> tuple[list[Row], int]:
    """Give the rows with their scores, from 0 to 1, as their only columns, and the scale."""
    rows = [row for sheet in sheets for row in sheet.rows]
    cells: dict[tuple[Row, str], Cell] = {}
    for finding, header in headers.items():
        texts = {row: _cell_under(header, row) for row in rows}
        words = words_for(finding.name, [each.name for each in classes], set(texts.values()))
        read = {row: read_cell(text, words, _place(row, header)) for row, text in texts.items()}
        cells |= {(row, header): cell for row, cell in read.items() if cell}
    if not cells:
        raise UserError("Its columns of scores are empty.")
    scale = scale_of({_place(*key): cell for key, cell in cells.items()}, chosen_scale)
    return [
        replace(
            row,
            columns={
                h: repr(c.score(scale)) for h in headers.values() if (c := cells.get((row, h)))
            },
        )
        for row in rows
    ], scale


def _cell_under(header: str, row: Row) -> str:
    if header in row.rest:
        return row.rest[header]
    return next((text for name, text in row.rest.items() if same_header(name, header)), "")


def _place(row: Row, header: str) -> str:
    return f'Line {row.line}{f" of {row.worksheet}" if row.worksheet else ""}, under "{header}",'
