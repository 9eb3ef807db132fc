"""Keep keys, merges and checklist versions"""

from collections import Counter

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

classes = sa.table(
    "classes", *map(sa.column, ("id", "dataset_id", "deleted", "digit", "merged_into"))
)
actions = sa.table("actions", sa.column("id"), sa.column("verb"))
edits = sa.table(
    "edits",
    *map(sa.column, ("id", "action_id", "subject", "subject_id")),
    sa.column("before", sa.JSON),
    sa.column("after", sa.JSON),
)


def upgrade() -> None:
    op.add_column("classes", sa.Column("digit", sa.Integer()))
    op.add_column("classes", sa.Column("merged_into", sa.Integer()))
    with op.batch_alter_table("checklists", table_kwargs={"sqlite_autoincrement": True}) as batch:
        for name in ("deleted", "erased"):
            batch.add_column(
                sa.Column(name, sa.Boolean(), nullable=False, server_default=sa.false())
            )
        batch.add_column(sa.Column("version", sa.Integer(), nullable=False, server_default="1"))

    connection = op.get_bind()
    rows = connection.execute(sa.select(classes).order_by(classes.c.id)).all()
    merges = _merges(connection, {row.id for row in rows if row.deleted})
    # A key was a class's place among the live classes of its dataset, in the order of creation.
    # Those in the bin follow, so that they have one when they return.
    places: Counter[int] = Counter()
    for row in sorted(rows, key=lambda row: row.deleted):
        places[row.dataset_id] += 1
        digit = None if places[row.dataset_id] > 99 else places[row.dataset_id]
        change = classes.update().where(classes.c.id == row.id)
        connection.execute(change.values(digit=digit, merged_into=merges.get(row.id)))


def _merges(connection: sa.Connection, deleted: set[int]) -> dict[int, int | None]:
    """Find where each deleted class's labels went. An erased class has no edits of its own."""
    query = (
        sa.select(edits)
        .join(actions, actions.c.id == edits.c.action_id)
        .where(actions.c.verb.in_(("merge classes", "delete class")))
    )
    merges: dict[int, int | None] = {}
    moved = set()
    for edit in connection.execute(query.order_by(edits.c.id)):
        if edit.subject == "objects":
            source, target = edit.before["class_id"], edit.after["class_id"]
            merges[source] = target
            merges.pop(target, None)  # it was live then, so an earlier merge had been taken back
            moved.add((edit.action_id, source))
        elif (edit.action_id, edit.subject_id) not in moved:
            merges.pop(edit.subject_id, None)
    return {key: target for key, target in merges.items() if key in deleted}
