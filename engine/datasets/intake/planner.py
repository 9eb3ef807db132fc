"""Works out what an import would bring in, from names, listings and tags. It changes nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from db.errors import UserError
from db.words import Role
from engine.basics.wording import counted, tidy
from engine.datasets.intake.entries import Drawing, Entry, Remark
from engine.datasets.intake.labels import folders, mapping, mask_files, sheets
from engine.datasets.intake.labels.coco import read_coco
from engine.datasets.intake.labels.matching import Catalogue, NotFound, match_rows
from engine.datasets.intake.labels.sheets import Row
from engine.datasets.intake.names import EXTENSION
from engine.datasets.intake.plan import LEFT_OUT, ImportOptions, LooseDrawing, Plan
from engine.datasets.intake.sources.discs import find_discs
from engine.datasets.intake.sources.files import InputFile, beside, is_junk, on_disk, unpack
from engine.datasets.kinds import TRAITS


def plan_import(
    files: Sequence[InputFile],
    options: ImportOptions,
    labels: InputFile | None = None,
    masks: Sequence[InputFile] = (),
) -> Plan:
    """Plan an import. The sheet `labels` and the `masks` may also be of earlier images."""
    planner = _Planner(options)
    given = {file.path for file in (labels, *masks) if file and file.path}
    files = [f for f in unpack(files) if not is_junk(f.name) and f.path not in given]
    files = planner.set_aside(files)
    coco_files = [file for file in files if file.suffix == ".json"]
    sheet_files = [file for file in files if file.suffix in sheets.SUFFIXES]
    others = [file for file in files if file.suffix not in (".json", *sheets.SUFFIXES)]
    found_masks = dict.fromkeys(mask_files.find_masks(others))

    for file in others:
        if file not in found_masks:
            planner.add_image(file)
    for listing in coco_files:
        planner.add_coco(listing)
    planner.add_sheets(sheet_files, labels)
    planner.add_masks([*found_masks, *(file for file in masks if not is_junk(file.name))])
    return planner.finish()


class _Planner:
    def __init__(self, options: ImportOptions) -> None:
        self._options = options
        self._plan = Plan()
        self._films: Catalogue[InputFile] = Catalogue(str.casefold)
        self._by_path: dict[Path, InputFile] = {}
        self._entries: dict[InputFile, list[Entry]] = {}  # two COCO files may list one image
        self._described: set[InputFile] = set()
        self._on_discs: set[InputFile] = set()
        self._has_listing = False

    def set_aside(self, files: Sequence[InputFile]) -> list[InputFile]:
        """Skip what is known to be no use, and return the rest."""
        listings = (".json", *sheets.SUFFIXES)
        discs = find_discs([f for f in files if not f.refusal and f.suffix not in listings])
        self._on_discs = discs.films
        self._plan.notes += discs.notes
        reasons = {file: file.refusal or discs.extras.get(file) for file in files}
        self._plan.skipped += [Remark(f.name, reason) for f, reason in reasons.items() if reason]
        return [file for file, reason in reasons.items() if not reason]

    def add_image(self, file: InputFile) -> None:
        known = self._by_path.setdefault(file.path, file) if file.path else file
        if known is not file and known.name == file.name:
            return  # it was given twice
        tags = file.tags
        patient, accession = (tags.patient, tags.accession) if tags else (None, None)
        self._films.add(
            file, file.name, [patient and patient.casefold()], accession and accession.casefold()
        )
        self._entries[file] = [Entry(file)]

    def add_coco(self, listing: InputFile) -> None:
        try:
            images = read_coco(listing.read())
        except UserError as error:
            self._plan.skipped.append(Remark(listing.name, str(error)))
            return
        self._has_listing = True
        sizes = [len(image.annotations) for image in images if image.annotations]
        # Decided for the whole file: a table with one object on it is still a table.
        tables = sum(size > 1 for size in sizes) > len(sizes) / 2
        for image in images:
            self._plan.classes |= image.classes
            drawing = Drawing(image.annotations, image.size)
            try:
                file = self._beside(listing, image.name) or self._films.named(
                    image.name, listing.name
                )
            except NotFound:
                self._plan.drawings.append(LooseDrawing(image.name, [image.name], drawing))
                continue
            except UserError as error:
                self._plan.skipped.append(Remark(image.name, str(error)))
                continue
            entry = Entry(
                file,
                details=image.details,
                drawing=drawing,
                is_table=tables if image.is_table is None else image.is_table,
                role=image.role,
            )
            earlier = self._entries.pop(file)  # so that images come in the listing's order
            self._entries[file] = [*earlier, entry] if file in self._described else [entry]
            self._described.add(file)

    def add_sheets(self, files: Sequence[InputFile], labels: InputFile | None) -> None:
        read = [
            (row, file)
            for file in (*files, *([labels] if labels else ()))
            for row in self._read_sheets(file, is_required=file is labels)
        ]
        self._check_choices()
        rows = mapping.in_one_spelling([row for row, _ in read])
        self._plan.labels = Counter(row.label for row in rows if row.label)
        rows = mapping.with_classes(rows, self._options.sheet.classes)

        pinned = {
            row: file
            for row, (_, listing) in zip(rows, read, strict=True)
            if row.file and listing is not labels and (file := self._beside(listing, row.file))
        }
        matches = match_rows(rows, self._films, pinned)
        for file, row in matches.agreed.items():
            self._described.add(file)
            if row.left_out:
                self._skip(file, LEFT_OUT)
            self._change(file, label=row.label, label_is_from_sheet=True, details=row)
        for file, reason in matches.disputed.items():
            self._skip(file, reason)
        self._plan.skipped += [
            Remark(row.file or row.place, why) for row, why in matches.ambiguous.items()
        ]
        self._plan.rows = [row for row in rows if row in matches.missing]
        self._plan.notes += matches.notes

    def add_masks(self, masks: Sequence[InputFile]) -> None:
        for mask in masks:
            names = mask_files.image_names(mask)
            try:
                file = self._films.first_named(names)
                if any(entry.drawing != Drawing() for entry in self._entries[file]):
                    raise UserError("Its image has a mask already, from another file.")
            except NotFound:
                self._plan.drawings.append(LooseDrawing(mask.name, names, Drawing(mask=mask)))
            except UserError as error:
                self._plan.skipped.append(Remark(mask.name, str(error)))
            else:
                self._change(file, drawing=Drawing(mask=mask))
        if masks:
            self._plan.notes.append(f"Taken as masks: {counted(len(masks), 'PNG file')}.")

    def finish(self) -> Plan:
        options = self._options
        # Other files are tried too, since only their content can tell, but they name no class.
        images = [file for file in self._entries if EXTENSION.search(file.name) or file.tags]
        self._plan.brings_images = bool(images or self._described)
        rest = [file for file in images if self._entries[file] and file not in self._described]
        if self._has_listing:
            self._plan.unlisted = [file.name for file in rest]
        # Where a listing gives the labels, folders are just where the files lie.
        elif options.folder_classes is not False and not (options.tables or options.label):
            self._label_by_folder([file for file in rest if file not in self._on_discs])
        fallback = tidy(options.label) if options.label else None
        self._plan.entries = [
            replace(
                entry,
                label=entry.label or (None if entry.drawing.annotations else fallback),
                label_is_from_sheet=entry.label_is_from_sheet and entry.label is not None,
                is_table=entry.is_table or options.tables,
                role=entry.role or (Role.TEST if folders.in_test_folder(entry.file.name) else None),
            )
            for entries in self._entries.values()
            for entry in entries
        ]
        self._note_test_folders()
        return self._plan

    def _note_test_folders(self) -> None:
        tests = {entry.file for entry in self._plan.entries if entry.role is Role.TEST}
        count = sum(folders.in_test_folder(file.name) for file in tests)
        if count and self._options.role is None:
            images = counted(count, "image")
            self._plan.notes.append(f"In a test folder, so never teaching: {images}.")

    def _beside(self, listing: InputFile, reference: str) -> InputFile | None:
        if (path := beside(listing, reference)) is None:
            return None
        if path.resolve() not in self._by_path:
            self.add_image(on_disk(path, reference.replace("\\", "/")))
        return self._by_path[path.resolve()]

    def _change(self, file: InputFile, **values: Any) -> None:
        self._entries[file] = [replace(entry, **values) for entry in self._entries[file]]

    def _skip(self, file: InputFile, reason: str) -> None:
        self._entries[file] = []
        self._plan.skipped.append(Remark(file.name, reason))

    def _read_sheets(self, file: InputFile, *, is_required: bool) -> list[Row]:
        try:
            found = sheets.read_sheets(file.name, file.read(), self._options.sheet)
            self._plan.sheets += found
            if fault := next((sheet.fault for sheet in found if sheet.fault), None):
                raise UserError(fault)
        except UserError as error:
            if is_required:
                raise UserError(f"{file.name} cannot be used. {error}") from error
            self._plan.skipped.append(Remark(file.name, str(error)))
            return []
        self._has_listing = True
        has_tags = any(image.tags for image in self._entries)
        for word in ("label",) if has_tags or not self._entries else ("label", "patient"):
            if not any(word in sheet.columns for sheet in found):
                self._plan.notes.append(f"{file.name} has no {word} column.")
        return [row for sheet in found for row in sheet.rows]

    def _check_choices(self) -> None:
        choices, found = self._options.sheet, self._plan.sheets
        if choices.classes and found and all(sheet.fault for sheet in found):
            raise UserError(f"{found[0].name} cannot be used. {found[0].fault}")
        headers = [header for sheet in found for header in sheet.headers]
        for chosen in (*filter(None, choices.columns.values()), *choices.keep):
            if not any(sheets.same_header(chosen, header) for header in headers):
                raise UserError(f'No sheet has a column called "{chosen}".')

    def _label_by_folder(self, files: Sequence[InputFile]) -> None:
        labels = folders.folder_labels([file.name for file in files])
        patients = [file.tags.patient if file.tags else None for file in files]
        kind = self._options.kind
        of_patients = folders.look_like_patients(
            labels, patients, expected=kind is None or TRAITS[kind].has_patients
        )
        if self._options.folder_classes is None and of_patients:
            self._plan.notes.append(
                "The folders look like patients or examinations, so they name no classes."
            )
            labels = [None] * len(files)
        usual = mapping.usual_spellings(labels)
        for file, label in zip(files, labels, strict=True):
            self._change(file, label=label and usual[mapping.folded(label)])
