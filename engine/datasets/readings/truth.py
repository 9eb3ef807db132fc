"""From readings to the truth: adjudicating disputes, and making the outcome the labels."""

from collections import Counter

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.errors import STALE, NotAllowed, UserError
from db.tables import Object, Picture, Reading, User
from db.words import Status, UserRole, Voice
from db.workspace import Workspace
from engine.basics.batches import in_batches
from engine.basics.wording import counted
from engine.datasets.curation.classes import follow_merges, list_classes
from engine.datasets.curation.findings import as_stored
from engine.datasets.curation.history import Done, Recorder
from engine.datasets.curation.objects import live_objects
from engine.datasets.readings.answers import Answer, store_answer
from engine.datasets.readings.rounds import THE_LABEL, Case, RoundInfo, RoundState, read_round
from engine.datasets.readings.turns import AHEAD, PICTURE, Queue, Turn

UNDECIDED = "The readers could not tell"


def dispute_queue(workspace: Workspace, round_id: int, user_id: int) -> Queue:
    """Queue the objects that need a ruling, with what was answered but not by whom."""
    rulings = select(Reading.object_id).filter_by(round_id=round_id, voice=Voice.ADJUDICATOR)
    latest = rulings.filter_by(user_id=user_id).order_by(Reading.at.desc()).limit(1)
    with workspace.db.read() as session:
        state = read_round(session, round_id)
        _adjudicator(session, state.info, user_id)
        ruled = {case.object_id: case for case in state.cases if case.ruling is not None}
        last = ruled.get(session.scalar(latest) or 0)
        return Queue(
            classes=list_classes(workspace, state.info.dataset.id),
            has_findings=state.info.dataset.has_findings,
            done=len(ruled),
            left=len(disputed := state.disputed),
            last=_as_turn(session, state, last) if last else None,
            coming=[_as_turn(session, state, case) for case in disputed[:AHEAD]],
        )


def adjudicate(
    workspace: Workspace,
    round_id: int,
    object_id: int,
    answer: Answer,
    user_id: int,
    was: Answer | None = None,
) -> None:
    """Record a ruling, which replaces only the one that it names. It changes no label."""
    key = {"round_id": round_id, "object_id": object_id, "voice": Voice.ADJUDICATOR}
    with workspace.db.write() as session:
        state = read_round(session, round_id, object_id)
        user = _adjudicator(session, state.info, user_id)
        if not (state.cases and state.cases[0].needs_ruling):
            raise UserError(STALE)
        if (earlier := state.cases[0].ruling) == answer:
            return
        if earlier != was:
            raise UserError(STALE)
        row = session.scalar(select(Reading).filter_by(**key)) or Reading(**key)
        row.reader, row.user_id = user.name, user.id
        store_answer(session, state.info.dataset.id, row, answer)
        session.add(row)


def set_labels(workspace: Workspace, round_id: int, user_id: int) -> Done:
    """Make what was agreed or adjudicated the labels, as one action that can be undone."""
    with workspace.db.write(UserRole.ADMINISTRATOR) as session:
        state = read_round(session, round_id)
        dataset = state.info.dataset
        if not any(case.truth for case in state.cases):
            raise UserError("Nothing has been agreed or adjudicated yet.")
        recorder = Recorder(session, dataset.id, user_id, "label from a reading")
        rows, kept = _labels_to_set(session, state)
        for row, label, case in rows:
            recorder.change(row, **_columns(row, label, case))
        changed = sum(case.truth is not None and label != case.truth[0] for _, label, case in rows)
        said = (
            f"{counted(len(rows), dataset.object_noun)} took the truth of reading {round_id}, "
            f"which changed {counted(changed, 'label')}."
        )
        since = f" Kept {counted(kept, 'label')} corrected since it began." if kept else ""
        return recorder.done(said + since)


def labels_waiting(workspace: Workspace, state: RoundState) -> int:
    """Count the objects that `set_labels` would change."""
    with workspace.db.read() as session:
        return sum(
            any(getattr(row, name) != value for name, value in _columns(row, label, case).items())
            for row, label, case in _labels_to_set(session, state)[0]
        )


def _labels_to_set(
    session: Session, state: RoundState
) -> tuple[list[tuple[Object, Answer, Case]], int]:
    """List the objects that have a truth, with their labels, and count those that keep theirs.

    A label that took part as a reading, and has been corrected since, is the later word.
    """
    decided = {case.object_id: (case, truth[0]) for case in state.cases if (truth := case.truth)}
    heirs, found = follow_merges(session, state.info.dataset.id), []
    for some in in_batches(decided):
        for row in session.scalars(select(Object).where(Object.id.in_(some))):
            (case, outcome), label = decided[row.id], Answer.of(row, heirs)
            if label in (case.answers.get(THE_LABEL, label), outcome):
                found.append((row, label, case))
    return found, len(decided) - len(found)


def _columns(row: Object, label: Answer, case: Case) -> dict[str, object]:
    """Give the values that make a case's truth the label. What is excluded stays so."""
    assert case.truth
    truth, origin = case.truth
    if not truth.tells:
        return {} if row.status is Status.EXCLUDED else {"status": Status.UNSURE, "note": UNDECIDED}
    findings = as_stored(label.findings | truth.findings)
    settled = {"status": Status.ACTIVE, "note": None} if row.status is Status.UNSURE else {}
    return {"class_id": truth.class_id, "findings": findings, "label_origin": origin, **settled}


def _adjudicator(session: Session, info: RoundInfo, user_id: int) -> User:
    if not info.admits(user_id, (user := session.get_one(User, user_id)).role):
        raise NotAllowed("Only this reading's adjudicator, or an administrator, settles disputes.")
    return user


def _as_turn(session: Session, state: RoundState, case: Case) -> Turn:
    query = live_objects(state.info.dataset.id, Picture.digest, *PICTURE).join(Picture)
    digest, width, height, bits, box = session.execute(
        query.where(Object.id == case.object_id)
    ).one()
    said = Counter(answer.in_words(state.classes) for answer in case.answers.values())
    opinions = [f"{count} read it as: {words}" for words, count in said.most_common()]
    shared = set.intersection(*(set(answer.findings.items()) for answer in case.answers.values()))
    agreed = Answer(findings=dict(shared))
    return Turn(case.object_id, digest, width, height, bits, box, case.ruling, opinions, agreed)
