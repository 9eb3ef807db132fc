"""What is kept of a new picture, besides its file."""

from dataclasses import dataclass

from sqlalchemy import bindparam, func, select

from db.tables import Blackout, Picture
from db.workspace import Workspace
from engine.datasets.decoding.pixels import CleanPicture
from engine.datasets.decoding.tone import in_eight_bits
from engine.datasets.pictures.orphan_files import mark_unsettled
from engine.datasets.pictures.views import first_thumbnail
from engine.ml.evaluation.copies import sketch

_BLACKED_OUT = select(Blackout.picture_digest).filter_by(original_digest=bindparam("digest"))
_KNOWN = select(Picture.digest).where(
    Picture.digest == func.coalesce(_BLACKED_OUT.scalar_subquery(), bindparam("digest"))
)


@dataclass(frozen=True)
class NewPicture:
    """Its row, which is still to be added."""

    digest: str
    file: str
    width: int
    height: int
    bits: int
    sketch: bytes


def describe_picture(workspace: Workspace, cleaned: CleanPicture) -> tuple[str, NewPicture | None]:
    """Its digest, and its row if it has none yet. Pixels once blacked out stay so."""
    digest = cleaned.digest
    with workspace.db.engine.connect() as connection:
        if known := connection.scalar(_KNOWN, {"digest": digest}):
            return known, None
    file = workspace.images.name_for(cleaned.data, cleaned.suffix)
    mark_unsettled(workspace, digest, file)
    small = first_thumbnail(workspace, digest, in_eight_bits(cleaned.image))
    return digest, NewPicture(digest, file, *cleaned.size, cleaned.bits, sketch(small))
