"""Give datasets members, and name the device of each session"""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column(
        "users",
        sa.Column("sees_open_datasets", sa.Boolean(), nullable=False, server_default=sa.true()),
    )
    op.add_column(
        "tokens", sa.Column("paired", sa.Boolean(), nullable=False, server_default=sa.false())
    )
    op.add_column("tokens", sa.Column("device", sa.String()))
    op.add_column("tokens", sa.Column("created_at", sa.DateTime()))
    op.create_table(
        "limits",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name="fk_limits_dataset_id"),
        sa.PrimaryKeyConstraint("dataset_id", name="pk_limits"),
    )
    op.create_table(
        "members",
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name="fk_members_dataset_id"),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name="fk_members_user_id"),
        sa.PrimaryKeyConstraint("dataset_id", "user_id", name="pk_members"),
    )
