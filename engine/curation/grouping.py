"""Which of a dataset's images must stay on one side of every split."""

from sqlalchemy import select

from db.tables import Image
from db.workspace import Workspace
from engine.evaluation.groups import connect


def image_groups(workspace: Workspace, dataset_id: int) -> dict[int, int]:
    """From each image to its group. Unlabelled images count: they can link two labelled ones."""
    query = select(Image.id, Image.picture_digest, Image.patient)
    with workspace.db.read() as session:
        images = session.execute(query.where(Image.dataset_id == dataset_id, ~Image.deleted)).all()
    return connect({i.id: filter(None, (i.picture_digest, i.patient)) for i in images})
