"""Rewrites a database, so that its files no longer hold what was deleted from it."""

import time

from sqlalchemy import Connection, LargeBinary, String, exists, inspect, select, text

from db.database import Database
from db.tables import Base

READER_WAIT_SECONDS = 10
_OLDER_READERS = text(
    """SELECT count(*) FROM pg_stat_activity
    WHERE pid <> pg_backend_pid() AND age(CAST(:since AS xid)) <= greatest(
        age(backend_xid), CASE WHEN datname = current_database() THEN age(backend_xmin) END
    )"""
)


def compact(database: Database) -> bool:
    """Rewrite the database. False if a reader from before the deletion kept some of it alive."""
    with database.engine.connect() as connection:
        if database.is_sqlite:
            connection.exec_driver_sql("VACUUM")
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        connection.execution_options(isolation_level="AUTOCOMMIT")
        _renew_statistics(connection)
        unread = _wait_for_readers(connection)
        connection.exec_driver_sql("VACUUM FULL")
        return unread


def _renew_statistics(connection: Connection) -> None:
    """Replace the sampled values of each column that PostgreSQL keeps in pg_statistic."""
    connection.exec_driver_sql("ANALYZE")
    quoted = connection.dialect.identifier_preparer.quote
    for table in Base.metadata.sorted_tables:
        if connection.scalar(select(exists().select_from(table))):
            continue
        # ANALYZE leaves those of an empty table as they were. Setting a column's type drops them.
        for column in inspect(connection).get_columns(table.name):
            if isinstance(kind := column["type"], String | LargeBinary):
                connection.exec_driver_sql(
                    f"ALTER TABLE {quoted(table.name)} ALTER {quoted(column['name'])} "
                    f"TYPE {kind.compile(connection.dialect)}"
                )


def _wait_for_readers(connection: Connection) -> bool:
    """Wait for older transactions to end, as VACUUM keeps every row that one could see."""
    since = connection.scalar(text("SELECT CAST(CAST(pg_current_xact_id() AS xid) AS text)"))
    deadline = time.monotonic() + READER_WAIT_SECONDS
    while connection.scalar(_OLDER_READERS, {"since": since}):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.1)
    return True
