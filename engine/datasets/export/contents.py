"""What an export holds, whatever its format. It is read at one moment, and has no real id in it."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TypeAlias

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Image, Object, Picture
from db.words import Layout, Origin, Role, Status
from db.workspace import Workspace
from engine.basics.progress import Progress, silent
from engine.basics.wording import counted
from engine.datasets.burned_in.gate import may_leave
from engine.datasets.curation.classes import live_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.file_names import names_of
from engine.datasets.curation.findings import State, states_of
from engine.datasets.curation.fold_plans import latest_folds
from engine.datasets.curation.grouping import image_groups
from engine.datasets.curation.objects import ONLY_SUGGESTED, live_objects
from engine.datasets.curation.patients import exported_code
from engine.datasets.export.names import Namer
from engine.datasets.intake.names import without_extension
from engine.datasets.pictures.regions import load_masks
from engine.ml.masks.rle import Box, Rle

File: TypeAlias = tuple[str, bytes]  # a path within the export, and what is in it

FOLDS_WITHOUT_A_RUN = 5


class Use(StrEnum):
    TEACH = "teach"
    TEST = "test"  # a test image, or one in its group
    UNLABELLED = "unlabelled"
    SET_ASIDE = "set-aside"  # unsure or excluded


@dataclass(frozen=True, slots=True)
class ExportedObject:
    label: str | None
    box: Box | None  # with none, it is the whole image
    mask: Rle | None
    status: Status
    # The mask and confidence of an unsure or excluded object that nothing else places on its table.
    suggestion: tuple[Rle, float] | None = None
    findings: dict[str, State] = field(default_factory=dict)  # in place of a label

    @property
    def labels(self) -> list[str]:
        """Its class, or the findings that are present."""
        present = [name for name, state in self.findings.items() if state is State.PRESENT]
        return [self.label] if self.label else present

    @property
    def is_labelled(self) -> bool:
        return bool(self.label or self.findings)

    @property
    def is_usable(self) -> bool:
        return self.is_labelled and self.status is Status.ACTIVE


@dataclass(frozen=True, slots=True)
class ExportedImage:
    id: int
    stem: str  # its path without a suffix, which is unique and valid on any system
    stored: str  # its file in the image store
    width: int
    height: int
    bits: int
    layout: Layout
    role: Role
    use: Use
    patient: str | None  # a part of the keyed hash
    source: str | None
    view: str | None
    device: str | None
    columns: dict[str, str]
    burned_in: bool
    items: list[ExportedObject]
    group: int
    fold: int | None = None  # of an image that teaches

    @property
    def findings(self) -> dict[str, State]:
        return {name: state for item in self.items for name, state in item.findings.items()}

    @property
    def suffix(self) -> str:
        return self.stored[self.stored.rindex(".") :]


@dataclass(frozen=True)
class ExportContents:
    classes: dict[str, int | None]  # from each name to its key
    images: list[ExportedImage]
    held_back: int  # images that may have a name in their pixels
    has_original_names: bool
    has_findings: bool  # its classes are findings, of which a film has several

    def describe(self, form: str) -> str:
        names = ", with their file names" if self.has_original_names else ""
        return f"{counted(len(self.images), 'image')} as {form}{names}"


def read_contents(
    workspace: Workspace,
    dataset: Dataset,
    *,
    original_names: bool,
    with_burned_in: bool,
    progress: Progress = silent,
) -> ExportContents:
    """Read what to export, once it is searched for text. Notes may name anyone, and stay behind."""
    groups = image_groups(workspace, dataset.id)
    free = may_leave(workspace, groups, progress)
    run_folds = latest_folds(workspace, dataset.id)
    live = (
        select(Image.id, Image.layout, Image.role, Image.patient, Image.columns)
        .add_columns(Image.source, Image.view, Image.device)
        .add_columns(Picture.file, Picture.width, Picture.height, Picture.bits)
        .join(Picture)
        .where(Image.dataset_id == dataset.id, ~Image.deleted)
    )
    with workspace.db.read() as session:
        classes = live_classes(session, dataset.id)
        rows = [row for row in session.execute(live.order_by(Image.id)) if row.id in groups]
        objects = list(_objects(session, dataset.id, {row.id: row.name for row in classes}))
        names = names_of(session, list(groups)) if original_names else {}

    items = defaultdict(list)
    folds: dict[int, int] = {}
    for object_id, image_id, item in objects:
        items[image_id].append(item)
        if object_id in run_folds and image_id in groups:
            folds.setdefault(groups[image_id], run_folds[object_id])
    tested = {groups[image.id] for image in rows if image.role is Role.TEST}
    namer = Namer()
    images = [
        ExportedImage(
            id=image.id,
            stem=namer.path(without_extension(names.get(image.id, f"image-{image.id}"))),
            stored=image.file,
            width=image.width,
            height=image.height,
            bits=image.bits,
            layout=image.layout,
            role=image.role,
            use=_use(items[image.id], groups[image.id] in tested),
            patient=exported_code(image.patient),
            source=image.source,
            view=image.view,
            device=image.device,
            columns=image.columns or {},
            burned_in=image.id not in free,
            items=items[image.id],
            group=groups[image.id],
        )
        for image in rows
        if with_burned_in or image.id in free
    ]
    if not images:
        but = ", but for those held back for burned-in text" if rows else ""
        raise UserError(f'"{dataset.name}" has no image to export{but}.')
    return ExportContents(
        {row.name: row.digit for row in classes},
        _in_folds(images, folds),
        len(rows) - len(images),
        original_names,
        dataset.has_findings,
    )


def _objects(
    session: Session, dataset_id: int, names: dict[int, str]
) -> Iterator[tuple[int, int, ExportedObject]]:
    """Read the objects with their ids and images. A suggestion counts only if it was set aside."""
    query = (
        live_objects(dataset_id, Object.id, Object.image_id, Object.class_id, Object.findings)
        .add_columns(Object.status, Object.box, Object.mask_digest, Object.mask_origin)
        .add_columns(Object.confidence, ONLY_SUGGESTED.label("only_suggested"))
        .order_by(Object.id)
    )
    rows = session.execute(query.where(~ONLY_SUGGESTED | (Object.status != Status.ACTIVE))).all()
    masks = load_masks(session, [row.mask_digest for row in rows if row.mask_digest])
    for row in rows:
        label, mask = names.get(row.class_id), masks.get(row.mask_digest)
        if mask and row.only_suggested:
            item = ExportedObject(label, mask.box, None, row.status, (mask, row.confidence))
        else:
            given = None if row.mask_origin is Origin.SUGGESTED else mask
            states = states_of(row.findings)
            findings = {name: states[key] for key, name in names.items() if key in states}
            box = row.box and Box(*row.box)
            item = ExportedObject(label, box, given, row.status, findings=findings)
        yield row.id, row.image_id, item


def _use(items: list[ExportedObject], is_tested: bool) -> Use:
    if any(item.is_usable for item in items):
        return Use.TEST if is_tested else Use.TEACH
    is_set_aside = any(item.status is not Status.ACTIVE for item in items)
    return Use.SET_ASIDE if is_set_aside else Use.UNLABELLED


def _in_folds(images: list[ExportedImage], of_run: dict[int, int]) -> list[ExportedImage]:
    """Give each group its fold in the latest run, or else that where its class is scarcest."""
    labels: dict[int, Counter[str]] = defaultdict(Counter)
    for image in images:
        if image.use is Use.TEACH:
            usable = [item for item in image.items if item.is_usable]
            labels[image.group].update(name for item in usable for name in item.labels or [""])
    numbers = range(1, max(of_run.values(), default=0) + 1) or range(1, FOLDS_WITHOUT_A_RUN + 1)
    held: dict[int, Counter[str]] = {number: Counter() for number in numbers}
    folds = {}
    for group in sorted(labels, key=lambda group: (group not in of_run, -labels[group].total())):
        ((label, _),) = labels[group].most_common(1)
        folds[group] = of_run.get(group) or min(
            held, key=lambda n: (held[n][label], held[n].total())
        )
        held[folds[group]] += labels[group]
    return [replace(i, fold=folds[i.group]) if i.use is Use.TEACH else i for i in images]
