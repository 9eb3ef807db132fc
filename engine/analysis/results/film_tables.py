"""The figures of imbalanced films as sentences and rows of text."""

from collections.abc import Sequence
from statistics import mean

from db.words import Verdict
from engine.analysis.results.imbalance import PER, Stratum, TradeOff
from engine.analysis.results.metrics import Evaluation, Focus
from engine.analysis.results.remarks import describe_verdict_counts
from engine.analysis.results.tables import FIGURES, Rows, better_or_worse, written, written_change
from engine.basics.wording import counted, decimal, listed, percent
from engine.ml.evaluation.differences import Difference
from engine.ml.evaluation.verdicts import groups_needed
from engine.training.contract import LearningCurve
from engine.training.methods.registry import BASE, METHODS, TWIN
from engine.training.records import RunInfo

EVERY_FIGURE = (
    *("sensitivity", "specificity", "precision", "npv", "f1"),
    *("balanced_accuracy", "mcc", "auroc", "auprc"),
)
WITHIN_SOURCE = "AUROC within source"


def describe_counts(run: RunInfo, evaluation: Evaluation) -> str:
    counts = [own.count for own in evaluation.scores.classes]
    each = [f"{count:,} {name}" for name, count in zip(run.classes, counts, strict=True)]
    said = f"These films, of {counted(evaluation.groups, 'patient')}, are {listed(each, 12)}."
    if min(counts):
        said += f" The commonest class outnumbers the rarest {max(counts) / min(counts):.1f} to 1."
    return said


def figure_rows(focus: Focus) -> Rows:
    cells = {FIGURES[name][0]: written(name, focus.estimates[name]) for name in EVERY_FIGURE}
    cells[WITHIN_SOURCE] = written("auroc", focus.within_source)
    return [{"Figure": title, "Value (95% interval)": cell} for title, cell in cells.items()]


def method_rows(run: RunInfo, methods: dict[str, Focus]) -> Rows:
    return [
        {"Method": METHODS[method] + (" (this run's answer)" if method == run.main_method else "")}
        | {
            FIGURES[name][0]: written(name, focus.estimates[name])
            for name in ("sensitivity", "specificity", "f1", "auprc", "auroc")
        }
        | {WITHIN_SOURCE: written("auroc", focus.within_source)}
        for method, focus in methods.items()
    ]


def twin_rows(gains: dict[str, dict[str, Difference]]) -> Rows:
    return [
        {"Twin less": METHODS[method]}
        | {FIGURES[name][0]: written_change(name, gain[name].change) for name in ("f1", "auprc")}
        | {"By F1, Twin is": better_or_worse(gain["f1"]) or "cannot tell"}
        for method, gain in gains.items()
    ]


def describe_epochs(curves: Sequence[LearningCurve]) -> list[str]:
    base, twin = ([s for c in curves if c.method == m for s in c.seconds] for m in (BASE, TWIN))
    if not (base and twin):
        return []
    return [
        f"An epoch took {mean(base):.1f} s for the base network and {mean(twin):.3f} s for Twin, "
        f"which is {mean(twin) / mean(base):.2%} of that."
    ]


def detail_rows(detail: str, strata: Sequence[Stratum]) -> Rows:
    """Make a row for each figure, since there are usually more of those than of strata."""
    titles = [f"{detail}: {stratum.value}" for stratum in strata]
    rows = {
        "Films": [f"{stratum.count:,}" for stratum in strata],
        "Positives": [f"{stratum.positives:,}" for stratum in strata],
    } | {
        FIGURES[name][0]: [written(name, stratum.estimates[name]) for stratum in strata]
        for name in EVERY_FIGURE
    }
    return [
        {"Figure": name} | dict(zip(titles, cells, strict=True)) for name, cells in rows.items()
    ]


def describe_trade_off(name: str, trade: TradeOff) -> list[str]:
    missed, alarms = trade.missed_per_thousand, trade.false_alarms_per_thousand
    outcomes = (
        "How many it would miss cannot be measured."
        if missed is None
        else f"It would miss {_expected(missed)} of them.",
        "False alarms cannot be measured."
        if alarms is None
        else f"It would raise {_expected(alarms)} false alarms.",
    )
    where = f"At a threshold of {decimal(trade.threshold)},"
    if trade.wanted is not None:
        where = (
            f"Each model's threshold was set to find {trade.wanted:.0%} on its validation films, "
            f"the final model's at {decimal(trade.threshold)}. On the films tested here,"
        )
    return [
        f"Of {PER:,} films, say that {_expected(PER * trade.prevalence)} are {name}. "
        + " ".join(outcomes),
        f"{where} sensitivity is {written('sensitivity', trade.sensitivity)} and specificity "
        f"{written('specificity', trade.specificity)}.",
    ]


def verdict_rows(run: RunInfo, evaluation: Evaluation) -> Rows:
    rows = []
    for label, name in enumerate(run.classes):
        called = evaluation.predictions[evaluation.predictions.predicted == label]
        wrong = (called.has_verdict(Verdict.CONFIDENT) & ~called.right).sum()
        rows.append(
            {"The model answered": name}
            | {each.capitalize(): f"{called.has_verdict(each).sum():,}" for each in Verdict}
            | {"Confident, but wrong": f"{wrong:,}"}
        )
    return rows


def describe_verdicts(run: RunInfo, evaluation: Evaluation, label: int) -> str:
    rate, films = run.settings["error_rate"], evaluation.scores.classes[label].count
    why = (
        "A model whose score is explained by something other than the film is never confident."
        if run.findings
        else f"You asked for at most {percent(rate)} errors in each class. Vouching for that takes "
        f"at least {groups_needed(rate, len(run.classes))} teaching patients of every class."
    )
    return (
        f"{describe_verdict_counts(run, evaluation.trust)} It confidently missed "
        f"{evaluation.focus[label].confidently_missed:,} of "
        f"{counted(films, f'{run.classes[label]} film')}. {why}"
    )


def _expected(count: float) -> str:
    """Write an expected number. A small one keeps two digits, so that it never rounds to 0."""
    return f"{count:.2g}" if count < 10 else f"{count:,.0f}"
