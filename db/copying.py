"""Copies a whole database, as it was at one moment, between SQLite and PostgreSQL in any way."""

from typing import Any

from sqlalchemy import (
    JSON,
    Connection,
    MetaData,
    Table,
    column,
    delete,
    event,
    insert,
    select,
    table,
    text,
)

from db.database import Database

ROWS_A_STEP = 2000
_SQLITE_SEQUENCE = table("sqlite_sequence", column("name"), column("seq"))


def copy_rows(source: Database, target: Connection) -> None:
    """Copy every row into an empty database of the same format, whichever that is."""
    metadata = MetaData()
    event.listen(metadata, "column_reflect", _keep_nulls)
    metadata.reflect(target)
    tables = [each for each in metadata.sorted_tables if each.name != "alembic_version"]
    with source.read() as session:
        reading = session.connection()
        for each in tables:
            # In order, because a row may point at an earlier one of its own table.
            query = select(each).order_by(*each.primary_key)
            found = reading.execute(query.execution_options(yield_per=ROWS_A_STEP))
            for rows in found.mappings().partitions():
                target.execute(insert(each), [dict(row) for row in rows])
            if each.autoincrement_column is not None:
                _continue_ids(target, each, _last_id(reading, each))


def _keep_nulls(_inspector: object, _table: Table, found: dict[str, Any]) -> None:
    if isinstance(found["type"], JSON):
        found["type"] = JSON(none_as_null=True)


def _last_id(connection: Connection, each: Table) -> int:
    """Find the highest id that was ever given, which may be that of a deleted run."""
    highest = connection.scalar(select(each.c.id).order_by(each.c.id.desc()).limit(1)) or 0
    if connection.dialect.name == "sqlite":
        given = connection.scalar(
            select(_SQLITE_SEQUENCE.c.seq).where(_SQLITE_SEQUENCE.c.name == each.name)
        )
    else:
        last = "SELECT pg_sequence_last_value(pg_get_serial_sequence(:name, 'id')::regclass)"
        given = connection.scalar(text(last), {"name": each.name})
    return max(highest, given or 0)


def _continue_ids(connection: Connection, each: Table, last: int) -> None:
    if not last:
        return
    if connection.dialect.name == "sqlite":
        connection.execute(delete(_SQLITE_SEQUENCE).where(_SQLITE_SEQUENCE.c.name == each.name))
        connection.execute(insert(_SQLITE_SEQUENCE).values(name=each.name, seq=last))
    else:
        setting = "SELECT setval(pg_get_serial_sequence(:name, 'id'), :last)"
        connection.execute(text(setting), {"name": each.name, "last": last})
