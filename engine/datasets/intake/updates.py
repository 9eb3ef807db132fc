"""Rows and masks that came without their images: they are about those that the dataset has."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from PIL.Image import Transpose
from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Image, ImportedFile, Object
from db.words import Outcome
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.objects import HAS_LABEL
from engine.datasets.decoding.details import Details
from engine.datasets.intake.entries import Remark
from engine.datasets.intake.labels.matching import Catalogue, NotFound, match_rows
from engine.datasets.intake.labels.sheets import Row
from engine.datasets.intake.plan import LEFT_OUT, LooseDrawing, Plan
from engine.datasets.intake.revision import HeldImage, compare, held_images

ONLY_WHAT_CAME = (
    "Rows and masks apply to the images that came with them. To update images that the dataset "
    "has already, import the sheet or the masks alone."
)
ANOTHER_PATIENT = "The row gives it another patient, so it may mean another film."
NO_DATASET = 0  # an id under which nothing is found


@dataclass(frozen=True)
class StoredFrame:
    size: tuple[int, int]
    turn: Transpose | None


@dataclass
class Updates:
    """The changes that a sheet or masks make to earlier images, by image id."""

    rows: dict[int, Row] = field(default_factory=dict)
    drawings: list[tuple[int, LooseDrawing]] = field(default_factory=list)
    skipped: list[Remark] = field(default_factory=list)
    missing: list[Remark] = field(default_factory=list)
    unlisted: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    # What the rows would do if nothing changes meanwhile.
    changing: int = 0
    conflicts: list[Remark] = field(default_factory=list)

    @property
    def size(self) -> int:
        return len({*self.rows, *(image_id for image_id, _ in self.drawings)})


def plan_updates(
    workspace: Workspace, dataset: Dataset | None, plan: Plan, *, overwrite: bool
) -> Updates:
    """Plan changes to earlier images. A sheet that comes with images changes only those.

    Otherwise the sheet of a patient's new films would also relabel their old ones.
    """
    updates = Updates()
    if not (plan.rows or plan.drawings):
        return updates
    if dataset and plan.brings_images:
        updates.notes.append(ONLY_WHAT_CAME)
    dataset_id = dataset.id if dataset and not plan.brings_images else NO_DATASET
    with workspace.db.read() as session:
        catalogue = _catalogue(workspace, session, dataset_id)
        matches, names = match_rows(plan.rows, catalogue), catalogue.name_of
        for image, said in _matched(session, dataset_id, matches.agreed):
            if said.left_out:
                updates.skipped.append(Remark(image.name, LEFT_OUT))
                continue
            updates.rows[image.row.id] = said
            label = said.findings or said.label
            revision = compare(image, label, said, workspace.pseudonym, overwrite=overwrite)
            updates.changing += revision.changes
            updates.conflicts += [Remark(image.name, text) for text in revision.conflicts]
        if plan.rows:
            unlabelled = _unlabelled(session, dataset_id)
            unlisted = (key for key in unlabelled if key not in matches.agreed)
            updates.unlisted = [names[key] for key in unlisted if key in names]
    updates.notes += matches.notes
    updates.skipped += [Remark(names[key], why) for key, why in matches.disputed.items()]
    updates.missing += [
        Remark(said.file or said.place, why)
        for said, why in (matches.missing | matches.ambiguous).items()
        if not said.left_out
    ]

    for loose in plan.drawings:
        try:
            updates.drawings.append((catalogue.first_named(loose.names), loose))
        except UserError as error:
            is_stray_mask = loose.drawing.mask and isinstance(error, NotFound)
            why = "It is a mask, and no image has its name." if is_stray_mask else str(error)
            updates.missing.append(Remark(loose.file, why))
    return updates


def match_held_images(
    workspace: Workspace, dataset: Dataset, rows: Sequence[Row]
) -> tuple[dict[int, Row], list[Remark], list[str]]:
    """Match rows to a dataset's images, changing nothing. Also gives the rest, and any notes."""
    with workspace.db.read() as session:
        catalogue = _catalogue(workspace, session, dataset.id)
        matches = match_rows(rows, catalogue)
        refused = dict(matches.disputed)
        with_patient = {key: row for key, row in matches.agreed.items() if row.patient}
        for image, row in _matched(session, dataset.id, with_patient):
            whose = Details(patient=row.patient)
            if compare(image, None, whose, workspace.pseudonym, overwrite=False).conflicts:
                refused[image.row.id] = ANOTHER_PATIENT
    unmatched = (matches.missing | matches.ambiguous).items()
    unused = [Remark(row.file or row.place, why) for row, why in unmatched]
    return (
        {key: row for key, row in matches.agreed.items() if key not in refused},
        unused + [Remark(catalogue.name_of[key], why) for key, why in refused.items()],
        matches.notes,
    )


def _catalogue(workspace: Workspace, session: Session, dataset_id: int) -> Catalogue[int]:
    """List a dataset's images by their names and ids, and read nothing else of them."""
    namesakes: dict[int, str | None] = {}
    catalogue: Catalogue[int] = Catalogue(
        workspace.pseudonym, lambda keys: len({namesakes.get(key) for key in keys})
    )
    query = (
        select(Image.id, ImportedFile.name, Image.accession)
        .add_columns(Image.patient, Image.tagged_patient, Image.namesake_of)
        .join(ImportedFile)
        .where(Image.dataset_id == dataset_id, ~Image.deleted)
        .where(ImportedFile.outcome == Outcome.ADDED)
    )
    rows = session.connection().execute(query.order_by(Image.id))
    for key, name, accession, patient, tagged, namesake_of in rows:
        catalogue.add(key, name, (patient, tagged, namesake_of), accession)
        if namesake_of:
            namesakes[key] = tagged
    return catalogue


def _matched(
    session: Session, dataset_id: int, rows: Mapping[int, Row]
) -> Iterator[tuple[HeldImage, Row]]:
    """Load the rows' images, in the rows' order and a batch at a time."""
    for some in in_batches(rows):
        images = {image.row.id: image for image in held_images(session, dataset_id, some)}
        yield from ((images[key], rows[key]) for key in some)


def _unlabelled(session: Session, dataset_id: int) -> Iterable[int]:
    has_label = exists().where(Object.image_id == Image.id, ~Object.deleted, HAS_LABEL)
    query = select(Image.id).where(Image.dataset_id == dataset_id, ~Image.deleted, ~has_label)
    return session.scalars(query.order_by(Image.id))
