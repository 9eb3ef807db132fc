"""Which workers are alive."""

from datetime import timedelta

from sqlalchemy import delete, select

from db.tables import Worker, now
from db.workspace import Workspace

HEARTBEAT_SECONDS = 3
GONE_AFTER = timedelta(seconds=20)


def beat(workspace: Workspace, name: str) -> None:
    with workspace.db.write() as session:
        session.merge(Worker(name=name, seen_at=now()))


def leave(workspace: Workspace, name: str) -> None:
    with workspace.db.write() as session:
        session.execute(delete(Worker).where(Worker.name == name))


def living(workspace: Workspace) -> set[str]:
    with workspace.db.read() as session:
        return set(session.scalars(select(Worker.name).where(Worker.seen_at > now() - GONE_AFTER)))
