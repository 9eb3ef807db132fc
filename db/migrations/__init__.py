"""Brings a database to the current format. Alembic is loaded only if there is work for it."""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text

from db.copying import copy_rows
from db.database import Database, sqlite_at
from db.errors import UserError
from db.store import drafting

if TYPE_CHECKING:
    from alembic.config import Config

NEWER = "This workspace was saved by a newer version of Wardlens: update Wardlens to open it."


def known_formats() -> list[str]:
    """List the formats, oldest first. Each migration's file starts with its number."""
    scripts = (Path(__file__).parent / "versions").glob("[0-9]*.py")
    return sorted(script.name.partition("_")[0] for script in scripts)


def alembic_config() -> "Config":
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(Path(__file__).parent).replace("%", "%%"))
    return config


def format_of(database: Database) -> str | None:
    """Read a database's format. None if it is empty."""
    with database.engine.connect() as connection:
        if not inspect(connection).has_table("alembic_version"):
            return None
        number: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
        return number


def migrate(database: Database, backups: Path | None = None) -> None:
    """Apply the missing migrations in one transaction, or refuse a format from the future."""
    known, current = known_formats(), format_of(database)
    if current == known[-1]:
        return
    if current and current not in known:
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
    """Copy a database into an empty one, in one transaction."""
    with target.engine.begin() as connection:
        target.take_turn(connection)
        _upgrade(connection, format_of(source) or "base")
        copy_rows(source, connection)


def save_copy(source: Database, path: Path) -> None:
    """Save a database as an SQLite file, whichever kind the source is."""
    with drafting(path) as draft:
        if source.is_sqlite:
            with source.engine.connect() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
            return
        copy = sqlite_at(draft)
        try:
            copy_database(source, copy)
        finally:
            copy.close()


def _upgrade(connection: Connection, target: str) -> None:
    from alembic import command

    config = alembic_config()
    config.attributes["connection"] = connection
    command.upgrade(config, target)
