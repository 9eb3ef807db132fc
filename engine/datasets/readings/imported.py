"""Readings that were made elsewhere, and come in a sheet with a row for each reader."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.tables import Reading, Round
from db.words import Voice
from engine.basics.batches import in_batches


@dataclass(frozen=True)
class ImportedReading:
    object_id: int
    reader: str  # as the sheet names them. They need no account
    class_id: int | None = None
    findings: Mapping[int, str] | None = None  # the state of each finding that was read


def store_readings(
    session: Session, dataset_id: int, user_id: int, readings: Sequence[ImportedReading]
) -> None:
    """Keep a sheet's readings. One replaces the same reader's earlier one, and sets no label."""
    if not readings:
        return
    round_id = _imported_round(session, dataset_id, user_id)
    of_round = select(Reading).filter_by(round_id=round_id, voice=Voice.READER)
    rows = {
        (row.object_id, row.reader): row
        for some in in_batches({reading.object_id for reading in readings})
        for row in session.scalars(of_round.where(Reading.object_id.in_(some)))
    }
    for reading in readings:
        if (key := (reading.object_id, reading.reader)) not in rows:
            rows[key] = Reading(
                round_id=round_id, object_id=key[0], reader=key[1], voice=Voice.READER
            )
            session.add(rows[key])
        row, states = rows[key], (reading.findings or {}).items()
        row.answered, row.class_id = True, reading.class_id
        row.findings = {str(finding): str(state) for finding, state in states} or None


def _imported_round(session: Session, dataset_id: int, user_id: int) -> int:
    """Find or make the one round that holds all of a dataset's imported readings."""
    query = select(Round).where(Round.dataset_id == dataset_id, Round.design.is_(None))
    if (row := session.scalar(query)) is None:
        session.add(row := Round(dataset_id=dataset_id, created_by=user_id))
        session.flush()
    return row.id
