"""Keep inspections"""

import sqlalchemy as sa
from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    op.create_table(
        "inspections",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("checklist_id", sa.Integer(), nullable=False),
        sa.Column("checklist", sa.String(), nullable=False),
        sa.Column("place", sa.String(), nullable=False),
        sa.Column("practice", sa.Boolean(), nullable=False),
        sa.Column("run_id", sa.Integer(), nullable=True),
        sa.Column("model", sa.String(), nullable=True),
        sa.Column("class_ids", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("class_names", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("ticks", sa.Integer(), nullable=False),
        sa.Column("overturned", sa.Integer(), nullable=False),
        sa.Column("note", sa.String(), nullable=True),
        sa.Column("started_by", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("finished_by", sa.Integer(), nullable=True),
        sa.Column("finished_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["checklist_id"], ["checklists.id"], name=op.f("fk_inspections_checklist_id")
        ),
        sa.ForeignKeyConstraint(
            ["dataset_id"], ["datasets.id"], name=op.f("fk_inspections_dataset_id")
        ),
        sa.ForeignKeyConstraint(
            ["finished_by"], ["users.id"], name=op.f("fk_inspections_finished_by")
        ),
        sa.ForeignKeyConstraint(
            ["started_by"], ["users.id"], name=op.f("fk_inspections_started_by")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_inspections")),
        sa.UniqueConstraint("key", name=op.f("uq_inspections_key")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("inspections") as batch_op:
        batch_op.create_index(
            batch_op.f("ix_inspections_checklist_id"), ["checklist_id"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_inspections_dataset_id_started_at"),
            ["dataset_id", "started_at"],
            unique=False,
        )

    op.create_table(
        "inspection_lines",
        sa.Column("inspection_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("name", sa.String(), nullable=False),
        sa.Column("class_id", sa.Integer(), nullable=True),
        sa.Column("quantity", sa.Integer(), nullable=False),
        sa.Column("critical", sa.Boolean(), nullable=False),
        sa.Column("by_hand", sa.Integer(), nullable=True),
        sa.Column(
            "remark",
            sa.Enum(
                "missing",
                "replaced",
                "damaged",
                "expired",
                name="lineremark",
                native_enum=False,
                length=20,
            ),
            nullable=True,
        ),
        sa.Column("by_model", sa.Integer(), nullable=False),
        sa.Column("by_person", sa.Integer(), nullable=False),
        sa.ForeignKeyConstraint(
            ["class_id"], ["classes.id"], name=op.f("fk_inspection_lines_class_id")
        ),
        sa.ForeignKeyConstraint(
            ["inspection_id"], ["inspections.id"], name=op.f("fk_inspection_lines_inspection_id")
        ),
        sa.PrimaryKeyConstraint("inspection_id", "number", name=op.f("pk_inspection_lines")),
    )
    op.create_table(
        "inspection_photos",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("inspection_id", sa.Integer(), nullable=False),
        sa.Column("picture_digest", sa.String(length=64), nullable=True),
        sa.Column("width", sa.Integer(), nullable=False),
        sa.Column("height", sa.Integer(), nullable=False),
        sa.Column("searched", sa.Boolean(), nullable=False),
        sa.Column("image_id", sa.Integer(), nullable=True),
        sa.Column("taken_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["image_id"], ["images.id"], name=op.f("fk_inspection_photos_image_id")
        ),
        sa.ForeignKeyConstraint(
            ["inspection_id"], ["inspections.id"], name=op.f("fk_inspection_photos_inspection_id")
        ),
        sa.ForeignKeyConstraint(
            ["picture_digest"],
            ["pictures.digest"],
            name=op.f("fk_inspection_photos_picture_digest"),
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_inspection_photos")),
        sa.UniqueConstraint("key", name=op.f("uq_inspection_photos_key")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("inspection_photos") as batch_op:
        batch_op.create_index(
            batch_op.f("ix_inspection_photos_inspection_id"), ["inspection_id"], unique=False
        )
        batch_op.create_index(
            batch_op.f("ix_inspection_photos_picture_digest"), ["picture_digest"], unique=False
        )

    op.create_table(
        "inspection_steps",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("key", sa.String(), nullable=False),
        sa.Column("inspection_id", sa.Integer(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=False),
        sa.Column("tab", sa.String(), nullable=True),
        sa.Column("what", sa.String(), nullable=False),
        sa.Column("reason", sa.String(), nullable=True),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["inspection_id"], ["inspections.id"], name=op.f("fk_inspection_steps_inspection_id")
        ),
        sa.ForeignKeyConstraint(
            ["user_id"], ["users.id"], name=op.f("fk_inspection_steps_user_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_inspection_steps")),
        sa.UniqueConstraint("key", name=op.f("uq_inspection_steps_key")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("inspection_steps") as batch_op:
        batch_op.create_index(
            batch_op.f("ix_inspection_steps_inspection_id"), ["inspection_id"], unique=False
        )

    op.create_table(
        "inspection_objects",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("photo_id", sa.Integer(), nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("mask", sa.String(), nullable=True),
        sa.Column("tapped", sa.Boolean(), nullable=False),
        sa.Column("guess", sa.String(), nullable=True),
        sa.Column(
            "verdict",
            sa.Enum("confident", "check", "unknown", name="verdict", native_enum=False, length=20),
            nullable=True,
        ),
        sa.Column("reliability", sa.Double(), nullable=True),
        sa.Column("reason", sa.String(), nullable=True),
        sa.Column("likeliest", sa.JSON(none_as_null=True), nullable=False),
        sa.Column(
            "identity",
            sa.Enum(
                "item", "unlisted", "not_an_item", name="identity", native_enum=False, length=20
            ),
            nullable=True,
        ),
        sa.Column("name", sa.String(), nullable=True),
        sa.Column("another", sa.Boolean(), nullable=True),
        sa.ForeignKeyConstraint(
            ["photo_id"], ["inspection_photos.id"], name=op.f("fk_inspection_objects_photo_id")
        ),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_inspection_objects")),
        sqlite_autoincrement=True,
    )
    with op.batch_alter_table("inspection_objects") as batch_op:
        batch_op.create_index(
            batch_op.f("ix_inspection_objects_photo_id"), ["photo_id"], unique=False
        )

    with op.batch_alter_table("checklists") as batch_op:
        batch_op.add_column(sa.Column("untaught", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("places", sa.JSON(none_as_null=True), nullable=True))
        batch_op.add_column(sa.Column("every_days", sa.Integer(), nullable=True))
