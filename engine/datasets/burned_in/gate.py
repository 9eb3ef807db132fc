"""The one check that pixels pass before they leave in a file: searched, and not held back."""

from collections.abc import Collection

from sqlalchemy import select

from db.tables import Image
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.progress import Progress, part
from engine.datasets.burned_in.search import search_now


def may_leave(workspace: Workspace, image_ids: Collection[int], progress: Progress) -> set[int]:
    """Search the images that are not yet searched, and return those that are free of text."""
    free: set[int] = set()
    batches = list(in_batches(sorted(image_ids)))
    for number, some in enumerate(batches):
        among = Image.id.in_(some)
        search_now(
            workspace, among, part(progress, number / len(batches), (number + 1) / len(batches))
        )
        query = select(Image.id).where(among, Image.text_searched, ~Image.has_text)
        with workspace.db.read() as session:
            free.update(session.scalars(query))
    return free
