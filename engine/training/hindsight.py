"""Counts the changes made with a model's answers in view, which flatter the next model."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import false, select
from sqlalchemy.orm import Session

from db.tables import Dataset, Image, Job, Object, Snapshot, SnapshotObject
from db.words import JobKind, JobState, Origin, Role, Status
from engine.datasets.curation.classes import follow_merges
from engine.datasets.curation.findings import State, finding_of, state_is
from engine.datasets.curation.local_films import images_moved_to_adapt
from engine.datasets.curation.snapshots import Example

NONE = frozenset[int]()


@dataclass(frozen=True)
class Hindsight:
    relabelled: int = 0
    excluded: int = 0
    suggested: int = 0
    moved: int = 0  # images, between testing and teaching


def hindsight(
    session: Session, dataset_id: int, examples: Sequence[Example]
) -> dict[Role, Hindsight]:
    """Count the changes to anything that a run or a check had shown, seen by a person or not."""
    has_findings = session.get_one(Dataset, dataset_id).has_findings
    finding = finding_of(example.class_id for example in examples) if has_findings else None
    shown = _labels_when_evaluated(session, dataset_id, finding)
    swayed = (e for e in examples if e.label_origin is not Origin.AGREED)  # its readers were blind
    relabelled = Counter(e.role for e in swayed if shown.get(e.object_id, NONE) - {e.class_id})
    suggested = Counter(e.role for e in examples if e.label_origin is Origin.ACCEPTED)
    unclear = state_is(finding, State.UNCERTAIN) | state_is(finding, None) if finding else false()
    gone = (
        select(Object.id, Image.role)
        .join(Image)
        .where(Image.dataset_id == dataset_id)
        .where(Image.deleted | Object.deleted | (Object.status != Status.ACTIVE) | unclear)
    )
    trained = {example.class_id for example in examples}
    excluded = Counter(
        role for key, role in session.execute(gone) if shown.get(key, NONE) & trained
    )
    moved = _moved_images(session, dataset_id)
    return {r: Hindsight(relabelled[r], excluded[r], suggested[r], len(moved[r])) for r in Role}


def _moved_images(session: Session, dataset_id: int) -> dict[Role, set[int]]:
    """Find the images whose change of role may have lifted the score on each role's images.

    A move is harmless to a test set that is wholly newer than the answers that were shown.
    """
    evaluated = (
        select(Snapshot.id, Image.role)
        .join(SnapshotObject, SnapshotObject.snapshot_id == Snapshot.id)
        .join(Image, Image.id == SnapshotObject.image_id)
        .where(Snapshot.dataset_id == dataset_id, Snapshot.judged)
        .distinct()
    )
    still_scored = {tuple(row) for row in session.execute(evaluated.where(~Image.deleted))}
    changed = evaluated.add_columns(Image.id).where(SnapshotObject.role != Image.role)
    changed = changed.where(Image.id.not_in(images_moved_to_adapt()))  # chosen blind to labels
    moved = defaultdict(set)
    for snapshot_id, now, image_id in session.execute(changed):
        if (snapshot_id, Role.TEST) in still_scored:
            moved[Role.TEST].add(image_id)
        if now is Role.TEST:
            moved[Role.TEACH].add(image_id)
    return moved


def _labels_when_evaluated(
    session: Session, dataset_id: int, finding: int | None
) -> dict[int, set[int]]:
    """Give labels as their classes are now: a merge neither corrects a mistake nor hides one."""
    heirs, shown = follow_merges(session, dataset_id), defaultdict(set)
    alike = defaultdict(list)  # after many runs, most snapshots repeat most labels
    for snapshot in session.scalars(select(Snapshot).filter_by(dataset_id=dataset_id, judged=True)):
        if not finding or abs(heirs[snapshot.class_ids[0]].id) == finding:
            alike[tuple(snapshot.class_ids)].append(snapshot.id)
    for class_ids, snapshot_ids in alike.items():
        rows = select(SnapshotObject.object_id, SnapshotObject.label).distinct()
        for key, label in session.execute(rows.where(SnapshotObject.snapshot_id.in_(snapshot_ids))):
            shown[key].add(heirs[class_ids[label]].id)
    checks = select(Job.result["doubted"]).filter_by(
        dataset_id=dataset_id, kind=JobKind.AUDIT, state=JobState.DONE
    )
    for doubted in session.scalars(checks):
        for key, class_id in doubted:
            shown[key].add(heirs[class_id].id)
    # What was shown of one finding sways no label of another.
    other = {key for key in heirs if finding and abs(key) != finding}
    void = other | {row.id for row in heirs.values() if row.deleted}
    for labels in shown.values():
        labels -= void
    return shown
