"""Checks that need no look at features: copies, missing patients, and small classes."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from sqlalchemy.orm import Session

from db.workspace import Workspace
from engine.analysis.audit.concerns import Concern, Severity
from engine.analysis.audit.labelled import Labelled
from engine.basics.wording import counted, listed
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.findings import State, States, states_of
from engine.datasets.curation.grouping import images_without_patient, stored_groups
from engine.datasets.curation.snapshots import Example
from engine.ml.evaluation.intervals import FEWEST_GROUPS, count_groups
from engine.training.settings import Settings


def check_copies(
    session: Session, dataset: Dataset, examples: Sequence[Example]
) -> Iterator[Concern]:
    groups = stored_groups(session, dataset.id, by_patient=False)
    members, classes = defaultdict(list), defaultdict(set)
    states: dict[int, States] = defaultdict(dict)
    shared = {group for image_id, group in groups.items() if image_id != group}
    for image_id in sorted(key for key, group in groups.items() if group in shared):
        members[groups[image_id]].append(image_id)
    for example in examples:
        if groups[example.image_id] in shared:
            classes[example.image_id].add(example.class_id)
            states[example.image_id] = states_of(example.findings)

    def disagrees(copies: list[int]) -> bool:
        said = {pair for each in copies for pair in states[each].items()}
        if any((key, State.ABSENT) in said for key, state in said if state is State.PRESENT):
            return True
        return len({frozenset(classes[each]) for each in copies if classes[each]}) > 1

    noun = dataset.image_noun
    sets = sorted(members.values(), key=lambda each: not disagrees(each))
    if conflicts := [each for each in sets if disagrees(each)]:
        yield Concern(
            kind="label_conflict",
            severity=Severity.SERIOUS,
            message=(
                "The same image stands under different labels, in "
                f"{counted(len(conflicts), 'case')}."
            ),
            advice="One of the labels is wrong: correct it, or delete that copy.",
            sets=conflicts,
        )
    if sets:
        yield Concern(
            kind="duplicate",
            severity=Severity.WARNING,
            message=(
                f"{sum(map(len, sets)):,} {noun}s are copies of one another, in "
                f"{counted(len(sets), 'set')}: the same picture, perhaps resized or saved again."
            ),
            advice=(
                "Copies always share a fold, so they leak into no score, but each counts again. "
                "Keep one of each."
            ),
            sets=sets,
        )


def check_patient_ids(workspace: Workspace, dataset: Dataset) -> Iterator[Concern]:
    if dataset.traits.has_patients and (ids := images_without_patient(workspace, dataset.id)):
        yield Concern.about(
            ids,
            kind="missing_patient",
            severity=Severity.WARNING,
            message=f"There is no patient id for {counted(len(ids), 'film')}.",
            advice=(
                "A model can then be tested on a patient from whom it learned, and score too high. "
                "Import a sheet with a patient column."
            ),
        )


def check_class_sizes(dataset: Dataset, tasks: Iterable[Labelled]) -> Iterator[Concern]:
    small = [
        (size, name, task.image_ids[own])
        for task in tasks
        for label, name in enumerate(task.names)
        for own in [task.labels == label]
        if (size := count_groups(task.groups[own])) < FEWEST_GROUPS
    ]
    if small:
        small.sort(key=lambda each: each[0])
        unit = dataset.traits.group_noun
        have = listed([f'"{name}" has {counted(size, unit)}' for size, name, _ in small])
        needed = Settings().folds
        yield Concern.about(
            [image_id for _, _, own in small for image_id in own],
            kind=dataset.traits.too_few_key,
            severity=Severity.SERIOUS if small[0][0] < needed else Severity.WARNING,
            message=f"There is little to learn from and to test on: {have}.",
            advice=(
                f"Training takes {needed} of each class, and a figure with an interval takes "
                f"{FEWEST_GROUPS}. Add more."
            ),
        )
