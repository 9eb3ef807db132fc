"""The quick half of importing a file: its rows, and what to do if it was imported before."""

from sqlalchemy import select

from db.errors import UserError
from db.store import ImageStore
from db.tables import Image, ImportedFile, Object, Picture
from db.words import Layout, Origin, Outcome, Role
from engine.curation.classes import ClassFinder
from engine.curation.history import Recorder
from engine.curation.objects import mask_columns, objects_of
from engine.intake.coco import Outline
from engine.intake.files import same_name
from engine.intake.prepare import Prepared


class Registrar:
    """Enters prepared files into a dataset, within one transaction.

    The same pixels under another name are a copy, and get an image of their own, with their own
    label and patient. The same pixels under the same name are the same file: a new import may
    fill in what was missing, but never overwrites what is there.
    """

    def __init__(self, recorder: Recorder, import_id: int, store: ImageStore) -> None:
        self._store = store
        self._recorder = recorder
        self._session = recorder.session
        self._import_id = import_id
        self._classes = ClassFinder(recorder)

    def enter(self, file: Prepared, *, role_was_asked: bool) -> Outcome:
        """Raises, having changed nothing, if the file contradicts its earlier import."""
        earlier = self._earlier_imports(file)
        if any(claim == file.claim for _, claim in earlier):
            return Outcome.DUPLICATE
        if earlier:
            image = earlier[0][0]
            if role_was_asked and image.role is not file.role:
                raise UserError("It is already here as a test image, and those never teach.")
            outcome = Outcome.UPDATED if self._complete(image, file) else Outcome.DUPLICATE
        else:
            image, outcome = self._add(file), Outcome.ADDED
        self._session.add(
            ImportedFile(
                import_id=self._import_id,
                name=file.name,
                outcome=outcome,
                image_id=image.id,
                claim=file.claim,
            )
        )
        return outcome

    def _earlier_imports(self, file: Prepared) -> list[tuple[Image, str | None]]:
        query = (
            select(Image, ImportedFile.name, ImportedFile.claim)
            .join(ImportedFile)
            .where(Image.picture_digest == file.picture.digest)
            .order_by(Image.id)
        )
        return [
            (image, claim)
            for image, name, claim in self._session.execute(query)
            if image.dataset_id == self._recorder.dataset_id
            and not image.deleted
            and same_name(name, file.name)
            # A teaching file that comes again as a test file is a new import of those pixels.
            and (file.role is Role.TEACH or image.role is Role.TEST)
        ]

    def _add(self, file: Prepared) -> Image:
        if self._session.get(Picture, file.picture.digest) is None:
            if not self._store.path(file.picture.file).exists():
                raise UserError("Its pixels were being erased at that moment: import it again.")
            self._session.merge(file.picture)
        image = self._recorder.create(
            Image(
                dataset_id=self._recorder.dataset_id,
                picture_digest=file.picture.digest,
                layout=file.layout,
                role=file.role,
                **file.details,
            )
        )
        whole = () if file.layout is Layout.TABLE else (Outline(None),)
        for outline in file.outlines or whole:
            self._add_object(image, outline)
        return image

    def _add_object(self, image: Image, outline: Outline) -> None:
        self._recorder.create(
            Object(image_id=image.id, **self._label(outline), **self._shape(outline))
        )

    def _label(self, outline: Outline) -> dict[str, object]:
        if outline.label is None:
            return {}
        class_id = self._classes.find_or_create(outline.label)
        return {"class_id": class_id, "label_origin": Origin.IMPORTED}

    def _shape(self, outline: Outline) -> dict[str, object]:
        if outline.mask:
            return mask_columns(self._session, outline.mask, Origin.IMPORTED)
        return {"box": list(outline.box)} if outline.box else {}

    def _complete(self, image: Image, file: Prepared) -> bool:
        for name, value in file.details.items():
            known = getattr(image, name)
            if value and known and value.casefold() != known.casefold():
                raise UserError(f"It is already here with another {name}, which was kept.")
        changed = self._complete_objects(image, file.outlines)
        blanks = {name: value for name, value in file.details.items() if not getattr(image, name)}
        return self._recorder.change(image, **blanks) or changed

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
            raise UserError("It is already here with other objects, which were kept.")
        if not all(self._same_label(*pair) for pair in pairs):
            raise UserError("It is already here with another label, which was kept.")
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


def _masked(row: Object) -> bool:
    return row.mask_origin not in (None, Origin.SUGGESTED)


def _same_shape(row: Object, outline: Outline) -> bool:
    if row.box is None or outline.box is None:
        return True
    if outline.mask and _masked(row):
        return outline.mask.digest == row.mask_digest
    return list(outline.box) == row.box
