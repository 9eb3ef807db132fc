"""What people made of labels at a second look."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.tables.base import Base, Created, Digest
from db.words import Decision


class Review(Base):
    """How a person settled an object that a run had put before them."""

    __tablename__ = "reviews"

    object_id: Mapped[int] = mapped_column(ForeignKey("objects.id"), primary_key=True)
    # The finding that it is about, or 0 where an object has one class, and that finding's state.
    finding: Mapped[int] = mapped_column(primary_key=True, default=0, server_default="0")
    state: Mapped[str | None]
    decision: Mapped[Decision]
    note: Mapped[str | None]
    # It holds for as long as the object keeps the class and status that it was left with.
    class_id: Mapped[int] = mapped_column(ForeignKey("classes.id"))
    # The mask that it had then. A wrong mask is settled only once the object has another.
    mask_digest: Mapped[Digest | None]
    action_id: Mapped[int | None] = mapped_column(ForeignKey("actions.id"))
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    at: Mapped[Created]
