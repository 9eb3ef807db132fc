"""Index the deleted objects and the images with text, which are few among many"""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    has_text = sa.column("burned_in", sa.Boolean) | sa.column("text_boxes").is_not(None)
    deleted = sa.column("deleted", sa.Boolean) == sa.true()
    for name, table, few in (("with_text", "images", has_text), ("deleted", "objects", deleted)):
        op.create_index(f"ix_{table}_{name}", table, ["id"], sqlite_where=few, postgresql_where=few)
