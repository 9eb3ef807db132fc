"""What became of a sheet of outside scores."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from engine.analysis.results.sections import Section
from engine.api.outcome import Outcome
from engine.api.run import Run
from engine.basics.wording import listed
from engine.datasets.curation.file_names import file_names
from engine.datasets.intake.entries import Remark

MOST_SHOWN = 10


@dataclass(frozen=True, repr=False)
class Scored(Outcome):
    runs: Sequence[Run]  # one for each finding
    unused: Sequence[Remark] = ()

    @property
    def run(self) -> Run:
        return self.runs[0]

    def to_dict(self) -> dict[str, Any]:
        every = [run.results for run in self.runs]
        return {
            "run": self.run.id,
            "runs": [run.id for run in self.runs],
            "scored": len({p.example.object_id for each in every for p in each.predictions}),
            "without_score": self._unscored(),
            "unused_rows": [{"row": each.file, "reason": each.reason} for each in self.unused],
            "findings": self.run.info.findings,
            "summary": self.run.summary(),
        }

    def sections(self) -> Iterator[Section]:
        yield Section("", self.run.summary())
        if unscored := self._unscored():
            yield Section("Without a score", [listed(unscored, MOST_SHOWN)])
        if self.unused:
            said = [f"{each.file}: {each.reason}" for each in self.unused[:MOST_SHOWN]]
            more = [f"For all {len(self.unused):,}, add --json."] * (len(self.unused) > MOST_SHOWN)
            yield Section("Rows that were not used", said + more)
        key = self.run.id
        yield Section("", [f"This is run {key}. For all its figures: wardlens report {key}"])

    def _unscored(self) -> list[str]:
        """Name the files of the labelled films that lack a score for any finding."""
        images = {film.image_id for run in self.runs for film in run.results.unscored}
        return sorted(file_names(self.run.store, images).values())
