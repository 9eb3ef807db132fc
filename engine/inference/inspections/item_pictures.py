"""A picture of an item, for someone who must tell it from the others."""

from db.tables import Class, Image, Object
from db.words import Layout
from db.workspace import Workspace
from engine.datasets.curation.classes import follow_merges
from engine.datasets.curation.objects import USABLE, live_objects
from engine.datasets.pictures.views import thumbnail
from engine.ml.masks.rle import Box


def item_picture(workspace: Workspace, class_id: int) -> bytes | None:
    """Draw one labelled object of a class, by itself if a photo shows it so."""
    with workspace.db.read() as session:
        if (row := session.get(Class, class_id)) is None:
            return None
        heir = follow_merges(session, row.dataset_id)[class_id]
        query = live_objects(row.dataset_id, Image.picture_digest, Object.box, Object.mask_digest)
        query = query.where(USABLE, Object.class_id == heir.id, ~Image.has_text)
        found = session.execute(query.order_by(Image.layout == Layout.TABLE, Object.id).limit(1))
        if (first := found.first()) is None:
            return None
    digest, box, mask = first
    return thumbnail(workspace, digest, Box(*box) if box else None, mask)
