"""What was worked out from pictures, and is kept only to save time."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base, Digest

# Begins the key of what was made from more pictures than the one that it names.
OF_SEVERAL = "several"


class Feature(Base):
    """What a frozen network made of a picture or a part of it. Safe to delete at any time."""

    __tablename__ = "features"

    key: Mapped[Digest] = mapped_column(primary_key=True)
    picture_digest: Mapped[Digest] = mapped_column(ForeignKey("pictures.digest"), index=True)
    vector: Mapped[bytes]  # little-endian floats, or what a search found


def _picture_key() -> Mapped[str]:
    return mapped_column(ForeignKey("pictures.digest", ondelete="CASCADE"), primary_key=True)


class Compared(Base):
    """A picture that has been held against the others of a dataset, in search of copies."""

    __tablename__ = "compared"

    picture_digest: Mapped[Digest] = _picture_key()
    dataset_id: Mapped[int] = mapped_column(ForeignKey("datasets.id"), primary_key=True)


class NearCopy(Base):
    """Two pictures that are one and the same, though their pixels differ."""

    __tablename__ = "near_copies"

    first: Mapped[Digest] = _picture_key()
    second: Mapped[Digest] = _picture_key()
