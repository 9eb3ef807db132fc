"""Reads an import's sheets, and gives each image what its rows say."""

from collections import Counter
from collections.abc import Sequence

from db.errors import UserError
from engine.datasets.intake.draft import Draft
from engine.datasets.intake.entries import Remark
from engine.datasets.intake.labels import finding_lists, findings, mapping, sheets
from engine.datasets.intake.labels.headers import same_header
from engine.datasets.intake.labels.matching import match_rows
from engine.datasets.intake.labels.sheets import Row, Sheet, SheetChoices
from engine.datasets.intake.plan import LEFT_OUT, ImportOptions
from engine.datasets.intake.sources.files import InputFile
from engine.datasets.kinds import TRAITS

ONE_CLASS = (
    "The sheet gives a film several findings, but this dataset has one class a film. Import it "
    "into a new dataset, or say that each label is one class (--no-findings)."
)


def add_sheets(draft: Draft, files: Sequence[InputFile], labels: InputFile | None) -> None:
    """Apply the sheets that were found among the files, and the one given as `labels`."""
    plan = draft.plan
    read = [
        (sheet, file)
        for file in (*files, *([labels] if labels else ()))
        for sheet in _read_sheets(draft, file, is_required=file is labels)
    ]
    _check_choices(draft)
    rows = _labelled_rows(draft, [sheet for sheet, _ in read])
    listings = [file for sheet, file in read for _ in sheet.rows]

    pinned = {
        row: file
        for row, listing in zip(rows, listings, strict=True)
        if row.file and listing is not labels and (file := draft.beside(listing, row.file))
    }
    matches = match_rows(rows, draft.images, pinned)
    for file, row in matches.agreed.items():
        draft.described.add(file)
        if row.left_out:
            draft.skip(file, LEFT_OUT)
        draft.change(
            file, label=row.label, findings=row.findings, label_is_from_sheet=True, details=row
        )
    for file, reason in matches.disputed.items():
        draft.skip(file, reason)
    plan.skipped += [Remark(row.file or row.place, why) for row, why in matches.ambiguous.items()]
    plan.rows = [row for row in rows if row in matches.missing]
    plan.notes += matches.notes


def _labelled_rows(draft: Draft, found: Sequence[Sheet]) -> list[Row]:
    """Give every row its class, or else its findings."""
    plan, options, choices = draft.plan, draft.options, _choices(draft.options)
    wants_findings = choices.findings or choices.separator
    if (
        options.has_findings is False
        and options.sheet.findings is not False
        and (wants_findings or finding_lists.has_lists(findings.unmapped_labels(found, choices)))
    ):
        raise UserError(ONE_CLASS)
    if read := findings.read_findings(found, choices, plan.notes):
        rows, plan.labels = read
        said = [row.findings for row in rows if row.findings]
        names = {name for each in said for name in each.states}
        plan.classes = dict.fromkeys(sorted(names, key=str.casefold)) | plan.classes
        return mapping.in_one_spelling(rows)
    rows = mapping.in_one_spelling([row for sheet in found for row in sheet.rows])
    plan.labels = Counter(row.label for row in rows if row.label)
    return mapping.with_classes(rows, choices.classes)


def _choices(options: ImportOptions) -> SheetChoices:
    """Add to the user's choices what follows from the dataset."""
    is_possible = options.kind is None or TRAITS[options.kind].has_positive_class
    known = options.has_findings if is_possible else False
    asked = options.sheet.findings
    return options.sheet.model_copy(update={"findings": known if asked is None else asked})


def _read_sheets(draft: Draft, file: InputFile, *, is_required: bool) -> list[Sheet]:
    try:
        found = sheets.read_sheets(file.name, file.read(), _choices(draft.options))
        draft.plan.sheets += found
        if fault := next((sheet.fault for sheet in found if sheet.fault), None):
            raise UserError(fault)
    except UserError as error:
        if is_required:
            raise UserError(f"{file.name} cannot be used. {error}") from error
        draft.plan.skipped.append(Remark(file.name, str(error)))
        return []
    draft.has_listing = True
    draft.plan.notes += [note for sheet in found for note in sheet.notes]
    if not any("label" in sheet.columns or sheet.findings for sheet in found):
        draft.plan.notes.append(f"{file.name} has no label column.")
    return found


def _check_choices(draft: Draft) -> None:
    choices, found = draft.options.sheet, draft.plan.sheets
    if choices.classes and found and all(sheet.fault for sheet in found):
        raise UserError(f"{found[0].name} cannot be used. {found[0].fault}")
    headers = [header for sheet in found for header in sheet.headers]
    for chosen in (*filter(None, choices.columns.values()), *choices.keep):
        if not any(same_header(chosen, header) for header in headers):
            raise UserError(f'No sheet has a column called "{chosen}".')
