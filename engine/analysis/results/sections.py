"""All that is said of a run, in order, for the command, the report and the download of tables."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from db.workspace import Workspace
from engine.analysis.results import film_tables, imbalance, remarks, source_tables, summary, tables
from engine.analysis.results.changes import changes_since
from engine.analysis.results.findings import load_findings
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.paper_tables import episode_rows, twin_paper_rows
from engine.analysis.results.standouts import weakest_fold
from engine.analysis.results.tables import Rows
from engine.training.records import learning_curves


@dataclass(frozen=True)
class Section:
    title: str
    sentences: list[str] = field(default_factory=list)
    rows: Rows = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)  # to be read before the sentences
    opens_part: bool = False
    evaluation: Evaluation | None = None  # the split, if it opens that split's part


def all_sections(workspace: Workspace, metrics: RunMetrics) -> Iterator[Section]:
    run = metrics.run
    drawn = summary.SYNTHETIC if run.dataset.synthetic else None
    about = [run.description, *filter(None, [run.remark, drawn])]
    yield Section(
        f"{run.dataset.name}: {run.title}",
        about,
        warnings=summary.warnings_of(metrics),
        opens_part=True,
    )
    if run.is_lead:
        yield from _all_findings(workspace, metrics)
    for evaluation in metrics.evaluations:
        yield from _split_sections(metrics, evaluation)
    yield from _run_sections(workspace, metrics)
    changed = remarks.describe_changes(run, changes_since(workspace, metrics))
    yield Section("Notes", [*run.notes, *filter(None, [changed]), summary.NO_DIAGNOSIS])


def _all_findings(workspace: Workspace, metrics: RunMetrics) -> Iterator[Section]:
    for evaluation in metrics.evaluations:
        table = load_findings(workspace, metrics.run, evaluation.split)
        said = [table.headline, *table.details]
        yield Section("All findings", said, table.rows, table.warnings, opens_part=True)
    rest = "The rest is about this finding alone. Each other has its own, under its run's number."
    yield Section(f"{metrics.run.positive_name}, against its absence", [rest], opens_part=True)


def _split_sections(metrics: RunMetrics, evaluation: Evaluation) -> Iterator[Section]:
    run, said = metrics.run, summary.summarise(metrics, evaluation)
    title = summary.split_title(run, evaluation.split)
    yield Section(
        title, said.sentences[len(said.warnings) :], opens_part=True, evaluation=evaluation
    )
    if evaluation.focus:
        counts = film_tables.describe_counts(run, evaluation)
        yield Section("Beside guessing", [counts], tables.baseline_rows(run, evaluation))
        for label in evaluation.focus:
            yield from _on_one_class(metrics, evaluation, label)
    else:
        yield Section("When it is sure", [remarks.describe_trust(run, evaluation.trust)])
    yield Section(
        "Each class", [tables.describe_accuracy(evaluation)], tables.class_rows(run, evaluation)
    )
    if not evaluation.folds:
        return
    weakest = remarks.describe_weakest(run, evaluation, weakest_fold(metrics, evaluation))
    yield Section(f"Each {run.fold_noun}", [weakest], tables.fold_rows(metrics, evaluation))
    if confused := tables.confused_rows(run, evaluation):
        starred = f"A star marks a {run.fold_noun} that is unlike the others."
        yield Section("Confused pairs", [starred], confused)


def _run_sections(workspace: Workspace, metrics: RunMetrics) -> Iterator[Section]:
    """Yield the sections that belong to no one split."""
    run = metrics.run
    if metrics.sources:
        rows = source_tables.source_rows(metrics.sources)
        yield Section(source_tables.TITLE, [source_tables.METHOD], rows)
    if metrics.raw:
        yield Section(
            "From raw photos", [remarks.describe_raw(metrics.raw)], tables.raw_rows(metrics)
        )
    if metrics.tables:
        yield Section("Objects named correctly on each table", [], tables.table_rows(metrics))
    if run.recipe == "paper":
        yield paper_section(workspace, metrics)


def paper_section(workspace: Workspace, metrics: RunMetrics) -> Section:
    run = metrics.run
    if run.definition.episodic:
        said = (
            "Accuracy in percent, as mean (sd), laid out as in the paper. An episode has at most "
            "8 classes, so these run higher than the other figures."
        )
        return Section("Validation episodes", [said], episode_rows(workspace, run))
    of = run.positive_name or "the classes on average"
    said = f"Mean ± sd over the {run.fold_noun}s, for {of}. Each Twin is on the base above it."
    times = film_tables.describe_epochs(learning_curves(workspace, run.id))
    return Section("The paper's table", [said, *times], twin_paper_rows(workspace, run))


def _on_one_class(metrics: RunMetrics, evaluation: Evaluation, label: int) -> Iterator[Section]:
    run, name = metrics.run, metrics.run.classes[label]
    on = (metrics, evaluation, label)
    outcome, _ = film_tables.describe_trade_off(name, imbalance.trade_off(*on))
    figures = film_tables.figure_rows(evaluation.focus[label])
    yield Section(f"{name} against the rest", [outcome], figures)
    for detail in imbalance.details_known(metrics, evaluation):
        strata = imbalance.by_detail(metrics, evaluation, label, detail)
        yield Section(f"{name}, by {detail}", [], film_tables.detail_rows(detail, strata))
    if run.is_outside:  # it has one method, and no verdicts
        return
    methods, gains = imbalance.each_method(*on), imbalance.twin_less_others(*on)
    yield Section(f"{name}, by method", [], film_tables.method_rows(run, methods))
    if gains:
        yield Section(f"{name}, what Twin adds", [], film_tables.twin_rows(gains))
    sure = film_tables.describe_verdicts(run, evaluation, label)
    yield Section(f"{name}, when it is sure", [sure], film_tables.verdict_rows(run, evaluation))
