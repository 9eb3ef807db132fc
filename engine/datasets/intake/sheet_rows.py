"""Reads an import's sheets, and gives each image what its rows say."""

from collections import Counter
from collections.abc import Sequence

from db.errors import UserError
from engine.datasets.intake.draft import Draft
from engine.datasets.intake.entries import Remark
from engine.datasets.intake.labels import mapping, sheets
from engine.datasets.intake.labels.matching import match_rows
from engine.datasets.intake.labels.sheets import Row
from engine.datasets.intake.plan import LEFT_OUT
from engine.datasets.intake.sources.files import InputFile


def add_sheets(draft: Draft, files: Sequence[InputFile], labels: InputFile | None) -> None:
    """Apply the sheets that were found among the files, and the one given as `labels`."""
    plan = draft.plan
    read = [
        (row, file)
        for file in (*files, *([labels] if labels else ()))
        for row in _read_rows(draft, file, is_required=file is labels)
    ]
    _check_choices(draft)
    rows = mapping.in_one_spelling([row for row, _ in read])
    plan.labels = Counter(row.label for row in rows if row.label)
    rows = mapping.with_classes(rows, draft.options.sheet.classes)

    pinned = {
        row: file
        for row, (_, listing) in zip(rows, read, strict=True)
        if row.file and listing is not labels and (file := draft.beside(listing, row.file))
    }
    matches = match_rows(rows, draft.images, pinned)
    for file, row in matches.agreed.items():
        draft.described.add(file)
        if row.left_out:
            draft.skip(file, LEFT_OUT)
        draft.change(file, label=row.label, label_is_from_sheet=True, details=row)
    for file, reason in matches.disputed.items():
        draft.skip(file, reason)
    plan.skipped += [Remark(row.file or row.place, why) for row, why in matches.ambiguous.items()]
    plan.rows = [row for row in rows if row in matches.missing]
    plan.notes += matches.notes


def _read_rows(draft: Draft, file: InputFile, *, is_required: bool) -> list[Row]:
    try:
        found = sheets.read_sheets(file.name, file.read(), draft.options.sheet)
        draft.plan.sheets += found
        if fault := next((sheet.fault for sheet in found if sheet.fault), None):
            raise UserError(fault)
    except UserError as error:
        if is_required:
            raise UserError(f"{file.name} cannot be used. {error}") from error
        draft.plan.skipped.append(Remark(file.name, str(error)))
        return []
    draft.has_listing = True
    if not any("label" in sheet.columns for sheet in found):
        draft.plan.notes.append(f"{file.name} has no label column.")
    return [row for sheet in found for row in sheet.rows]


def _check_choices(draft: Draft) -> None:
    choices, found = draft.options.sheet, draft.plan.sheets
    if choices.classes and found and all(sheet.fault for sheet in found):
        raise UserError(f"{found[0].name} cannot be used. {found[0].fault}")
    headers = [header for sheet in found for header in sheet.headers]
    for chosen in (*filter(None, choices.columns.values()), *choices.keep):
        if not any(sheets.same_header(chosen, header) for header in headers):
            raise UserError(f'No sheet has a column called "{chosen}".')
