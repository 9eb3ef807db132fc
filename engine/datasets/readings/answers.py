"""What a reader says of one object: its class, or the state of each finding."""

from collections.abc import Mapping
from typing import Self

from pydantic import BaseModel, ConfigDict
from sqlalchemy.orm import Session

from db.errors import UserError
from db.tables import Class, Dataset, Object, Reading, now
from engine.datasets.curation.classes import live_class
from engine.datasets.curation.findings import (
    State,
    Stored,
    as_stored,
    in_words,
    states_of,
    with_heirs,
)

CANNOT_TELL = "cannot tell"


class Answer(BaseModel):
    """With neither a class nor findings, it says that the reader cannot tell."""

    model_config = ConfigDict(frozen=True)

    class_id: int | None = None
    findings: dict[int, State] = {}

    @classmethod
    def of(cls, row: Reading | Object, heirs: Mapping[int, Class]) -> Self:
        """Read a stored answer or label, in the classes as they are now merged or deleted."""
        return cls.stored(row.class_id, row.findings, heirs)

    @classmethod
    def stored(cls, class_id: int | None, findings: Stored, heirs: Mapping[int, Class]) -> Self:
        heir = heirs.get(class_id or 0)
        return cls.model_construct(
            class_id=heir.id if heir and not heir.deleted else None,
            findings=with_heirs(states_of(findings), heirs),
        )

    @property
    def tells(self) -> bool:
        return bool(self.class_id or self.findings)

    def state_of(self, class_id: int) -> State | None:
        """Say whether it is of this class, or has this finding. None if that was not read."""
        if self.class_id:
            return State.PRESENT if self.class_id == class_id else State.ABSENT
        return self.findings.get(class_id) if self.findings else State.UNCERTAIN

    def in_words(self, names: Mapping[int, str]) -> str:
        if self.class_id:
            return names[self.class_id]
        return in_words(as_stored(self.findings), names) or CANNOT_TELL


def store_answer(session: Session, dataset_id: int, row: Reading, answer: Answer) -> None:
    """Check an answer against its dataset's classes, and put it in a reading."""
    has_findings = session.get_one(Dataset, dataset_id).has_findings
    if answer.class_id if has_findings else answer.findings:
        raise UserError("That answer does not fit this dataset: reload the page.")
    for key in filter(None, (answer.class_id, *answer.findings)):
        live_class(session, dataset_id, max(key, 0))
    row.class_id, row.findings = answer.class_id, as_stored(answer.findings)
    row.answered, row.at = True, now()
