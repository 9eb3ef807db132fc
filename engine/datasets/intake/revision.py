"""What a sheet would change about an image that is here already, and where the two conflict."""

import hashlib
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import exists, select
from sqlalchemy.orm import Session

from db.tables import Action, Class, Dataset, Image, Import, ImportedFile, Object
from db.words import Layout, Origin
from engine.datasets.curation.classes import class_ids_by_name
from engine.datasets.curation.file_names import names_of
from engine.datasets.curation.findings import State, states_of
from engine.datasets.decoding.details import Details, Pseudonym, merged
from engine.datasets.decoding.views import unfit_view
from engine.datasets.intake.said_findings import Findings

DETAILS = (
    *("patient", "tagged_patient", "namesake_of", "accession"),
    *("source", "view", "device", "columns"),
)
IS_UNDONE = exists().where(Action.undoes_id == Import.action_id)


@dataclass(frozen=True)
class HeldImage:
    row: Image
    name: str = field(repr=False)
    objects: list[tuple[Object, str | None]]  # each with its class's name
    label_claim: str | None  # of the latest import that gave it a label, and was not undone
    class_ids: dict[str, int] = field(repr=False)  # by case-folded name, merged classes' too
    has_findings: bool  # its dataset has, in place of one class a film


@dataclass
class Revision:
    columns: dict[str, Any] = field(default_factory=dict)
    label: str | None = None
    findings: dict[str, State] = field(default_factory=dict)  # those that change, by name
    unfit: str | None = None
    conflicts: list[str] = field(default_factory=list)
    label_claim: str | None = None  # to remember, unless it was turned down or is no news

    @property
    def changes(self) -> bool:
        return bool(self.columns or self.label or self.findings)


def label_claim(label: str | Findings) -> str:
    words = label if isinstance(label, str) else label.in_words
    return hashlib.sha256(words.casefold().encode()).hexdigest()


def held_images(session: Session, dataset_id: int, ids: Collection[int]) -> list[HeldImage]:
    """Load what a dataset holds of a batch of its images."""
    wanted = [Image.dataset_id == dataset_id, ~Image.deleted, Image.id.in_(ids)]
    images = session.scalars(select(Image).where(*wanted).order_by(Image.id)).all()
    names = names_of(session, [image.id for image in images])
    objects: dict[int, list[tuple[Object, str | None]]] = defaultdict(list)
    labelled = select(Object, Class.name).join(Image).outerjoin(Class, Object.class_id == Class.id)
    for item, name in session.execute(labelled.where(*wanted, ~Object.deleted)):
        objects[item.image_id].append((item, name))
    claims = (
        select(ImportedFile.image_id, ImportedFile.label_claim)
        .join(Image)
        .join(Import, Import.id == ImportedFile.import_id)
        .where(*wanted, ImportedFile.label_claim.is_not(None), ~IS_UNDONE)
        .order_by(ImportedFile.id)
    )
    latest = {image_id: claim for image_id, claim in session.execute(claims)}
    class_ids = class_ids_by_name(session, dataset_id)
    of_dataset = class_ids, session.get_one(Dataset, dataset_id).has_findings
    return [HeldImage(i, names[i.id], objects[i.id], latest.get(i.id), *of_dataset) for i in images]


def compare(
    image: HeldImage,
    label: str | Findings | None,
    said: Details,
    pseudonym: Pseudonym,
    *,
    overwrite: bool,
) -> Revision:
    """Work out what a row changes. It replaces an imported label, and more only if told to."""
    known = {name: getattr(image.row, name) for name in DETAILS}
    columns, disputed = merged(known, said, pseudonym, replace=overwrite)
    if "patient" in disputed and not overwrite:
        # Most likely another film of the same name, so nothing of the row applies.
        return Revision(conflicts=["The sheet gives it another patient, so it was left as it is."])
    result = "which replaces the one that it had" if overwrite else "but it keeps its own"
    revision = Revision(
        columns,
        unfit=unfit_view(columns.get("view")) if image.row.layout is Layout.FILM else None,
        conflicts=[f"The sheet gives it another {name}, {result}." for name in disputed],
    )
    # The same word again is no news, though the label was corrected or its class renamed since.
    if not label or (not overwrite and label_claim(label) == image.label_claim):
        return revision
    if isinstance(label, str) and not image.has_findings:
        _compare_label(revision, image, label, overwrite)
    else:
        revision.label_claim = label_claim(label)
        _compare_findings(revision, image, as_findings(label), overwrite)
    return revision


def as_findings(label: str | Findings) -> Findings:
    return Findings.of_labels([label]) if isinstance(label, str) else label


def _compare_findings(
    revision: Revision, image: HeldImage, said: Findings, overwrite: bool
) -> None:
    """Fill in what was not read. What differs is replaced, unless a person has read the film."""
    item = image.objects[0][0] if image.objects else None
    held = states_of(item.findings if item else None)
    is_kept = item and item.label_origin is not Origin.IMPORTED and not overwrite
    spelled = {name.casefold(): name for name in said.states}
    # A finding that the dataset lacks yet stands under a number that no class has.
    ids = {name: -place for place, name in enumerate(spelled, 1)} | image.class_ids
    names = {key: spelled.get(name, name) for name, key in reversed(ids.items())}
    for key, state in said.by_id(ids).items():
        if (now := held.get(key)) is state:
            continue
        if now:
            result = f"but it stays {now}, as given here" if is_kept else f"in place of {now}"
            revision.conflicts.append(f'The sheet says that "{names[key]}" is {state}, {result}.')
        if not (now and is_kept):
            revision.findings[names[key]] = state


def _compare_label(revision: Revision, image: HeldImage, label: str, overwrite: bool) -> None:
    class_id = image.class_ids.get(label.casefold())
    if class_id and {item.class_id for item, _ in image.objects} == {class_id}:
        revision.label_claim = label_claim(label)
        return
    if len(image.objects) > 1:
        revision.conflicts.append("It has several objects, and a row cannot tell which it means.")
        return
    item, name = image.objects[0] if image.objects else (None, None)
    if item and name and item.label_origin is not Origin.IMPORTED and not overwrite:
        revision.conflicts.append(f'The sheet says "{label}", but it keeps "{name}", given here.')
        return
    if name:
        revision.conflicts.append(f'The sheet says "{label}", which replaces "{name}".')
    revision.label, revision.label_claim = label, label_claim(label)
