"""Teaching an item by photographing it: what to take next, and each photo's outline."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Image, Object, Picture
from db.words import Author, Layout, Origin, Role, Search
from db.workspace import Workspace
from engine.datasets.curation.classes import checked_name, class_ids_by_name, count_classes
from engine.datasets.curation.datasets import Dataset, ensure_dataset
from engine.datasets.curation.history import Recorder
from engine.datasets.curation.near_copies import find_near_copies
from engine.datasets.curation.objects import USABLE, live_objects, mask_columns, suggested_columns
from engine.datasets.curation.snapshots import current_examples
from engine.datasets.intake.entries import Entry
from engine.datasets.intake.importer import import_now
from engine.datasets.intake.plan import ImportOptions, Plan
from engine.datasets.intake.sources.files import InputFile
from engine.datasets.kinds import TRAITS
from engine.datasets.pictures.regions import Region
from engine.inference.recognition.checklists import (
    Checklist,
    ChecklistItem,
    list_checklists,
    save_checklist,
)
from engine.ml.masks.rle import Box, Rle
from engine.ml.segmenters.contract import Proposal

PROMPTS = (
    "Lay it alone on the surface where it is used, and photograph it from above.",
    "Turn it a quarter turn.",
    "Flip it over, or lay it on another side.",
    "Put it on another surface.",
    "Turn it and flip it again, on that surface.",
    "Photograph it at a slant, from where you would stand.",
    "Take it into other light, such as by a window.",
    "Put it back on the first surface, and hold the phone further away.",
)
ANY_MORE = "For any more, choose a surface, a light or a brand that it has not had."
PHOTOS_SHOWN = 24


@dataclass(frozen=True)
class ItemPhoto:
    image_id: int
    picture_digest: str
    size: tuple[int, int]
    mask_digest: str | None
    searched: bool  # for its outline, or it needs no search


def start_kit(workspace: Workspace, name: str, user_id: int) -> Dataset:
    """Make a dataset of the kind that can be inspected, or find the one of this name."""
    kind = next(kind for kind, traits in TRAITS.items() if traits.has_tables)
    return ensure_dataset(workspace, name, kind, user_id)


def prompt_after(photos: int) -> str:
    """Say how to take an item's next photo."""
    return PROMPTS[photos] if photos < len(PROMPTS) else ANY_MORE


def different_photos(workspace: Workspace, dataset: Dataset) -> dict[int, int]:
    """Count the photos that could teach each class, as a run does: copies count once."""
    find_near_copies(workspace, dataset.id)
    with workspace.db.read() as session:
        examples, test_groups = current_examples(session, dataset.id)
    groups = defaultdict(set)
    for example in examples:
        if example.group_id not in test_groups:
            groups[example.class_id].add(example.group_id)
    return {class_id: len(own) for class_id, own in groups.items()}


def find_item(workspace: Workspace, dataset: Dataset, name: str) -> int | None:
    """Find the class that a typed name stands for. None for a new one."""
    with workspace.db.read() as session:
        return class_ids_by_name(session, dataset.id).get(checked_name(name).casefold())


def item_photos(workspace: Workspace, dataset: Dataset, class_id: int) -> list[ItemPhoto]:
    """List the latest photos that show this item alone, the newest first."""
    columns = (Image.id, Picture.digest, Object.mask_digest, Image.search)
    query = (
        live_objects(dataset.id, *columns, Picture.width, Picture.height)
        .join(Picture)
        .where(USABLE, Object.class_id == class_id)
        .where(Image.layout == Layout.SINGLE, Image.role == Role.TEACH)
        .order_by(Image.id.desc())
    )
    with workspace.db.read() as session:
        return [
            ItemPhoto(key, digest, (width, height), mask, searched=bool(mask or search))
            for key, digest, mask, search, width, height in session.execute(
                query.limit(PHOTOS_SHOWN)
            )
        ]


def add_item_photo(
    workspace: Workspace, dataset: Dataset, name: str, data: bytes, user_id: int
) -> None:
    """Import one photo of an item, whose class is made if it is new."""
    entry = Entry(InputFile("from-a-phone.jpg", partial(bytes, data)), checked_name(name))
    options = ImportOptions(role=Role.TEACH, suggest_masks=False)
    report = import_now(workspace, dataset, Plan([entry]), options, user_id)
    if report.skipped:
        raise UserError(report.skipped[0].reason)
    if not report.added:
        raise UserError("That photo is in the dataset already. Take another.")


def region_of(workspace: Workspace, image_id: int) -> Region:
    """Give the part of an item's photo that a run outlines, so that both get the same outline."""
    with workspace.db.read() as session:
        row = _subject(session, image_id)
        box, picture = Box(*row.box) if row.box else None, row.image.picture
        return Region(Layout.SINGLE, picture.digest, picture.file, box, None)


def keep_outline(workspace: Workspace, image_id: int, found: Proposal | None, user_id: int) -> None:
    """Keep what the search outlined as a suggestion, unless the item has a mask by now."""
    with workspace.db.write() as session:
        row = _subject(session, image_id)
        row.image.search = Search.FOUND if found else Search.FAILED
        if found and row.mask_digest is None:
            recorder = Recorder(
                session, row.image.dataset_id, user_id, "suggest mask", Author.MODEL
            )
            recorder.change(row, **suggested_columns(session, found.mask, found.confidence))


def correct_outline(workspace: Workspace, image_id: int, mask: Rle, user_id: int) -> None:
    """Give the item the outline that a person pointed at."""
    with workspace.db.write() as session:
        row = _subject(session, image_id)
        recorder = Recorder(session, row.image.dataset_id, user_id, "mask")
        recorder.change(row, **mask_columns(session, mask, Origin.ACCEPTED))


def first_checklist(workspace: Workspace, dataset: Dataset, user_id: int) -> Checklist:
    """Give a dataset's first checklist. If it has none, make one of one of each item."""
    if not list_checklists(workspace, dataset):
        rows = count_classes(workspace, dataset.id)
        listed = [ChecklistItem(row.name, class_id=row.id) for row in rows if row.objects]
        save_checklist(workspace, dataset, dataset.name, listed, user_id)
    return list_checklists(workspace, dataset)[0]


def _subject(session: Session, image_id: int) -> Object:
    query = select(Object).join(Image).where(Image.id == image_id, Image.layout == Layout.SINGLE)
    if (row := session.scalar(query.where(~Image.deleted, ~Object.deleted).limit(1))) is None:
        raise UserError("That photo has been removed.")
    return row
