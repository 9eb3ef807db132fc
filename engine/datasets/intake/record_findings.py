"""Enters what an import says of films' findings, and keeps each reader's own reading."""

from collections.abc import Mapping, Sequence

from db.tables import Object
from db.words import Origin
from engine.datasets.curation.classes import ClassFinder
from engine.datasets.curation.findings import State, States, as_stored, set_findings
from engine.datasets.curation.history import Recorder
from engine.datasets.intake.entries import Entry
from engine.datasets.intake.revision import HeldImage
from engine.datasets.intake.said_findings import Findings
from engine.datasets.readings.imported import ImportedReading, store_readings


def findings_of(entry: Entry) -> Findings | None:
    """Give an entry's findings. A folder's or a box's label is one that is present."""
    return entry.findings or (Findings.of_labels(entry.labels) if entry.labels else None)


class FindingsClerk:
    def __init__(self, recorder: Recorder, classes: ClassFinder) -> None:
        self._recorder, self._classes = recorder, classes

    def create(self, films: Sequence[tuple[Object, Findings | None]]) -> None:
        """Add new objects with their findings."""
        read = [(row, said) for row, said in films if said]
        for name in sorted({name for _, said in read for name in said.states}):
            self._classes.find_or_create(name)  # first, so that "No Finding" covers them all
        for row, said in read:
            row.findings = as_stored(self._states(said))
            row.label_origin = Origin.IMPORTED if row.findings else None
        self._recorder.create_all([row for row, _ in films])
        self.keep_readings(read)

    def revise(self, image: HeldImage, changes: Mapping[str, State]) -> None:
        """Change some findings of a film that is here. One that a person has read stays theirs."""
        if not changes:
            return
        new = Object(image_id=image.row.id)
        row = image.objects[0][0] if image.objects else self._recorder.create(new)
        states = {self._classes.find_or_create(name): state for name, state in changes.items()}
        set_findings(self._recorder, row, states, row.label_origin or Origin.IMPORTED)

    def keep_readings(self, films: Sequence[tuple[Object, Findings]]) -> None:
        readings = [
            ImportedReading(row.id, reading.reader or "", findings=self._states(reading))
            for row, said in films
            for reading in said.readings
        ]
        recorder = self._recorder
        store_readings(recorder.session, recorder.dataset_id, recorder.action.user_id, readings)

    def _states(self, said: Findings) -> States:
        for name in said.states:
            self._classes.find_or_create(name)
        return said.by_id(self._classes.ids)
