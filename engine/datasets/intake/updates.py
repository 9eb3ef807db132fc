"""Rows and masks that came without their images: they are about those that the dataset has."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from PIL import Image

from db.errors import UserError
from db.workspace import Workspace
from engine.datasets.curation.datasets import Dataset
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


@dataclass(frozen=True)
class StoredFrame:
    size: tuple[int, int]
    turn: Image.Transpose | None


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
    images = {}
    if dataset and plan.brings_images:
        updates.notes.append(ONLY_WHAT_CAME)
    elif dataset:
        with workspace.db.read() as session:
            images = {image.row.id: image for image in held_images(session, dataset.id)}
    catalogue = _catalogue(workspace, images.values())
    matches = match_rows(plan.rows, catalogue)
    updates.notes += matches.notes
    for key, said in matches.agreed.items():
        if said.left_out:
            updates.skipped.append(Remark(images[key].name, LEFT_OUT))
            continue
        updates.rows[key] = said
        label = said.findings or said.label
        revision = compare(images[key], label, said, workspace.pseudonym, overwrite=overwrite)
        updates.changing += revision.changes
        updates.conflicts += [Remark(images[key].name, text) for text in revision.conflicts]
    updates.skipped += [Remark(images[key].name, why) for key, why in matches.disputed.items()]
    updates.missing += [
        Remark(said.file or said.place, why)
        for said, why in (matches.missing | matches.ambiguous).items()
        if not said.left_out
    ]
    if plan.rows:
        updates.unlisted = [
            image.name
            for key, image in images.items()
            if key not in matches.agreed
            and not any(name or item.findings for item, name in image.objects)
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
        images = {image.row.id: image for image in held_images(session, dataset.id)}
    matches = match_rows(rows, _catalogue(workspace, images.values()))
    matched, refused = {}, dict(matches.disputed)
    for key, row in matches.agreed.items():
        whose = Details(patient=row.patient)
        if compare(images[key], None, whose, workspace.pseudonym, overwrite=False).conflicts:
            refused[key] = "The row gives it another patient, so it may mean another film."
        else:
            matched[key] = row
    unmatched = (matches.missing | matches.ambiguous).items()
    unused = [Remark(row.file or row.place, why) for row, why in unmatched]
    return (
        matched,
        unused + [Remark(images[k].name, why) for k, why in refused.items()],
        matches.notes,
    )


def _catalogue(workspace: Workspace, images: Iterable[HeldImage]) -> Catalogue[int]:
    namesakes: dict[int, str | None] = {}
    catalogue: Catalogue[int] = Catalogue(
        workspace.pseudonym, lambda keys: len({namesakes.get(key) for key in keys})
    )
    for image in images:
        row = image.row
        patients = (row.patient, row.tagged_patient, row.namesake_of)
        catalogue.add(row.id, image.name, patients, row.accession)
        if row.namesake_of:
            namesakes[row.id] = row.tagged_patient
    return catalogue
