"""Several findings a film"""

import sqlalchemy as sa
from alembic import op

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    op.add_column(
        "datasets",
        sa.Column("has_findings", sa.Boolean(), nullable=False, server_default=sa.false()),
    )
    op.add_column("objects", sa.Column("findings", sa.JSON(none_as_null=True), nullable=True))
    op.add_column("runs", sa.Column("lead_id", sa.Integer(), nullable=True))
    op.add_column("runs", sa.Column("untrained", sa.JSON(none_as_null=True), nullable=True))
    with op.batch_alter_table("reviews") as batch_op:
        batch_op.add_column(sa.Column("finding", sa.Integer(), nullable=False, server_default="0"))
        batch_op.add_column(sa.Column("state", sa.String(), nullable=True))
        batch_op.drop_constraint("pk_reviews", type_="primary")
        batch_op.create_primary_key("pk_reviews", ["object_id", "finding"])
