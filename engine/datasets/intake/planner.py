"""Works out what an import would bring in, from names, listings and tags. It changes nothing."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from db.errors import UserError
from engine.basics.encodings import guess_note
from engine.basics.wording import counted, tidy
from engine.datasets.decoding.pixels import clean, starts_as_image
from engine.datasets.intake import from_paths, roles
from engine.datasets.intake.draft import Draft
from engine.datasets.intake.entries import Drawing, Entry, Remark
from engine.datasets.intake.labels import mask_files, sheets
from engine.datasets.intake.labels.matching import NotFound
from engine.datasets.intake.layouts.own import add_own_sheets
from engine.datasets.intake.layouts.recognising import add_readings, recognise, unrecognised
from engine.datasets.intake.layouts.tree import Tree
from engine.datasets.intake.names import EXTENSION
from engine.datasets.intake.plan import ImportOptions, LooseDrawing, Plan
from engine.datasets.intake.said_findings import Findings
from engine.datasets.intake.sheet_rows import add_sheets
from engine.datasets.intake.sources.discs import find_discs
from engine.datasets.intake.sources.files import InputFile, is_junk, unpack


def plan_import(
    files: Sequence[InputFile],
    options: ImportOptions,
    labels: InputFile | None = None,
    masks: Sequence[InputFile] = (),
) -> Plan:
    """Plan an import. The sheet `labels` and the `masks` may also be of earlier images."""
    draft, encoding = Draft(options), options.sheet.encoding
    given = {file.path for file in (labels, *masks) if file and file.path}
    files = [f for f in unpack(files, encoding) if not is_junk(f.name) and f.path not in given]
    files, on_discs = _set_aside(draft, files)

    # What belongs to a layout, a sheet or a mask is settled before anything counts as an image.
    tree = Tree(files, encoding)
    readings = recognise(tree)
    claimed = {file for reading in readings.values() for file in reading.files}
    split_lists = roles.find_lists(tree, claimed)
    files = _without(draft, files, unrecognised(tree, claimed), {*claimed, *split_lists})
    sheet_files = [file for file in files if file.suffix in sheets.SUFFIXES]
    others = [file for file in files if file.suffix not in sheets.SUFFIXES]
    found_masks = mask_files.find_masks(others)
    no_images = {file: why for file in others if (why := _why_no_image(file))}
    for file in _without(draft, others, no_images, set(found_masks)):
        draft.add(file)

    add_readings(draft, readings)
    add_sheets(draft, sheet_files, labels)
    add_own_sheets(draft, tree)
    _add_masks(draft, [*found_masks, *(file for file in masks if not is_junk(file.name))])
    from_paths.read_paths(draft, on_discs)
    roles.add_roles(draft, tree, split_lists)
    _note_code_pages(draft, tree)
    return _finished(draft)


def _set_aside(draft: Draft, files: Sequence[InputFile]) -> tuple[list[InputFile], set[InputFile]]:
    """Skip what is known to be no use. Returns the rest, and the films that lie on discs."""
    listings = (".json", *sheets.SUFFIXES)
    discs = find_discs([f for f in files if not f.refusal and f.suffix not in listings])
    draft.plan.notes += discs.notes
    reasons = {file: why for file in files if (why := file.refusal or discs.extras.get(file))}
    return _without(draft, files, reasons, set()), discs.films


def _without(
    draft: Draft, files: Sequence[InputFile], skipped: dict[InputFile, str], used: set[InputFile]
) -> list[InputFile]:
    draft.plan.skipped += [Remark(file.name, reason) for file, reason in skipped.items()]
    return [file for file in files if file not in skipped and file not in used]


def _why_no_image(file: InputFile) -> str | None:
    """Look into a file that is no image by its name, since only its content can tell."""
    if EXTENSION.search(file.name) or file.tags:
        return None
    with suppress(Exception), file.open() as stream:  # reading it whole then says what is wrong
        if starts_as_image(stream):
            return None
    try:
        clean(file.read(), lossless=True)
    except UserError as error:
        return str(error)
    return None


def _add_masks(draft: Draft, masks: Sequence[InputFile]) -> None:
    for mask in masks:
        names = mask_files.image_names(mask)
        try:
            file = draft.images.first_named(names)
            if any(entry.drawing != Drawing() for entry in draft.entries[file]):
                raise UserError("Its image has a mask already, from another file.")
        except NotFound:
            draft.plan.drawings.append(LooseDrawing(mask.name, names, Drawing(mask=mask)))
        except UserError as error:
            draft.plan.skipped.append(Remark(mask.name, str(error)))
        else:
            draft.change(file, drawing=Drawing(mask=mask))
    if masks:
        draft.plan.notes.append(f"Taken as masks: {counted(len(masks), 'file')}.")


def _note_code_pages(draft: Draft, tree: Tree) -> None:
    of_names = {file.name_encoding for file in tree.files if file.name_encoding}
    draft.plan.notes += [guess_note("the names of files", page) for page in sorted(of_names)]
    of_texts = {page: file.name for file, page in tree.guessed.items()}
    draft.plan.notes += [guess_note(name, page) for page, name in of_texts.items()]


def _finished(draft: Draft) -> Plan:
    plan, options = draft.plan, draft.options
    plan.brings_images = bool(draft.entries)
    if draft.has_listing:
        plan.unlisted = [file.name for file in draft.files if file not in draft.described]
    fallback = tidy(options.label) if options.label else None
    plan.entries = [
        replace(
            entry,
            label=entry.label
            or (None if entry.drawing.annotations or entry.findings else fallback),
            label_is_from_sheet=entry.label_is_from_sheet and entry.label is not None,
            is_table=(entry.is_table or options.tables) and not options.singles,
        )
        for entries in draft.entries.values()
        for entry in entries
    ]
    if options.may_have_findings and any(map(_has_several_classes, plan.entries)):
        plan.entries = list(map(_with_findings, plan.entries))
    return plan


def _has_several_classes(entry: Entry) -> bool:
    return not entry.findings and len({label.casefold() for label in entry.labels}) > 1


def _with_findings(entry: Entry) -> Entry:
    if entry.findings or not entry.labels:
        return entry
    return replace(entry, label=None, findings=Findings.of_labels(entry.labels))
