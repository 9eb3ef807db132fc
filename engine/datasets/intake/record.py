"""The quick half of importing a file: its rows, and what to do if it was imported before."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sqlalchemy import select

from db.database import insert_rows
from db.errors import UserError
from db.tables import Class, Dataset, Image, Import, ImportedFile, Object, Picture
from db.words import Layout, Origin, Outcome, Role, Status
from db.workspace import Workspace
from engine.basics.wording import tidy
from engine.datasets.curation.classes import ClassFinder, checked_name, live_classes
from engine.datasets.curation.history import Recorder
from engine.datasets.curation.objects import mask_columns, objects_of, suggested_columns
from engine.datasets.decoding.details import Details
from engine.datasets.intake.entries import Entry
from engine.datasets.intake.labels.outlines import Outline
from engine.datasets.intake.names import same_name
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.prepare import PreparedImage
from engine.datasets.intake.record_findings import FindingsClerk, findings_of
from engine.datasets.intake.report import ALREADY_HERE
from engine.datasets.intake.revision import (
    IS_UNDONE,
    HeldImage,
    as_findings,
    compare,
    held_images,
    label_claim,
)
from engine.datasets.intake.said_findings import Findings

BURNED_IN = "Its tags suggest text in its pixels, such as a name: black that out in the editor."


class Registrar:
    """Enters prepared files into a dataset, within one transaction.

    The same pixels under another name are a copy, and get an image of their own, with their own
    label and patient. The same pixels under the same name are the same file: a new import may
    fill in what was missing, and only a sheet changes what is there.

    A method that raises has changed nothing. The transaction ends with `save`.
    """

    def __init__(
        self,
        workspace: Workspace,
        recorder: Recorder,
        import_id: int,
        options: ImportOptions,
        listed_classes: Mapping[str, int | None],
    ) -> None:
        self._workspace = workspace
        self._recorder = recorder
        self._session = recorder.session
        self._import_id = import_id
        self._options = options
        self._classes = ClassFinder(recorder)
        self._listed_classes = listed_classes
        dataset = self._session.get_one(Dataset, recorder.dataset_id)
        self._findings = FindingsClerk(recorder, self._classes) if dataset.has_findings else None
        self._files: list[dict[str, Any]] = []  # rows that wait for `save`

    def save(self) -> None:
        """Insert what has been noted of files, in one statement."""
        insert_rows(self._session, ImportedFile, self._files)
        self._files = []

    def enter_if_all_new(self, files: Sequence[PreparedImage]) -> list[int] | None:
        """Add the files and return their ids, or do nothing if any pixels are known or repeat."""
        digests = {file.digest for file in files}
        known = select(Picture.digest).where(Picture.digest.in_(digests)).limit(1)
        if len(digests) < len(files) or self._session.scalar(known):
            return None
        with suppress(UserError):
            return self._add(files)
        return None

    def enter(self, file: PreparedImage) -> tuple[int, Outcome]:
        """Add or update one file. Returns its image's id, and what became of it."""
        self.save()
        entry, earlier = file.entry, self._earlier_imports(file)
        if not earlier:
            return self._add([file])[0], Outcome.ADDED

        repeated = [image for image, claim in earlier if claim == file.claim]
        image = repeated[0] if repeated else earlier[0][0]
        completed = False
        if not repeated:
            if self._options.role and image.role is not file.role:
                raise UserError(f"{ALREADY_HERE} as a test image, and those never teach.")
            outlines = file.outlines
            if self._findings or (entry.label_is_from_sheet and not entry.drawing.annotations):
                outlines = tuple(replace(o, label=None) for o in outlines if o.box)
            completed = self._complete_objects(image, outlines)
        (held,) = held_images(self._session, image.dataset_id, [image.id])
        label = entry.findings or (entry.label if entry.label_is_from_sheet else None)
        if self._findings and not any(item.findings for item, _ in held.objects):
            label = findings_of(entry)
        claim = None if repeated else file.claim
        said = entry.details
        if entry.named_patient and not (image.patient or said.patient):
            said = replace(said, patient=entry.named_patient)
        return image.id, self.revise(held, label, said, claim, completed)

    def revise(
        self,
        image: HeldImage,
        label: str | Findings | None,
        said: Details,
        claim: str | None = None,
        has_changed: bool = False,
    ) -> Outcome:
        """Bring an image in line with a sheet's row."""
        for name in as_findings(label).states if label else ():
            checked_name(name)
        label = checked_name(label) if isinstance(label, str) else label
        pseudonym = self._workspace.pseudonym
        revision = compare(image, label, said, pseudonym, overwrite=self._options.overwrite)
        self._recorder.change(image.row, **revision.columns)
        if self._findings and label and revision.label_claim:
            self._add_listed_classes()
            self._findings.revise(image, revision.findings)
        if self._findings and isinstance(label, Findings) and image.objects:
            self._findings.keep_readings([(image.objects[0][0], label)])
        if revision.label and image.objects:
            self._recorder.change(image.objects[0][0], **self._label(Outline(revision.label)))
        elif revision.label:
            self._add_object(image.row, Outline(revision.label))
        if revision.unfit:
            for item in objects_of(self._session, image.row.id):
                if item.status is Status.ACTIVE:
                    self._recorder.change(item, status=Status.EXCLUDED, note=revision.unfit)
                    self.remark(image.name, Outcome.FLAGGED, _left_out(revision.unfit))
        for conflict in revision.conflicts:
            self.remark(image.name, Outcome.CONFLICT, conflict)
        outcome = Outcome.UPDATED if revision.changes or has_changed else Outcome.DUPLICATE
        if outcome is Outcome.UPDATED or claim or revision.label_claim:
            self._write(image.name, outcome, image.row, claim, revision.label_claim)
        return outcome

    def draw(self, image: HeldImage, outlines: tuple[Outline, ...]) -> Outcome:
        """Give an image the objects that came without it."""
        for outline in outlines:
            if outline.label:
                checked_name(outline.label)
        if not self._complete_objects(image.row, outlines):
            return Outcome.DUPLICATE
        self._write(image.name, Outcome.UPDATED, image.row)
        return Outcome.UPDATED

    def remark_on_merged(self, labels: Iterable[str]) -> None:
        """Say which of these labels name a merged class, and where they went."""
        for label in labels:
            if (class_id := self._classes.find(label)) is not None:
                heir = self._session.get_one(Class, class_id).name
                if heir.casefold() != tidy(label).casefold():
                    went = f'This class was merged into "{heir}", so its labels went there.'
                    self.remark(label, Outcome.FLAGGED, went)

    def remark(self, name: str, outcome: Outcome, reason: str) -> None:
        self._write(name, outcome, None, reason=reason)

    def _write(
        self,
        name: str,
        outcome: Outcome,
        image: Image | None,
        claim: str | None = None,
        label_claim: str | None = None,
        reason: str | None = None,
    ) -> None:
        self._files.append(
            {
                "import_id": self._import_id,
                "name": name,
                "outcome": outcome,
                "reason": reason,
                "image_id": image and image.id,
                "claim": claim,
                "label_claim": label_claim,
            }
        )

    def _earlier_imports(self, file: PreparedImage) -> list[tuple[Image, str | None]]:
        query = (
            select(Image, ImportedFile.name, ImportedFile.claim, IS_UNDONE)
            .join(ImportedFile)
            .join(Import)
            .where(Image.picture_digest == file.digest)
            .order_by(Image.id)
        )
        return [
            (image, None if is_undone else claim)
            for image, name, claim, is_undone in self._session.execute(query)
            if image.dataset_id == self._recorder.dataset_id
            and not image.deleted
            and same_name(name, file.entry.file.name)
            and _may_be_one_patient(image, file.columns)
            # A teaching file that comes again as a test file is a new import of those pixels.
            and (file.role is Role.TEACH or image.role is Role.TEST)
        ]

    def _add(self, files: Sequence[PreparedImage]) -> list[int]:
        """Add files as new images, table by table, which is several times faster."""
        self._add_pictures(files)
        self._add_listed_classes()
        images = self._recorder.create_all(
            [
                Image(
                    dataset_id=self._recorder.dataset_id,
                    picture_digest=file.digest,
                    layout=file.layout,
                    role=file.role,
                    **file.columns,
                )
                for file in files
            ]
        )
        pairs = list(zip(files, images, strict=True))
        objects = [
            (row, file.entry) for file, image in pairs for row in self._new_objects(file, image)
        ]
        if self._findings:
            self._findings.create([(row, findings_of(entry)) for row, entry in objects])
        else:
            self._recorder.create_all([row for row, _ in objects])
        for file, image in pairs:
            entry = file.entry
            self._write(entry.file.name, Outcome.ADDED, image, file.claim, _first_claim(entry))
            if image.burned_in:
                self.remark(file.entry.file.name, Outcome.FLAGGED, BURNED_IN)
        return [image.id for image in images]

    def _add_listed_classes(self) -> None:
        """Create an export's classes, empty ones too. Those whose key is free go first."""
        if all(map(self._classes.find, self._listed_classes)):
            return
        here = live_classes(self._session, self._recorder.dataset_id)
        taken = {None, *(row.digit for row in here)}
        for name, digit in sorted(self._listed_classes.items(), key=lambda pair: pair[1] in taken):
            with suppress(UserError):  # a bad name is reported with each image that has it
                self._classes.find_or_create(name, digit)

    def _add_pictures(self, files: Sequence[PreparedImage]) -> None:
        known = select(Picture.digest).where(Picture.digest.in_([file.digest for file in files]))
        stored = set(self._session.scalars(known))
        rows = []
        for new in (file.new_picture for file in files if file.digest not in stored):
            if new is None or not self._workspace.images.path(new.file).exists():
                raise UserError("Its pixels were being erased at that moment: import it again.")
            rows.append(vars(new))
        insert_rows(self._session, Picture, rows)

    def _new_objects(self, file: PreparedImage, image: Image) -> Iterator[Object]:
        whole = () if file.layout is Layout.TABLE else (Outline(None),)
        for outline in file.outlines or whole:
            if file.unfit and outline.status is None:
                self.remark(file.entry.file.name, Outcome.FLAGGED, _left_out(file.unfit))
                yield self._object(image, replace(outline, status=Status.EXCLUDED), file.unfit)
            else:
                yield self._object(image, outline)

    def _add_object(self, image: Image, outline: Outline) -> None:
        self._recorder.create(self._object(image, outline))

    def _object(self, image: Image, outline: Outline, note: str | None = None) -> Object:
        columns = self._label(outline) | self._shape(outline)
        return Object(
            image_id=image.id, status=outline.status or Status.ACTIVE, note=note, **columns
        )

    def _label(self, outline: Outline) -> dict[str, object]:
        if outline.label is None or self._findings:
            return {}
        class_id = self._classes.find_or_create(outline.label)
        return {"class_id": class_id, "label_origin": Origin.IMPORTED}

    def _shape(self, outline: Outline) -> dict[str, object]:
        if outline.mask and outline.confidence is not None:
            return suggested_columns(self._session, outline.mask, outline.confidence)
        if outline.mask:
            return mask_columns(self._session, outline.mask, Origin.IMPORTED)
        return {"box": list(outline.box)} if outline.box else {}

    def _complete_objects(self, image: Image, outlines: tuple[Outline, ...]) -> bool:
        if not outlines:
            return False
        objects = objects_of(self._session, image.id)
        if all(row.class_id is None and row.box is None for row in objects) and not (
            len(objects) == len(outlines) == 1
        ):
            for row in objects:
                self._recorder.change(row, deleted=True)
            for outline in outlines:
                self._add_object(image, outline)
            return True

        pairs = list(zip(objects, outlines, strict=False))
        if len(objects) != len(outlines) or not all(_same_shape(*pair) for pair in pairs):
            raise UserError(f"{ALREADY_HERE} with other objects, which were kept.")
        if not all(self._same_label(*pair) for pair in pairs):
            raise UserError(f"{ALREADY_HERE} with another label, which was kept.")
        changes = [
            self._recorder.change(
                row,
                **(self._label(outline) if row.class_id is None else {}),
                **(self._shape(outline) if not _masked(row) else {}),
            )
            for row, outline in pairs
        ]
        return any(changes)

    def _same_label(self, row: Object, outline: Outline) -> bool:
        return (
            row.class_id is None
            or outline.label is None
            or self._classes.find(outline.label) == row.class_id
        )


def _may_be_one_patient(image: Image, columns: Mapping[str, Any]) -> bool:
    # An image that says nothing of whose it is has the id's plain code, whoever it is of.
    own = (not image.person and columns.get("namesake_of")) or columns["tagged_patient"]
    return len({image.tagged_patient, own} - {None}) < 2


def _first_claim(entry: Entry) -> str | None:
    label = entry.findings or next(iter(entry.labels), None)
    return label_claim(label) if label else None


def _left_out(why: str) -> str:
    return f"{why} It is excluded from training until you include it."


def _masked(row: Object) -> bool:
    return row.mask_origin not in (None, Origin.SUGGESTED)


def _same_shape(row: Object, outline: Outline) -> bool:
    if row.box is None or outline.box is None:
        return True
    if outline.mask and _masked(row):
        return outline.mask.digest == row.mask_digest
    return list(outline.box) == row.box
