"""Brings a database to the current format."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory

from db.database import Database
from db.errors import UserError


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def migrate(database: Database, target: str = "head") -> None:
    """Apply the missing migrations in one transaction, or refuse a format from the future."""
    config = alembic_config()
    scripts = ScriptDirectory.from_config(config)
    with database.engine.connect() as connection:
        current = MigrationContext.configure(connection).get_current_revision()
        if current == scripts.get_current_head():
            return
        if current and current not in {script.revision for script in scripts.walk_revisions()}:
            raise UserError(
                "This workspace was saved by a newer version of Wardlens: update Wardlens to "
                "open it."
            )
        if database.is_sqlite:
            # SQLite alters a table by copying and dropping it, which foreign keys would forbid.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
        connection.detach()  # so that it is never reused with that setting
        database.take_turn(connection)
        config.attributes["connection"] = connection
        command.upgrade(config, target)
        connection.commit()
