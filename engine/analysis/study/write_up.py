"""What a paper needs beside a run's figures."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cached_property
from typing import Any

from db.workspace import Workspace
from engine.analysis.results.downloads import tables_csv
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.sections import Section, all_sections
from engine.analysis.study.claim import claim_items, claim_section
from engine.analysis.study.cohort import cohort_section
from engine.analysis.study.flow import Flow, flow_of, flow_section
from engine.analysis.study.readings import reading_json
from engine.analysis.study.truth import origins_of, readings_of, truth_sections
from engine.datasets.readings.rounds import RoundState


class WriteUp:
    """The flow, the cohort, the truth and the checklist. Only a run on patients has any."""

    def __init__(self, workspace: Workspace, metrics: RunMetrics) -> None:
        self._workspace, self._metrics = workspace, metrics
        self.applies = metrics.run.dataset.traits.has_patients

    @cached_property
    def flow(self) -> Flow:
        return flow_of(self._workspace, self._metrics)

    @cached_property
    def _readings(self) -> list[RoundState]:
        return readings_of(self._workspace, self._metrics)

    def sections(self) -> Iterator[Section]:
        if self.applies:
            yield flow_section(self._metrics.run, self.flow)
            yield cohort_section(self._metrics)
            yield from truth_sections(self._metrics, self._readings)

    def checklist(self) -> Iterator[Section]:
        if self.applies:
            yield claim_section(claim_items(self._metrics, self._readings))

    def to_dict(self) -> dict[str, Any]:
        if not self.applies:
            return {}
        readings = [reading_json(state) for state in self._readings]
        return {
            "flow": asdict(self.flow) | {"included": self.flow.included},
            "cohort": cohort_section(self._metrics).rows,
            "truth": {"labels": origins_of(self._metrics), "readings": readings},
            "claim": [
                {"item": number, "status": item.status, **item._asdict()}
                for number, item in claim_items(self._metrics, self._readings).items()
            ],
        }


def report_tables(workspace: Workspace, metrics: RunMetrics) -> bytes:
    """Write a run's tables, and those of its write-up, as one CSV file."""
    write_up = WriteUp(workspace, metrics)
    return tables_csv(
        [*all_sections(workspace, metrics), *write_up.sections(), *write_up.checklist()]
    )
