"""Checks that need no look at features: copies, missing patients, and small classes."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from sqlalchemy.orm import Session

from db.workspace import Workspace
from engine.analysis.audit.concerns import Concern, Severity
from engine.basics.wording import counted, listed
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.findings import State, States, states_of
from engine.datasets.curation.grouping import images_without_patient, stored_groups
from engine.datasets.curation.snapshots import Example
from engine.ml.evaluation.intervals import FEWEST_GROUPS
from engine.training.settings import Settings


def check_copies(
    session: Session, dataset: Dataset, examples: Sequence[Example]
) -> Iterator[Concern]:
    members, classes = defaultdict(list), defaultdict(set)
    states: dict[int, States] = defaultdict(dict)
    for image_id, group in sorted(stored_groups(session, dataset.id, by_patient=False).items()):
        members[group].append(image_id)
    for example in examples:
        classes[example.image_id].add(example.class_id)
        states[example.image_id] = states_of(example.findings)

    def disagrees(copies: list[int]) -> bool:
        said = {pair for each in copies for pair in states[each].items()}
        if any((key, State.ABSENT) in said for key, state in said if state is State.PRESENT):
            return True
        return len({frozenset(classes[each]) for each in copies if classes[each]}) > 1

    noun = dataset.image_noun
    sets = sorted(
        (each for each in members.values() if len(each) > 1), key=lambda s: not disagrees(s)
    )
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
        yield Concern(
            kind="missing_patient",
            severity=Severity.WARNING,
            message=f"There is no patient id for {counted(len(ids), 'film')}.",
            advice=(
                "A model can then be tested on a patient from whom it learned, and score too high. "
                "Import a sheet with a patient column."
            ),
            sets=[ids],
        )


def check_class_sizes(
    dataset: Dataset, teaching: Sequence[Example], names: Mapping[int, str]
) -> Iterator[Concern]:
    groups = defaultdict(set)
    for example in teaching:
        groups[example.class_id].add(example.group_id)
    sizes = {key: len(own) for key, own in groups.items() if len(own) < FEWEST_GROUPS}
    if small := sorted(sizes, key=sizes.__getitem__):
        unit = dataset.traits.group_noun
        have = listed([f'"{names[key]}" has {counted(sizes[key], unit)}' for key in small])
        needed = Settings().folds
        yield Concern(
            kind=dataset.traits.too_few_key,
            severity=Severity.SERIOUS if sizes[small[0]] < needed else Severity.WARNING,
            message=f"There is little to learn from and to test on: {have}.",
            advice=(
                f"Training takes {needed} of each class, and a figure with an interval takes "
                f"{FEWEST_GROUPS}. Add more."
            ),
            sets=[[e.image_id for key in small for e in teaching if e.class_id == key]],
        )
