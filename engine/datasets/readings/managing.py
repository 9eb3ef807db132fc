"""What an administrator does with a shared reading: start it, hand turns over, and close it."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence
from random import Random, randrange
from typing import Any

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from db.database import insert_rows
from db.errors import UserError
from db.tables import Action, Edit, Image, Object, Reading, Round, User
from db.words import EventKind, Status, UserRole, Voice
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.wording import counted, listed
from engine.datasets.curation.catalogue import Flag, catalogue_of
from engine.datasets.curation.classes import ClassFinder, live_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.findings import State, states_of
from engine.datasets.curation.history import Recorder
from engine.datasets.curation.objects import ONLY_SUGGESTED, USABLE, live_objects
from engine.datasets.curation.snapshots import RECORDED
from engine.datasets.readings.design import LABEL, Design, deal, draw
from engine.datasets.readings.rounds import read_round, round_row
from engine.platform.people.accounts import find_account
from engine.platform.people.events import note
from engine.platform.people.members import granted_datasets

DETAILS = (Image.source, Image.view, Image.device, Image.columns)


def start_round(
    workspace: Workspace,
    dataset: Dataset,
    design: Design,
    user_id: int,
    *,
    adjudicator: str | None = None,
    classes: Sequence[str] = (),
) -> int:
    """Draw the objects, deal the turns, and return the reading's id. `classes` are added."""
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        readers = {r.id: r.name for r in (_reader(session, dataset, n) for n in design.readers)}
        seed = randrange(2**31) if design.seed is None else design.seed
        design = design.model_copy(update={"readers": tuple(readers.values()), "seed": seed})
        _check(design)
        _require_classes(session, dataset, classes, user_id)
        pool, eligible = _pool(session, dataset, design, readers)
        random = Random(seed)
        drawn = draw({key: _stratum(row, design.by) for key, row in pool.items()}, design, random)
        row = Round(
            dataset_id=dataset.id,
            design=design.model_dump(mode="json"),
            adjudicator_id=_reader(session, dataset, adjudicator).id if adjudicator else None,
            created_by=user_id,
        )
        session.add(row)
        session.flush()
        turns = [
            {"object_id": key, "reader": readers[reader], "user_id": reader}
            | {"round_id": row.id, "voice": Voice.READER, "turn": random.random()}
            for key, reader in deal(drawn, eligible, design.readers_each, random)
        ]
        labels = [
            {"object_id": key, "class_id": pool[key].class_id, "findings": pool[key].findings}
            | {"round_id": row.id, "voice": Voice.LABEL, "reader": "", "answered": True}
            for key in (drawn if design.with_labels else ())
        ]
        insert_rows(session, Reading, turns)
        insert_rows(session, Reading, labels)
        said = f"Started reading {row.id}, of {counted(len(drawn), dataset.object_noun)}"
        note(session, EventKind.EDIT, user_id, said, dataset.id)
        return row.id


def hand_over(workspace: Workspace, round_id: int, giver: str, taker: str, user_id: int) -> str:
    """Give one reader's unread turns to another, but for objects that the other has already."""
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        dataset = round_row(session, round_id)[1]
        new, old = _reader(session, dataset, taker), find_account(session, giver)
        turns = _turns_by_reader(session, round_id)
        unread = [row for row in turns[old.name] if not row.answered] if old else []
        if not (old and unread):
            raise UserError(f'"{giver}" has no unread turn in this reading.')
        if _has_stopped(turns[new.name]):
            raise UserError(f"{new.name} has stopped reading, and may have seen other answers.")
        if not (free := _free_turns(unread, turns[new.name])):
            raise UserError(f"{new.name} reads all of those already: choose another reader.")
        for some in in_batches(free):
            handed = update(Reading).where(Reading.id.in_(some))
            session.execute(handed.values(reader=new.name, user_id=new.id))
        said = f"Gave {new.name} {len(free):,} of the {counted(len(unread), 'turn')} of {old.name}"
        note(session, EventKind.EDIT, user_id, f"{said} in reading {round_id}", dataset.id)
        return f"{said}."


def possible_takers(workspace: Workspace, round_id: int, giver: str) -> list[str]:
    """List the accounts that can take over at least one of a reader's unread turns."""
    with workspace.db.read() as session:
        dataset, turns = round_row(session, round_id)[1], _turns_by_reader(session, round_id)
    unread = [row for row in turns[giver] if not row.answered]
    return [
        name
        for name in possible_readers(workspace, dataset)
        if not _has_stopped(turns[name]) and _free_turns(unread, turns[name])
    ]


def _turns_by_reader(session: Session, round_id: int) -> defaultdict[str, list[Any]]:
    columns = Reading.id, Reading.reader, Reading.object_id, Reading.answered, Reading.user_id
    turns = defaultdict(list)
    for row in session.execute(select(*columns).filter_by(round_id=round_id, voice=Voice.READER)):
        turns[row.reader].append(row)
    return turns


def _has_stopped(turns: Collection[Any]) -> bool:
    return bool(turns) and all(row.answered or row.user_id is None for row in turns)


def _free_turns(unread: Collection[Any], takers_turns: Collection[Any]) -> list[int]:
    taken = {row.object_id for row in takers_turns}
    return [row.id for row in unread if row.object_id not in taken]


def close_round(workspace: Workspace, round_id: int, user_id: int) -> str:
    """Drop the turns that are unread. Objects that are then short of readings need adjudication."""
    unread = delete(Reading).filter_by(round_id=round_id, answered=False).returning(Reading.id)
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        row, dataset = round_row(session, round_id)
        dealt = len(read_round(session, round_id).cases)
        if (dropped := len(session.scalars(unread).all())) and row.design:
            row.design = row.design | {"dealt": dealt}
        said = f"Closed reading {round_id}, and dropped {counted(dropped, 'unread turn')}"
        note(session, EventKind.EDIT, user_id, said, dataset.id)
        return f"{said}."


def possible_readers(workspace: Workspace, dataset: Dataset) -> list[str]:
    with workspace.db.read() as session:
        users = session.scalars(select(User).order_by(User.name)).all()
        return [user.name for user in users if _may_read(session, dataset, user)]


def possible_strata(workspace: Workspace, dataset: Dataset) -> list[str]:
    """List what a sample can be stratified by: the label, and what is recorded of any image."""
    catalogue = catalogue_of(workspace, dataset.id)
    recorded = {
        "source": catalogue.count_sources(),
        "view": catalogue.count(Flag.HAS_VIEW),
        "device": catalogue.count(Flag.HAS_DEVICE),
    }
    return [LABEL, *filter(recorded.get, RECORDED), *sorted(catalogue.column_names())]


def _known_details(rows: Collection[Any]) -> list[str]:
    recorded = [name for name in RECORDED if any(getattr(row, name) for row in rows)]
    return [LABEL, *recorded, *sorted({name for row in rows for name in row.columns or ()})]


def _may_read(session: Session, dataset: Dataset, user: User) -> bool:
    is_member = dataset.id in session.scalars(granted_datasets(user.id)).all()
    return user.active and user.role.includes(UserRole.ANNOTATOR) and is_member


def _reader(session: Session, dataset: Dataset, name: str) -> User:
    if (user := find_account(session, name)) is None or not user.active:
        raise UserError(f'There is no account called "{name}".')
    if not _may_read(session, dataset, user):
        raise UserError(f'To read, {user.name} must be an annotator who sees "{dataset.name}".')
    return user


def _check(design: Design) -> None:
    if not design.readers:
        raise UserError("Choose at least one reader.")
    if not 1 <= design.readers_each <= len(design.readers):
        raise UserError(f"Each can have 1 to {len(design.readers)} readers, as that many read.")
    if design.size is not None and design.size < 1:
        raise UserError("A sample must have a size of 1 or more.")
    if design.size is None and (design.by or design.equal):
        raise UserError("Only a sample is stratified: give its size.")


def _require_classes(
    session: Session, dataset: Dataset, added: Sequence[str], user_id: int
) -> None:
    finder = ClassFinder(Recorder(session, dataset.id, user_id, "add class"))
    for name in added:
        finder.find_or_create(name)
    if len(live_classes(session, dataset.id)) < (1 if dataset.has_findings else 2):
        raise UserError("The readers have nothing to choose from: name the classes first.")


def _pool(
    session: Session, dataset: Dataset, design: Design, readers: Collection[int]
) -> tuple[dict[int, Any], dict[int, set[int]]]:
    """Find the objects that can be read, and for each the readers who may read it."""
    query = live_objects(dataset.id, Object.id, Object.class_id, Object.findings, *DETAILS)
    fit = USABLE if design.with_labels else (Object.status != Status.EXCLUDED) & ~ONLY_SUGGESTED
    rows = session.execute(query.where(fit)).all()
    if not rows:
        what = f"labelled {dataset.object_noun}" if design.with_labels else dataset.object_noun
        raise UserError(f"The dataset has no {what} to read.")
    if unknown := [name for name in design.by if name not in _known_details(rows)]:
        known = listed(_known_details(rows), 20)
        raise UserError(f'A sample cannot be stratified by "{unknown[0]}": there is {known}.')
    labellers = _labellers(session, dataset) if design.with_labels else {}
    eligible = {row.id: set(readers) - labellers.get(row.id, set()) for row in rows}
    if not (pool := {r.id: r for r in rows if len(eligible[r.id]) >= design.readers_each}):
        raise UserError("These readers gave the labels themselves: choose other readers.")
    return pool, eligible


def _labellers(session: Session, dataset: Dataset) -> dict[int, set[int]]:
    """Map objects to those who have edited them. Nobody reads against their own label."""
    edits = (
        select(Edit.subject_id, Action.user_id)
        .join(Action)
        .where(Action.dataset_id == dataset.id, Action.verb != "import")
        .where(Edit.subject == Object.__tablename__)
    )
    labellers = defaultdict(set)
    for key, user_id in session.execute(edits):
        labellers[key].add(user_id)
    return labellers


def _stratum(row: Any, by: Sequence[str]) -> Hashable:
    """Name an object's stratum. With findings, its label is whether it has any."""
    label = row.class_id, row.findings and State.PRESENT in states_of(row.findings).values()
    details = {**(row.columns or {}), LABEL: label} | {
        name: getattr(row, name) for name in RECORDED
    }
    return tuple(details.get(name) for name in by)
