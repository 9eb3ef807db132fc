"""A run of several findings at a glance: one row for each, from the figures of its own run."""

from dataclasses import dataclass
from statistics import fmean

from db.words import Split
from db.workspace import Workspace
from engine.analysis.results.metrics import RunMetrics, load_metrics
from engine.analysis.results.summary import split_title, summarise
from engine.analysis.results.tables import FIGURES, Rows, written
from engine.basics.wording import counted, decimal, listed
from engine.datasets.curation.classes import current_classes
from engine.ml.evaluation.intervals import Estimate, count_groups
from engine.training.records import RunInfo, each_finding

SHOWN = ("auroc", "sensitivity", "specificity", "precision")


@dataclass(frozen=True)
class FindingFigures:
    finding: str
    run: int
    present: int  # films, among those that were tested
    absent: int
    patients: int  # who have it
    estimates: dict[str, Estimate]  # empty if no film of this split was read for it
    warnings: list[str]

    @property
    def auroc(self) -> float | None:
        return self.estimates.get("auroc", Estimate()).value


@dataclass(frozen=True)
class FindingsTable:
    tested_on: str
    trained: list[FindingFigures]  # the commonest first
    untrained: dict[str, str]  # why each of the others was left out

    @property
    def warnings(self) -> list[str]:
        """Give the first warning in full, and name the other findings that have one."""
        if not (warned := [each for each in self.trained if each.warnings]):
            return []
        first, others = warned[0], [f'"{each.finding}"' for each in warned[1:]]
        also = [f"There are warnings for {listed(others, 20)} too."] if others else []
        return [f"{first.finding}: {warning}" for warning in first.warnings] + also

    @property
    def headline(self) -> str:
        measured = {e.finding: e.auroc for e in self.trained if e.auroc is not None}
        opening = f"{self.tested_on}: {counted(len(self.trained), 'finding')}"
        if not measured:
            return f"{opening}. None has films with and without it here, so none can be measured."
        worst, best = (pick(measured, key=measured.__getitem__) for pick in (min, max))
        if worst == best:
            return f"{opening}. The AUROC of {best} is {decimal(measured[best])}."
        return (
            f"{opening}, with a mean AUROC of {decimal(fmean(measured.values()))}: from "
            f"{decimal(measured[worst])} for {worst} to {decimal(measured[best])} for {best}."
        )

    @property
    def details(self) -> list[str]:
        return [
            "Each finding is judged on the films in which it is present or absent, and not on "
            "those that are uncertain or not read for it. An AUROC of 0.50 is a coin toss.",
            *(f'"{name}" was not trained. {why}' for name, why in self.untrained.items()),
        ]

    @property
    def sentences(self) -> list[str]:
        return [*self.warnings, self.headline, *self.details]

    @property
    def records(self) -> list[dict[str, object]]:
        """The table as numbers. A finding that was not trained has only the reason."""
        rows: list[dict[str, object]] = []
        for each in self.trained:
            counts = ("finding", "run", "present", "absent", "patients")
            rows.append(row := {name: getattr(each, name) for name in counts})
            for name, figure in each.estimates.items():
                row |= {name: figure.value, f"{name}_low": figure.low, f"{name}_high": figure.high}
        return rows + [
            {"finding": name, "not_trained": why} for name, why in self.untrained.items()
        ]

    @property
    def rows(self) -> Rows:
        return [
            {
                "Finding": each.finding + (" (see its warning)" if each.warnings else ""),
                "Films with it": f"{each.present:,}",
                "Patients": f"{each.patients:,}",
                "Films without": f"{each.absent:,}",
                **{FIGURES[n][0]: written(n, each.estimates.get(n, Estimate())) for n in SHOWN},
                "Run": str(each.run),
            }
            for each in self.trained
        ]


def load_findings(workspace: Workspace, run: RunInfo, split: Split | None = None) -> FindingsTable:
    """Work out each finding's figures on one split, by default on the first one's headline."""
    trained = []
    for part in each_finding(workspace, run):
        metrics = load_metrics(workspace, part)
        split = split or metrics.evaluations[0].split
        trained.append(_figures(metrics, split))
    names = current_classes(workspace, run.dataset.id)
    untrained = {names[key].name: why for key, why in run.untrained.items() if key in names}
    return FindingsTable(split_title(run, split or Split.OUT_OF_FOLD), trained, untrained)


def _figures(metrics: RunMetrics, split: Split) -> FindingFigures:
    run = metrics.run
    name, positive = run.positive_name or "", run.positive or 0
    if (evaluation := next((e for e in metrics.evaluations if e.split is split), None)) is None:
        return FindingFigures(name, run.id, 0, 0, 0, {}, run.findings)
    cases = evaluation.predictions.group_id[evaluation.predictions.label == positive]
    said = summarise(metrics, evaluation)
    return FindingFigures(
        finding=name,
        run=run.id,
        present=len(cases),
        absent=len(evaluation.predictions) - len(cases),
        patients=count_groups(cases),
        estimates=evaluation.focus[positive].estimates,
        warnings=[*said.warnings, *filter(None, [said.hindsight])],
    )
