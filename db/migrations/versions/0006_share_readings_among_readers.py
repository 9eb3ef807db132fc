"""Share readings among readers. Each person's second reading becomes a reading beside the labels"""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import groupby
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

SECOND_READINGS = """
    SELECT images.dataset_id, reader_id, users.name AS reader, object_id, readings.turn, first_id,
           second_id, settled, objects.class_id AS label_id
    FROM readings
    JOIN objects ON objects.id = object_id
    JOIN images ON images.id = objects.image_id
    JOIN users ON users.id = reader_id
    ORDER BY images.dataset_id, reader_id, object_id
"""
MERGES = "SELECT id, merged_into FROM classes WHERE deleted AND merged_into IS NOT NULL"


def upgrade() -> None:
    connection = op.get_bind()
    old = connection.execute(sa.text(SECOND_READINGS)).all()
    merges = {key: heir for key, heir in connection.execute(sa.text(MERGES))}
    op.drop_table("readings")
    rounds, readings = _create_rounds(), _create_readings()
    for (dataset_id, user_id), group in groupby(old, lambda row: (row.dataset_id, row.reader_id)):
        own = list(group)
        new_round = rounds.insert().values(
            dataset_id=dataset_id,
            design={"readers": [own[0].reader], "each": 1, "size": len(own), "with_labels": True},
            created_by=user_id,
            created_at=datetime.now(UTC).replace(tzinfo=None),
        )
        round_id = connection.execute(new_round.returning(rounds.c.id)).scalar_one()
        rows = [new | {"round_id": round_id} for row in own for new in _readings(row, merges)]
        connection.execute(readings.insert(), rows)


def _readings(row: Any, merges: dict[int, int]) -> Iterator[dict[str, Any]]:
    """Split a second reading into the label, the reader's answer, and how they were settled."""

    def heir(key: int | None) -> int | None:
        return heir(merges[key]) if key in merges else key

    def reading(voice: str, reader: str, user_id: int | None, key: int | None) -> dict[str, Any]:
        whose = {"voice": voice, "reader": reader, "user_id": user_id, "turn": row.turn}
        return whose | {"object_id": row.object_id, "answered": key is not None, "class_id": key}

    yield reading("label", "", None, row.first_id)
    yield reading("reader", row.reader, row.reader_id, row.second_id)
    disputed = heir(row.second_id) not in (None, heir(row.first_id))
    if disputed and row.label_id and (row.settled or row.label_id != heir(row.first_id)):
        yield reading("adjudicator", "", None, row.label_id)


def _create_rounds() -> sa.Table:
    rounds = op.create_table(
        "rounds",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("dataset_id", sa.Integer(), nullable=False),
        sa.Column("design", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("adjudicator_id", sa.Integer(), nullable=True),
        sa.Column("created_by", sa.Integer(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["dataset_id"], ["datasets.id"], name=op.f("fk_rounds_dataset_id")),
        sa.ForeignKeyConstraint(["adjudicator_id"], ["users.id"], name=op.f("fk_rounds_adjudicator_id")),
        sa.ForeignKeyConstraint(["created_by"], ["users.id"], name=op.f("fk_rounds_created_by")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_rounds")),
        sqlite_autoincrement=True,
    )  # fmt: skip
    op.create_index(op.f("ix_rounds_dataset_id"), "rounds", ["dataset_id"])
    return rounds


def _create_readings() -> sa.Table:
    readings = op.create_table(
        "readings",
        sa.Column("id", sa.Integer(), nullable=False),
        sa.Column("round_id", sa.Integer(), nullable=False),
        sa.Column("object_id", sa.Integer(), nullable=False),
        sa.Column("voice", sa.String(length=20), nullable=False),
        sa.Column("reader", sa.String(), nullable=False),
        sa.Column("user_id", sa.Integer(), nullable=True),
        sa.Column("turn", sa.Double(), nullable=False),
        sa.Column("answered", sa.Boolean(), nullable=False),
        sa.Column("class_id", sa.Integer(), nullable=True),
        sa.Column("findings", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(["round_id"], ["rounds.id"], name=op.f("fk_readings_round_id")),
        sa.ForeignKeyConstraint(["object_id"], ["objects.id"], name=op.f("fk_readings_object_id")),
        sa.ForeignKeyConstraint(["user_id"], ["users.id"], name=op.f("fk_readings_user_id")),
        sa.ForeignKeyConstraint(["class_id"], ["classes.id"], name=op.f("fk_readings_class_id")),
        sa.PrimaryKeyConstraint("id", name=op.f("pk_readings")),
        sa.UniqueConstraint("round_id", "object_id", "voice", "reader", name=op.f("uq_readings_round_id_object_id_voice_reader")),
        sqlite_autoincrement=True,
    )  # fmt: skip
    op.create_index(op.f("ix_readings_object_id"), "readings", ["object_id"])
    op.create_index(op.f("ix_readings_user_id_answered"), "readings", ["user_id", "answered"])
    return readings
