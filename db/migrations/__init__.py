"""Brings a database to the current format."""

from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import Connection

from db.copying import copy_rows
from db.database import Database, sqlite_at
from db.errors import UserError
from db.store import drafting

NEWER = "This workspace was saved by a newer version of Wardlens: update Wardlens to open it."


def alembic_config() -> Config:
    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def format_of(database: Database) -> str | None:
    """None for an empty database."""
    with database.engine.connect() as connection:
        return MigrationContext.configure(connection).get_current_revision()


def migrate(database: Database, backups: Path | None = None) -> None:
    """Apply the missing migrations in one transaction, or refuse a format from the future."""
    scripts, current = ScriptDirectory.from_config(alembic_config()), format_of(database)
    if current == scripts.get_current_head():
        return
    if current and current not in {script.revision for script in scripts.walk_revisions()}:
        raise UserError(NEWER)
    if current and backups:
        save_copy(database, backups / f"format-{current}.sqlite")
    with database.engine.connect() as connection:
        if database.is_sqlite:
            # SQLite alters a table by copying and dropping it, which foreign keys would forbid.
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
        connection.detach()  # so that it is never reused with that setting
        database.take_turn(connection)
        _upgrade(connection, "head")
        connection.commit()


def copy_database(source: Database, target: Database) -> None:
    """Into an empty one, in one transaction."""
    with target.engine.begin() as connection:
        target.take_turn(connection)
        _upgrade(connection, format_of(source) or "base")
        copy_rows(source, connection)


def save_copy(source: Database, path: Path) -> None:
    """As an SQLite file, whichever kind the source is."""
    with drafting(path) as draft:
        copy = sqlite_at(draft)
        try:
            copy_database(source, copy)
        finally:
            copy.close()


def _upgrade(connection: Connection, target: str) -> None:
    config = alembic_config()
    config.attributes["connection"] = connection
    command.upgrade(config, target)
