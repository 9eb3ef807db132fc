"""A comparison of runs as sentences, rows of text and JSON."""

from dataclasses import asdict
from typing import Any

from db.words import Role
from engine.analysis.comparing.runs import Comparison, Pair
from engine.analysis.results.remarks import listed_counts
from engine.analysis.results.tables import FIGURES, Rows, better_or_worse, written, written_change
from engine.basics.wording import counted, listed
from engine.ml.evaluation.intervals import FEWEST_GROUPS
from engine.training.records import RunInfo


def cautions(comparison: Comparison) -> list[str]:
    explained = [f"Run {run.id}: {said}" for run in comparison.runs for said in run.findings[:1]]
    return explained + [
        f"Run {run.id} has no score for {counted(count, 'labelled film')}. No run is judged there."
        for run, count in zip(comparison.runs, comparison.unscored, strict=True)
        if count
    ]


def describe_basis(comparison: Comparison) -> str:
    latest, shared = comparison.runs[-1], comparison.shared[0]
    kind = "test" if comparison.role is Role.TEST else "held-out teaching"
    kind = "scored" if comparison.role is None else kind
    return (
        f"All figures are on the {counted(len(shared), f'{kind} {latest.dataset.object_noun}')} "
        f"that these runs share, in {counted(comparison.groups, 'group')}, "
        f"and against the labels of run {latest.id}."
    )


def describe_difference(comparison: Comparison, pair: Pair) -> str:
    name = comparison.deciding_figure
    difference, (title, write) = pair.differences[name], FIGURES[name]
    metrics = (
        f"{title} is {write(difference.second)} against {write(difference.first)}, a change of "
        f"{written_change(name, difference.change)}."
    )
    later, earlier = f"run {pair.later.id}", f"run {pair.earlier.id}"
    if difference.change.low is None:
        return (
            f"Whether {later} differs from {earlier} cannot be told from fewer than "
            f"{FEWEST_GROUPS} groups of each kind. {metrics}"
        )
    if not (way := better_or_worse(difference)):
        return f"The difference between {later} and {earlier} does not exceed noise. {metrics}"
    return f"{later.capitalize()} is {way} than {earlier}, by more than noise. {metrics}"


def describe_data(pair: Pair) -> str:
    noun = pair.later.dataset.object_noun
    changes = listed_counts(
        (len(pair.relabelled), "label", "changed"),
        (pair.remasked, "mask", "changed"),
        (len(pair.excluded), noun, "left out"),
        (pair.added, noun, "added"),
    )
    if not changes:
        return f"Runs {pair.earlier.id} and {pair.later.id} had the same labels and masks."
    said = f"From run {pair.earlier.id} to run {pair.later.id}: {changes}."
    if pair.relabelled or pair.excluded:
        said += " Labels that were corrected where a model disagreed favour models like it."
    return said


def setting_rows(comparison: Comparison) -> Rows:
    """List the settings in which the runs differ."""
    each = {f"Run {run.id}": _settings(run) for run in comparison.runs}
    keys = dict.fromkeys(key for own in each.values() for key in own)
    rows = {key: {run: str(own.get(key, "")) for run, own in each.items()} for key in keys}
    return [{"Setting": key} | row for key, row in rows.items() if len(set(row.values())) > 1]


def figure_rows(comparison: Comparison) -> Rows:
    rows = {name: {"Figure": FIGURES[name][0]} for name in comparison.estimates[0]}
    for name, row in rows.items():
        for run, own in zip(comparison.runs, comparison.estimates, strict=True):
            row[f"Run {run.id}"] = written(name, own[name])
        for pair in comparison.pairs:
            change = written_change(name, pair.differences[name].change)
            row[f"Run {pair.later.id} less run {pair.earlier.id}"] = change
    return list(rows.values())


def comparison_json(comparison: Comparison) -> dict[str, Any]:
    return {
        "runs": [run.id for run in comparison.runs],
        "on": comparison.role,
        "objects": len(comparison.shared[0]),
        "classes": comparison.classes,
        "settings": setting_rows(comparison),
        "deciding_figure": comparison.deciding_figure,
        "pairs": [
            {
                "runs": [pair.earlier.id, pair.later.id],
                "summary": describe_difference(comparison, pair),
                "different": pair.differences[comparison.deciding_figure].beyond_noise,
                "figures": {name: asdict(each) for name, each in pair.differences.items()},
                "confusion": pair.confusion,
                "now_right": pair.now_right.object_id.tolist(),
                "now_wrong": pair.now_wrong.object_id.tolist(),
                "label_changed": pair.relabelled.object_id.tolist(),
                "excluded": pair.excluded.object_id.tolist(),
            }
            for pair in comparison.pairs
        ],
    }


def _settings(run: RunInfo) -> dict[str, Any]:
    return {
        "recipe": run.recipe,
        "seed": run.seed,
        "classes": listed(run.classes, 4),
        "positive": run.positive_name or "",
        **{key: value for key, value in run.settings.items() if value is not None},
        **{f"{name} version": version for name, version in (run.versions or {}).items()},
    }
