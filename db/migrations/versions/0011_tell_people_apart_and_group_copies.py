"""Tell apart two people with one id, and group augmented copies"""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.add_column("images", sa.Column("person", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("images", sa.Column("namesake_of", sa.String(length=64), nullable=True))
    op.add_column("images", sa.Column("kin", sa.String(length=64), nullable=True))
    op.create_index(op.f("ix_images_namesake_of"), "images", ["namesake_of"])
