"""What is kept of a new picture besides its file, and mending a stored one."""

from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import bindparam, delete, func, select, update
from sqlalchemy.orm import Session

from db.tables import Blackout, Feature, Picture
from db.tables.derived import OF_SEVERAL
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.datasets.decoding.pixels import CleanPicture
from engine.datasets.decoding.tone import in_eight_bits
from engine.datasets.pictures.orphan_files import Mark, forget_thumbnails
from engine.datasets.pictures.views import first_thumbnail
from engine.ml.evaluation.copies import sketch

_BLACKED_OUT = select(Blackout.picture_digest).filter_by(original_digest=bindparam("digest"))
_KNOWN = select(Picture.digest).where(
    Picture.digest == func.coalesce(_BLACKED_OUT.scalar_subquery(), bindparam("digest"))
)


@dataclass(frozen=True)
class NewPicture:
    """A picture's row, which is still to be added."""

    digest: str
    file: str
    width: int
    height: int
    bits: int
    sketch: bytes


def describe_picture(
    workspace: Workspace, cleaned: CleanPicture, mark: Mark
) -> tuple[str, NewPicture | None]:
    """Return a picture's digest, and its row if it is new. Blacked-out pixels stay so."""
    digest = cleaned.digest
    with workspace.db.engine.connect() as connection:
        if known := connection.scalar(_KNOWN, {"digest": digest}):
            return known, None
    file = workspace.images.name_for(cleaned.data, cleaned.suffix)
    mark(digest, file)
    small = first_thumbnail(workspace, digest, in_eight_bits(cleaned.image))
    return digest, NewPicture(digest, file, *cleaned.size, cleaned.bits, sketch(small))


def repair_picture(workspace: Workspace, digest: str, cleaned: CleanPicture, mark: Mark) -> bool:
    """Store a known picture again if its file is missing or damaged, and say whether it was."""
    with workspace.db.read() as session:
        old = session.scalar(select(Picture.file).filter_by(digest=digest))
    # The original of a blacked-out picture has other pixels, and would bring the text back.
    if old is None or workspace.images.read(old) or cleaned.digest != digest:
        return False
    file = workspace.images.name_for(cleaned.data, cleaned.suffix)  # encoders change
    mark(digest, old)
    mark(digest, file)
    workspace.images.put(file, cleaned.data)
    with workspace.db.write() as session:
        session.execute(update(Picture).filter_by(digest=digest).values(file=file))
        forget_derived(workspace, session, [digest])  # it may have come from the damaged file
    return True


def forget_derived(workspace: Workspace, session: Session, digests: Collection[str]) -> None:
    """Remove the pictures' cached features and thumbnails."""
    for some in in_batches(digests):
        session.execute(delete(Feature).where(Feature.picture_digest.in_(some)))
    if digests:
        session.execute(delete(Feature).where(Feature.key.startswith(OF_SEVERAL)))
    for digest in digests:
        forget_thumbnails(workspace, digest)
