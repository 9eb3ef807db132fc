"""Blacks out the text that the search found: on one picture, or on all of a device's films."""

from collections.abc import Mapping, Sequence

from sqlalchemy import select

from db.errors import UserError
from db.tables import Image, Picture
from db.words import UserRole
from db.workspace import Workspace
from engine.basics.progress import Progress, silent
from engine.datasets.burned_in.search import search_now
from engine.datasets.curation.history import Recorder
from engine.ml.masks.rle import Box
from engine.operations.blackout import CHANGED, blacken
from engine.operations.erasure import finish_erasure


def pictures_of_the_device(workspace: Workspace, image_id: int) -> list[str]:
    """List the dataset's pictures of an image's source, device and size, with its own last."""
    with workspace.db.read() as session:
        image = session.get(Image, image_id)
        if image is None or image.picture_digest is None:
            raise UserError(CHANGED)
        same = (
            select(Image.picture_digest)
            .filter_by(dataset_id=image.dataset_id, deleted=False)
            .filter_by(source=image.source, device=image.device)
            .join(Picture)
            .filter_by(width=image.picture.width, height=image.picture.height)
        )
        others = set(filter(None, session.scalars(same))) - {image.picture_digest}
        return [*sorted(others), image.picture_digest]


def black_out_text(
    workspace: Workspace,
    dataset_id: int,
    places: Mapping[str, Sequence[Box]],
    user_id: int,
    progress: Progress = silent,
) -> None:
    """Black out these places of each picture, and take away the mark of its images.

    Found text that touches a place goes whole, since one name is longer than another. The images
    are searched again before they leave, in case any is left.
    """
    workspace.db.require(UserRole.ADMINISTRATOR)
    try:
        for number, (digest, boxes) in enumerate(places.items()):
            progress("Blacking out text", number / len(places))
            among = (Image.dataset_id == dataset_id) & (Image.picture_digest == digest)
            search_now(workspace, among, silent)
            with workspace.db.read() as session:
                images = session.scalars(select(Image).where(among)).all()
            if not images:
                raise UserError(CHANGED)
            found = {Box(*box) for image in images for box in image.text_boxes or []}
            whole = [*boxes, *(box for box in found if any(_touch(box, b) for b in boxes))]
            blacken(workspace, digest, whole, user_id)
            with workspace.db.write() as session:
                recorder = Recorder(session, dataset_id, user_id, "mark text")
                for row in (session.get_one(Image, image.id) for image in images):
                    recorder.change(row, burned_in=False)
                    left = [box for box in row.text_boxes or [] if Box(*box) not in whole]
                    row.text_boxes, row.text_searched = left or None, False
    finally:
        finish_erasure(workspace)


def _touch(a: Box, b: Box) -> bool:
    return (
        a.x < b.x + b.width
        and b.x < a.x + a.width
        and a.y < b.y + b.height
        and b.y < a.y + a.height
    )
