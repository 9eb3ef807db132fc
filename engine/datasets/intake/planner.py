"""Works out what an import would bring in, from names, listings and tags. It changes nothing."""

from collections.abc import Sequence
from dataclasses import replace

from db.errors import UserError
from db.words import Role
from engine.basics.wording import counted, tidy
from engine.datasets.intake.draft import Draft
from engine.datasets.intake.entries import Drawing, Entry, Remark
from engine.datasets.intake.labels import folders, mapping, mask_files, sheets
from engine.datasets.intake.labels.coco import read_coco
from engine.datasets.intake.labels.matching import NotFound
from engine.datasets.intake.plan import ImportOptions, LooseDrawing, Plan
from engine.datasets.intake.sheet_rows import add_sheets
from engine.datasets.intake.sources.discs import find_discs
from engine.datasets.intake.sources.files import InputFile, is_junk, unpack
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
            planner.draft.add(file)
    for listing in coco_files:
        planner.add_coco(listing)
    add_sheets(planner.draft, sheet_files, labels)
    planner.add_masks([*found_masks, *(file for file in masks if not is_junk(file.name))])
    return planner.finish()


class _Planner:
    def __init__(self, options: ImportOptions) -> None:
        self._options, self.draft = options, Draft(options)
        self._plan = self.draft.plan
        self._on_discs: set[InputFile] = set()

    def set_aside(self, files: Sequence[InputFile]) -> list[InputFile]:
        """Skip what is known to be no use, and return the rest."""
        listings = (".json", *sheets.SUFFIXES)
        discs = find_discs([f for f in files if not f.refusal and f.suffix not in listings])
        self._on_discs = discs.films
        self._plan.notes += discs.notes
        reasons = {file: file.refusal or discs.extras.get(file) for file in files}
        self._plan.skipped += [Remark(f.name, reason) for f, reason in reasons.items() if reason]
        return [file for file, reason in reasons.items() if not reason]

    def add_coco(self, listing: InputFile) -> None:
        try:
            images = read_coco(listing.read())
        except UserError as error:
            self._plan.skipped.append(Remark(listing.name, str(error)))
            return
        self.draft.has_listing = True
        sizes = [len(image.annotations) for image in images if image.annotations]
        # Decided for the whole file: a table with one object on it is still a table.
        tables = sum(size > 1 for size in sizes) > len(sizes) / 2
        for image in images:
            self._plan.classes |= image.classes
            drawing = Drawing(image.annotations, image.size)
            try:
                file = self.draft.beside(listing, image.name) or self.draft.images.named(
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
            earlier = self.draft.entries.pop(file)  # so that images come in the listing's order
            self.draft.entries[file] = (
                [*earlier, entry] if file in self.draft.described else [entry]
            )
            self.draft.described.add(file)

    def add_masks(self, masks: Sequence[InputFile]) -> None:
        for mask in masks:
            names = mask_files.image_names(mask)
            try:
                file = self.draft.images.first_named(names)
                if any(entry.drawing != Drawing() for entry in self.draft.entries[file]):
                    raise UserError("Its image has a mask already, from another file.")
            except NotFound:
                self._plan.drawings.append(LooseDrawing(mask.name, names, Drawing(mask=mask)))
            except UserError as error:
                self._plan.skipped.append(Remark(mask.name, str(error)))
            else:
                self.draft.change(file, drawing=Drawing(mask=mask))
        if masks:
            self._plan.notes.append(f"Taken as masks: {counted(len(masks), 'PNG file')}.")

    def finish(self) -> Plan:
        options = self._options
        # Other files are tried too, since only their content can tell, but they name no class.
        images = self.draft.image_files
        self._plan.brings_images = bool(images or self.draft.described)
        rest = [
            file for file in images if self.draft.entries[file] and file not in self.draft.described
        ]
        if self.draft.has_listing:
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
            for entries in self.draft.entries.values()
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
            self.draft.change(file, label=label and usual[mapping.folded(label)])
