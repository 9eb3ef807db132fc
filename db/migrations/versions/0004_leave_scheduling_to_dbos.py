"""Leave scheduling to DBOS"""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.drop_table("parts")
    op.execute("DELETE FROM jobs WHERE kind = 'help'")
    with op.batch_alter_table("jobs", table_kwargs={"sqlite_autoincrement": True}) as jobs:
        jobs.drop_index("ix_jobs_parent_id")
        jobs.drop_constraint("fk_jobs_parent_id", type_="foreignkey")
        for column in ("parent_id", "workflow_id", "attempt", "worker", "setbacks", "furthest"):
            jobs.drop_column(column)
