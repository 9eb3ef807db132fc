"""Connections and transactions."""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pydantic_core import from_json
from sqlalchemy import URL, Connection, create_engine, event, insert, make_url
from sqlalchemy.orm import Session

from db.tables import Base
from db.visibility import hide
from db.words import UserRole

WRITE_WAIT_SECONDS = 60


class Database:
    """Any number of readers, and one writer at a time, on SQLite and PostgreSQL alike.

    A writer takes its turn before it reads anything. That makes check-then-write safe, and it is
    what keeps SQLite from answering "database is locked": SQLite waits for a lock asked for up
    front, but fails at once when a reader tries to become a writer. In return, a write must be
    short. Decode, hash and train outside it.
    """

    def __init__(self, url: str | URL) -> None:
        self.url = make_url(url)
        # Raises unless whoever acts has the role. By default that is the owner of the files.
        self.require: Callable[[UserRole], None] = lambda role: None
        # Gives the ids of the datasets that are absent for them, at the start of each transaction.
        self.hidden: Callable[[Connection], Collection[int]] = lambda connection: ()
        self.commits = 0  # of the write transactions opened through this object
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = create_engine(
            self.url,
            json_deserializer=from_json,  # several times as fast on a run's scores
            connect_args={"timeout": WRITE_WAIT_SECONDS} if self.is_sqlite else {},
            max_overflow=-1,
            pool_pre_ping=not self.is_sqlite,  # a server may have been restarted
            hide_parameters=True,  # they can be file names, which stay out of logs
        )
        if self.is_sqlite:
            event.listen(self.engine, "connect", _configure_sqlite)

    @contextmanager
    def read(self) -> Iterator[Session]:
        """Open a session with a consistent view, which never waits for a writer."""
        with self.engine.connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            hide(connection, self.hidden(connection), writing=False)
            with Session(connection) as session:
                yield session

    @contextmanager
    def write(self, role: UserRole = UserRole.ANNOTATOR) -> Iterator[Session]:
        """Open a transaction for a user of `role`. It commits unless the block raises."""
        self.require(role)
        with self.engine.begin() as connection:
            self.take_turn(connection)
            hide(connection, self.hidden(connection), writing=True)
            with Session(connection, expire_on_commit=False) as session:
                yield session
                session.flush()
        self.commits += 1

    def take_turn(self, connection: Connection) -> None:
        connection.exec_driver_sql(
            "BEGIN IMMEDIATE" if self.is_sqlite else "SELECT pg_advisory_xact_lock(1)"
        )

    def faults(self) -> list[str]:
        """List what SQLite finds wrong with its file. PostgreSQL is not checked."""
        if not self.is_sqlite:
            return []
        with self.engine.connect() as connection:
            found = set(connection.exec_driver_sql("PRAGMA integrity_check").scalars()) - {"ok"}
            loose = connection.exec_driver_sql("PRAGMA foreign_key_check").scalars()
            found |= {f"a row of {table} points at nothing" for table in loose}
        return [f"The database is damaged ({fault}): restore a backup." for fault in sorted(found)]

    def close(self) -> None:
        self.engine.dispose()


def insert_rows(session: Session, table: type[Base], rows: Sequence[Mapping[str, Any]]) -> None:
    """Insert any number of rows at once, without making an object of each."""
    if rows:
        session.execute(insert(table).execution_options(render_nulls=True), rows)


def sqlite_at(path: Path) -> Database:
    return Database(URL.create("sqlite", database=str(path)))


def _configure_sqlite(connection: sqlite3.Connection, _record: object) -> None:
    connection.isolation_level = None  # we say BEGIN ourselves
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")
