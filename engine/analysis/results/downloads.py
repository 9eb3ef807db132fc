"""A run for other programs: its predictions as CSV, and its figures as JSON."""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from typing import Any, TypeAlias

from db.words import FINAL, Split
from db.workspace import Workspace
from engine.analysis.results import imbalance
from engine.analysis.results.changes import changes_since
from engine.analysis.results.findings import load_findings
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.predictions import PredictionRow, load_methods
from engine.analysis.results.sections import Section, paper_section
from engine.analysis.results.summary import summarise
from engine.analysis.results.trust import RawAnswer, RawScores
from engine.basics.spreadsheets import as_text, sheet_of
from engine.datasets.curation.file_names import file_names
from engine.ml.evaluation.metrics import Scores
from engine.training.records import RunInfo, each_finding

Answer: TypeAlias = PredictionRow | RawAnswer
FIRST_COLUMNS = ("file", "object", "group", "source", "split", "fold", "label", "predicted")


def predictions_csv(run: RunInfo, answers: Sequence[Answer], names: Mapping[int, str]) -> bytes:
    """Write a row for each object and model."""
    rows = (prediction_record(run, answer, names) for answer in answers)
    return records_csv(prediction_columns(run), rows)


def findings_predictions(
    workspace: Workspace, run: RunInfo, method: str | None = None, *, with_names: bool
) -> tuple[list[str], list[dict[str, object]]]:
    """Give the columns and rows of all a run's findings, one finding below the other."""
    rows, parts = [], each_finding(workspace, run)
    for part in parts:
        answers = list(load_methods(workspace, part).get(method or part.main_method or "", []))
        images = {answer.example.image_id for answer in answers}
        names = file_names(workspace, images) if with_names else {}
        rows += [{"about": part.positive_name} | prediction_record(part, a, names) for a in answers]
    columns = ["about", *FIRST_COLUMNS, *(f"score_{part.positive_name}" for part in parts)]
    warned = ["finding"] if any(part.findings for part in parts) else []
    return [*columns, "reliability", "verdict", *warned], rows


def records_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> bytes:
    writer = csv.DictWriter(file := io.StringIO(), columns, extrasaction="ignore")
    writer.writeheader()
    for row in rows:
        writer.writerow({k: as_text(v) if isinstance(v, str) else v for k, v in row.items()})
    return file.getvalue().encode()


def prediction_columns(run: RunInfo) -> list[str]:
    return [
        *FIRST_COLUMNS,
        *(f"score_{name}" for name in run.classes),
        *("reliability", "verdict"),
        *(["finding"] if run.findings else []),
    ]


def prediction_record(run: RunInfo, answer: Answer, names: Mapping[int, str]) -> dict[str, object]:
    """Give one row of the predictions. An image that is not in `names` gets its number."""
    truth = answer if isinstance(answer, PredictionRow) else answer.truth
    image_id = answer.example.image_id if isinstance(answer, PredictionRow) else answer.image_id
    row: dict[str, object] = {
        "file": names.get(image_id, f"image-{image_id}"),
        "split": truth.split if truth else Split.TABLE,
        "fold": _model_key(answer.fold),
        "reliability": answer.reliability,
        "verdict": answer.verdict,
        "finding": " ".join(run.findings),
    }
    if truth:
        row["object"], row["group"] = truth.example.object_id, truth.example.group_id
        row["source"] = truth.example.source
        row["label"] = run.classes[truth.label]
    if answer.predicted is not None and answer.scores:
        row["predicted"] = run.classes[answer.predicted]
        row |= {f"score_{name}": s for name, s in zip(run.classes, answer.scores, strict=True)}
    return row


def tables_csv(sections: Iterable[Section]) -> bytes:
    """Write each table under its title, with an empty row between them."""
    lines: list[Iterable[str]] = []
    for section in sections:
        lines += [[text] for text in (section.title, *section.warnings, *section.sentences)]
        lines += [*section.rows[:1], *(row.values() for row in section.rows), []]
    return sheet_of(lines)


def figures_json(workspace: Workspace, metrics: RunMetrics) -> dict[str, Any]:
    run, changes = metrics.run, changes_since(workspace, metrics)
    tables = [
        {
            "table": table.number,
            "objects": table.objects,
            "accuracy": {_model_key(m): a for m, a in table.accuracy.items()},
            "over_folds": asdict(table.spread),
        }
        for table in metrics.tables
    ]
    return {
        "run": run.id,
        "dataset": run.dataset.name,
        "synthetic": run.dataset.synthetic,
        "recipe": run.recipe,
        "method": run.main_method,
        "settings": run.settings,
        "seed": run.seed,
        "classes": run.classes,
        "positive": run.positive_name,
        "name": run.name,
        "findings": run.findings,
        "hindsight": {role: asdict(counts) for role, counts in run.hindsight.items()},
        "changed_since": {
            name: len(getattr(changes, name)) for name in ("relabelled", "remasked", "removed")
        },
        "notes": run.notes,
        "without_score": len(metrics.unscored),
        "headline": metrics.evaluations[0].split.value,
        "splits": {e.split.value: _split_json(metrics, e) for e in metrics.evaluations},
        "sources_held_out": {source.name: source.to_dict() for source in metrics.sources},
        "tables": tables,
        "raw_photos": {_model_key(model): _raw_json(s) for model, s in metrics.raw.items()},
        "paper_table": paper_section(workspace, metrics).rows if run.recipe == "paper" else [],
        "thresholds": run.thresholds and asdict(run.thresholds),
        "versions": run.versions,
    } | (_findings_json(workspace, run) if run.is_lead else {})


def _findings_json(workspace: Workspace, run: RunInfo) -> dict[str, Any]:
    table = load_findings(workspace, run)
    return {
        "each_finding": [asdict(each) for each in table.trained],
        "not_trained": table.untrained,
    }


def _model_key(model: int) -> int | str:
    return "final" if model == FINAL else model


def _raw_json(scores: RawScores) -> dict[str, Any]:
    return {"strays" if key == "false_detections" else key: v for key, v in asdict(scores).items()}


def _split_json(metrics: RunMetrics, evaluation: Evaluation) -> dict[str, Any]:
    classes = metrics.run.classes

    def named(scores: Scores) -> dict[str, Any]:
        plain = asdict(scores)
        return plain | {"classes": dict(zip(classes, plain["classes"], strict=True))}

    return named(evaluation.scores) | {
        "summary": asdict(summarise(metrics, evaluation)),
        "verdicts": asdict(evaluation.trust),
        "reliability": dict(zip(classes, evaluation.reliability, strict=True)),
        "accuracy_interval": [evaluation.accuracy.low, evaluation.accuracy.high],
        "against_the_rest": {
            classes[label]: _focus_json(metrics, evaluation, label) for label in evaluation.focus
        },
        "images": evaluation.images,
        "groups": evaluation.groups,
        "folds": {fold: named(scores) for fold, scores in evaluation.folds.items()},
        "over_folds": {name: s and asdict(s) for name, s in evaluation.spreads.items()},
        "always_majority": named(evaluation.majority),
        "source_alone": evaluation.source_alone and named(evaluation.source_alone),
    }


def _focus_json(metrics: RunMetrics, evaluation: Evaluation, label: int) -> dict[str, Any]:
    def each(found: Mapping[str, Any]) -> dict[str, Any]:
        return {name: asdict(value) for name, value in found.items()}

    gains = imbalance.twin_less_others(metrics, evaluation, label)
    return asdict(evaluation.focus[label]) | {
        "methods": each(imbalance.each_method(metrics, evaluation, label)),
        "twin_less": {method: each(gain) for method, gain in gains.items()},
        "by": {
            detail: {
                stratum.value: {"count": stratum.count, "positives": stratum.positives}
                | each(stratum.estimates)
                for stratum in imbalance.by_detail(metrics, evaluation, label, detail)
            }
            for detail in imbalance.details_known(metrics, evaluation)
        },
    }
