"""Keep where text was found"""

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.add_column(
        "images",
        sa.Column("text_searched", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.add_column("images", sa.Column("text_boxes", sa.JSON(none_as_null=True), nullable=True))
    op.create_index("ix_images_text_searched", "images", ["text_searched"])
