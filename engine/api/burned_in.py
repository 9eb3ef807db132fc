"""A dataset's images with burned-in text: listing them, blacking it out, and clearing them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import select

from db.errors import UserError
from db.tables import Image
from db.workspace import Workspace as Store
from engine.analysis.results.sections import Section
from engine.api.frames import frame
from engine.api.outcome import Outcome
from engine.basics.progress import Progress
from engine.basics.wording import counted
from engine.datasets.burned_in.search import search_dataset
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.file_names import names_of
from engine.ml.masks.rle import Box
from engine.operations.text_blackout import black_out_text

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True)
class HeldImage:
    id: int
    file: str
    picture: str
    boxes: list[Box]  # none, if only a tag or a person marked it


@dataclass(frozen=True, repr=False)
class BurnedIn(Outcome):
    held: list[HeldImage]

    def table(self) -> "pd.DataFrame":
        """Give a row for each image that is held back, with its boxes as x, y, width, height."""
        return frame(self.to_dict()["held_back"], ["image", "file", "boxes"])

    def to_dict(self) -> dict[str, Any]:
        return {
            "held_back": [
                {"image": each.id, "file": each.file, "boxes": [*map(list, each.boxes)]}
                for each in self.held
            ]
        }

    def sections(self) -> Iterator[Section]:
        rows = [{"File": each.file, "Boxes": str(len(each.boxes))} for each in self.held]
        yield Section(f"Held back for burned-in text: {counted(len(rows), 'image')}.", rows=rows)


def decide_on_text(
    store: Store,
    dataset_id: int,
    black_out: Sequence[str],
    clear: Sequence[str],
    progress: Progress,
) -> BurnedIn:
    """Search the dataset, black out or clear the files that are named, and list what is left."""
    held = _held(store, dataset_id, progress)
    if not (black_out or clear):
        return BurnedIn(held)
    blackened, cleared = _named(held, black_out), _named(held, clear)
    if unboxed := [each.file for each in blackened if not each.boxes]:
        raise UserError(f"No text was found in {unboxed[0]}: black it out in the editor.")
    if blackened:
        places = {each.picture: each.boxes for each in blackened}
        black_out_text(store, dataset_id, places, store.owner_id, progress)
    Selection(store, dataset_id, [each.id for each in cleared], store.owner_id).mark_burned_in(
        False
    )
    return BurnedIn(_held(store, dataset_id, progress))


def _held(store: Store, dataset_id: int, progress: Progress) -> list[HeldImage]:
    live = (Image.dataset_id == dataset_id) & ~Image.deleted
    search_dataset(store, dataset_id, progress)
    with store.db.read() as session:
        images = session.scalars(select(Image).where(live, Image.has_text).order_by(Image.id)).all()
        names = names_of(session, [image.id for image in images])
    return [
        HeldImage(i.id, names[i.id], i.picture_digest or "", [Box(*b) for b in i.text_boxes or []])
        for i in images
    ]


def _named(held: list[HeldImage], files: Sequence[str]) -> list[HeldImage]:
    wanted = set(files)
    if unknown := sorted(wanted - {each.file for each in held}):
        raise UserError(f'No image called "{unknown[0]}" is held back for text.')
    return [each for each in held if each.file in wanted]
