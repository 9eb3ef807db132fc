"""Keep accessions, burned-in marks and black-outs"""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "blackouts",
        sa.Column("original_digest", sa.String(length=64), nullable=False),
        sa.Column("picture_digest", sa.String(length=64), nullable=False),
        sa.ForeignKeyConstraint(
            ["picture_digest"], ["pictures.digest"], name=op.f("fk_blackouts_picture_digest")
        ),
        sa.PrimaryKeyConstraint("original_digest", name=op.f("pk_blackouts")),
    )
    with op.batch_alter_table("blackouts", schema=None) as batch_op:
        batch_op.create_index(
            batch_op.f("ix_blackouts_picture_digest"), ["picture_digest"], unique=False
        )

    with op.batch_alter_table("images", schema=None) as batch_op:
        batch_op.add_column(sa.Column("tagged_patient", sa.String(length=64), nullable=True))
        batch_op.add_column(sa.Column("accession", sa.String(length=64), nullable=True))
        batch_op.add_column(sa.Column("burned_in", sa.Boolean(), nullable=False))
        batch_op.add_column(sa.Column("turn", sa.Integer(), nullable=True))
        batch_op.create_index(batch_op.f("ix_images_accession"), ["accession"], unique=False)
        batch_op.create_index(
            batch_op.f("ix_images_tagged_patient"), ["tagged_patient"], unique=False
        )

    with op.batch_alter_table("imported_files", schema=None) as batch_op:
        batch_op.add_column(sa.Column("label_claim", sa.String(length=64), nullable=True))

    with op.batch_alter_table("imports", schema=None) as batch_op:
        batch_op.add_column(sa.Column("action_id", sa.Integer(), nullable=True))
        batch_op.create_foreign_key(
            batch_op.f("fk_imports_action_id"), "actions", ["action_id"], ["id"]
        )
