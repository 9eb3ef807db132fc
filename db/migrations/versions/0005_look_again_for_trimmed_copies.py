"""Look again for trimmed copies, which the first release's search passed over"""

from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.execute("DELETE FROM compared")
