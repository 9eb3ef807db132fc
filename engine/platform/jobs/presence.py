"""Heartbeats, which say which workers are alive. DBOS does not notice a dead one by itself."""

from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import delete, select

from db.tables import Worker, now
from db.words import Lane
from db.workspace import Workspace

HEARTBEAT_SECONDS = 3
GONE_AFTER = timedelta(seconds=20)


def beat(workspace: Workspace, name: str, lanes: Sequence[Lane] = tuple(Lane)) -> None:
    with workspace.db.write() as session:
        session.merge(Worker(name=name, lanes=list(lanes), seen_at=now()))


def leave(workspace: Workspace, name: str) -> None:
    with workspace.db.write() as session:
        session.execute(delete(Worker).where(Worker.name == name))


def living(workspace: Workspace, lane: Lane | None = None) -> set[str]:
    with workspace.db.read() as session:
        workers = session.scalars(select(Worker).where(Worker.seen_at > now() - GONE_AFTER))
        return {worker.name for worker in workers if lane is None or lane in worker.lanes}
