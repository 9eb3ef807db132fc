"""The longer outcomes: a dataset check, a run's figures, a comparison, and a study of shapes."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from db.errors import UserError
from db.workspace import Workspace as Store
from engine.analysis.audit.checks import check_json, measurement_rows
from engine.analysis.audit.concerns import Check
from engine.analysis.comparing import run_tables
from engine.analysis.comparing.runs import Comparison
from engine.analysis.results.downloads import figures_json
from engine.analysis.results.film_tables import describe_trade_off
from engine.analysis.results.imbalance import trade_off
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.paper_tables import encoder_rows
from engine.analysis.results.sections import Section, all_sections
from engine.analysis.study.write_up import WriteUp
from engine.api.frames import frame
from engine.api.outcome import Outcome
from engine.basics.wording import listed
from engine.datasets.curation.file_names import file_names
from engine.training.shapes import ShapeResult

if TYPE_CHECKING:
    import pandas as pd

FILES_SHOWN = 5


@dataclass(frozen=True, repr=False)
class Audit(Outcome):
    store: Store
    check: Check

    def table(self) -> "pd.DataFrame":
        """Give a row for each concern, and for each set of copies."""
        return frame(self.to_dict()["findings"], ["kind", "severity", "message", "advice", "files"])

    def to_dict(self) -> dict[str, Any]:
        return check_json(self.store, self.check)

    def sections(self) -> Iterator[Section]:
        yield Section(self.check.sentence)
        for concern in self.check.concerns:
            names = file_names(self.store, concern.image_ids)
            files = [names[key] for key in concern.image_ids if key in names]
            files += [""] * concern.unlisted  # which are only counted
            yield Section(
                f"{concern.severity.capitalize()}: {concern.message}",
                [concern.advice, listed(files or [""], FILES_SHOWN)],
            )
        if self.check.measurements:
            yield Section("What gives the label away", rows=measurement_rows(self.check))


@dataclass(frozen=True, repr=False)
class Report(Outcome):
    store: Store
    results: RunMetrics
    trade_off: dict[str, Any]  # empty unless a prevalence or a threshold was tried

    def to_dict(self) -> dict[str, Any]:
        tried = {"trade_off": self.trade_off} if self.trade_off else {}
        return (
            figures_json(self.store, self.results)
            | WriteUp(self.store, self.results).to_dict()
            | tried
        )

    def sections(self) -> Iterator[Section]:
        yield from all_sections(self.store, self.results)
        yield from WriteUp(self.store, self.results).sections()
        if self.trade_off:
            yield Section("What you tried", list(self.trade_off["summary"]))


@dataclass(frozen=True, repr=False)
class Compared(Outcome):
    comparison: Comparison

    def table(self) -> "pd.DataFrame":
        """Give each figure of the first run and of each later one, and the change's interval."""
        return frame(
            {"earlier": pair.earlier.id, "later": pair.later.id, "metric": name}
            | {"before": each.first, "after": each.second, "change": each.change.value}
            | {"low": each.change.low, "high": each.change.high, "beyond_noise": each.beyond_noise}
            for pair in self.comparison.pairs
            for name, each in pair.differences.items()
        )

    def to_dict(self) -> dict[str, Any]:
        return run_tables.comparison_json(self.comparison)

    def sections(self) -> Iterator[Section]:
        runs = self.comparison
        if cautions := run_tables.cautions(runs):
            yield Section("", warnings=cautions)
        for pair in runs.pairs:
            difference = run_tables.describe_difference(runs, pair)
            yield Section(difference, [run_tables.describe_data(pair)])
        yield Section("", [run_tables.describe_basis(runs)], run_tables.figure_rows(runs))
        if settings := run_tables.setting_rows(runs):
            yield Section("What differs", rows=settings)


@dataclass(frozen=True, repr=False)
class ShapeStudy(Outcome):
    result: ShapeResult

    def to_dict(self) -> dict[str, Any]:
        return self.result.model_dump()

    def sections(self) -> list[Section]:
        return [Section("Shape autoencoders: mean (sd)", rows=encoder_rows(self.result))]


def try_trade_off(results: RunMetrics, **given: float | None) -> dict[str, Any]:
    """Count missed cases and false alarms at a prevalence, a threshold or a sensitivity."""
    run, headline = results.run, results.evaluations[0]
    if not (asked := {name: value for name, value in given.items() if value is not None}):
        return {}
    if run.positive is None:
        raise UserError("A threshold needs a run on radiographs that has a positive class.")
    if {"threshold", "sensitivity"} <= asked.keys():
        raise UserError("Give either a threshold or a sensitivity, which picks one.")
    if wrong := [name for name, value in asked.items() if not 0 <= value <= 1]:
        raise UserError(f"The {wrong[0]} must be from 0 to 1.")
    trade = trade_off(results, headline, run.positive, **asked)
    return {
        "threshold": trade.threshold,
        "prevalence": trade.prevalence,
        "sensitivity": asdict(trade.sensitivity),
        "specificity": asdict(trade.specificity),
        "missed_per_1000": trade.missed_per_thousand,
        "false_alarms_per_1000": trade.false_alarms_per_thousand,
        "summary": describe_trade_off(run.classes[run.positive], trade),
    }
