"""Several findings a film: each is present, absent, uncertain or not read.

In a dataset of findings, each class is a finding, and an object has `findings` in place of a class.
To a run, one finding is two classes: itself, and its absence, whose id is the negative of its own.
So all that serves a run of two classes serves each finding.
"""

from collections.abc import Iterable, Mapping
from enum import StrEnum
from typing import Any, TypeAlias

from sqlalchemy import ColumnElement

from db.tables import Class, Object
from db.words import Origin
from engine.datasets.curation.history import Recorder

NOT_READ, NO_FINDING = "not read", "No finding"


class State(StrEnum):
    """What a reader said of one finding on one film. One that was not read has no state."""

    PRESENT = "present"
    ABSENT = "absent"
    UNCERTAIN = "uncertain"


States: TypeAlias = dict[int, State]  # by the finding's id
Stored: TypeAlias = Mapping[str, Any] | None  # the same, as JSON holds it


def states_of(stored: Stored) -> States:
    return {int(key): State(state) for key, state in (stored or {}).items()}


def as_stored(states: Mapping[int, State | None]) -> dict[str, Any] | None:
    return {str(key): state.value for key, state in sorted(states.items()) if state} or None


def state_is(finding_id: int, state: State | None) -> ColumnElement[bool]:
    """Whether an object has a finding in this state, or with None has not been read for it."""
    is_so: ColumnElement[bool] = (
        Object.findings[str(finding_id)].as_string().is_not_distinct_from(state and state.value)
    )
    return is_so


def set_findings(
    recorder: Recorder,
    row: Object,
    changes: Mapping[int, State | None],
    origin: Origin = Origin.PERSON,
) -> bool:
    """Set some of a film's findings and keep the others. Says whether any differed."""
    stored = as_stored(states_of(row.findings) | dict(changes))
    if stored == row.findings:
        return recorder.change(row)  # which refuses it if it is stale
    return recorder.change(row, findings=stored, label_origin=stored and origin)


def either(states: Iterable[State | None]) -> State | None:
    """Give the state of "any of these". It is absent only if each of them is."""
    among = set(states)
    return next((s for s in (State.PRESENT, State.UNCERTAIN, None) if s in among), State.ABSENT)


def with_heirs(states: States, heirs: Mapping[int, Class]) -> States:
    """Fold merged findings into those that stand for them, and drop deleted ones."""
    parts: dict[int, list[State]] = {}
    for key, state in states.items():
        if not heirs[key].deleted:
            parts.setdefault(heirs[key].id, []).append(state)
    return {key: whole for key, each in parts.items() if (whole := either(each))}


def absence_of(finding: Class) -> Class:
    """Make the class that stands for a finding's absence in a run. It is never stored."""
    return Class(
        id=-finding.id,
        dataset_id=finding.dataset_id,
        name=f"No {finding.name}",
        colour=finding.colour + 1,
        digit=None,
        deleted=finding.deleted,
        erased=finding.erased,
    )


def finding_of(class_ids: Iterable[int]) -> int | None:
    """Find the finding that a run with these classes is about, if it is about one."""
    return next((-key for key in class_ids if key < 0), None)


def class_of(stored: Stored, finding_id: int) -> int | None:
    """Give a film's class in a run on one finding. If uncertain or not read, it has none."""
    signs = {State.PRESENT.value: finding_id, State.ABSENT.value: -finding_id}
    return signs.get((stored or {}).get(str(finding_id), ""))


def in_words(stored: Stored, names: Mapping[int, str], between: str = ", ") -> str | None:
    """Say what a film shows, such as "Effusion, Mass?". `names` has the dataset's findings."""
    states = {key: state for key, state in states_of(stored).items() if key in names}
    marks = {State.PRESENT: "", State.UNCERTAIN: "?"}
    shown = [names[key] + marks[state] for key, state in states.items() if state in marks]
    if shown or not states:
        return between.join(sorted(shown, key=str.casefold)) or None
    return NO_FINDING if len(states) == len(names) else "None of those read"
