"""One row for each film, from which another program gives a run's figures again."""

import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from typing import Any, TypeAlias

from sqlalchemy import select

from db.errors import UserError
from db.tables import Image, Object
from db.words import FINAL
from db.workspace import Workspace
from engine.analysis.results.metrics import RunMetrics, load_metrics
from engine.analysis.study.flow import left_out
from engine.analysis.study.truth import readings_of
from engine.basics.spreadsheets import sheet_of
from engine.datasets.curation.patients import exported_code
from engine.datasets.curation.snapshots import RECORDED
from engine.datasets.readings.answers import Answer
from engine.datasets.readings.rounds import THE_LABEL, RoundState
from engine.training.records import each_finding

NEGATIVE = re.compile(r"-[0-9]+(\.[0-9]+)?")

Cells: TypeAlias = dict[str, Any]
Table: TypeAlias = dict[int, Cells]  # by object


def analysis_rows(workspace: Workspace, metrics: RunMetrics) -> list[Cells]:
    """Give each film's pseudonym, details, labels, scores and readings, for each finding."""
    if not metrics.run.dataset.traits.has_patients:
        raise UserError("Only a run on radiographs has an analysis file: use its predictions.")
    parts = each_finding(workspace, metrics.run) if metrics.run.is_lead else [metrics.run]
    runs = [metrics, *(load_metrics(workspace, part) for part in parts[1:])]
    outcomes = [_outcomes(workspace, each, suffixed=len(runs) > 1) for each in runs]
    keys = sorted({key for table in outcomes for key in table})
    films, kept = _films(workspace, runs)
    readings = {state.info.id: state for each in runs for state in readings_of(workspace, each)}
    findings = [each.run.finding_id for each in runs if each.run.finding_id]
    tables = [films, *outcomes, *(_answers(state, findings) for state in readings.values())]
    ours = {name for table in tables for cells in table.values() for name in cells}
    renamed = {
        key: {f"kept_{name}" if name in ours else name: text for name, text in cells.items()}
        for key, cells in kept.items()
    }
    rows: Table = {key: {} for key in keys}
    for table in (*tables, renamed):
        blank = dict.fromkeys(name for cells in table.values() for name in cells)
        for key, row in rows.items():
            row |= blank | table.get(key, {})
    return list(rows.values())


def analysis_csv(workspace: Workspace, metrics: RunMetrics) -> bytes:
    rows = analysis_rows(workspace, metrics)
    lines = (map(_as_number, row.values()) for row in rows)
    return sheet_of([rows[0], *lines])


def _as_number(cell: object) -> object:
    """Keep a negative number in a kept column from being marked as text, as a formula would be."""
    return Decimal(cell) if isinstance(cell, str) and NEGATIVE.fullmatch(cell) else cell


def _films(workspace: Workspace, runs: Sequence[RunMetrics]) -> tuple[Table, Table]:
    """Give what is known of each film, and its kept columns: as the run had them, if it did."""
    frozen = {example.object_id: example for each in runs for example in each.examples}
    details = (Image.source, Image.view, Image.device, Image.columns)
    query = select(Object.id, Object.image_id, Image.patient, Image.role, *details).join(Image)
    films, kept = {}, {}
    with workspace.db.read() as session:
        for row in session.execute(query.where(Image.dataset_id == runs[0].run.dataset.id)):
            film = frozen.get(row.id, row)
            films[row.id] = {
                "film": f"image-{row.image_id}",
                "pseudonym": exported_code(row.patient),
                "group": frozen[row.id].group_id if row.id in frozen else None,
                **{name: getattr(film, name) for name in ("role", *RECORDED)},
            }
            kept[row.id] = dict(film.columns or {})
    return films, kept


def _outcomes(workspace: Workspace, metrics: RunMetrics, *, suffixed: bool) -> Table:
    """Give each film's label and answer in one run, or why it has none."""
    run, reasons = metrics.run, left_out(workspace, metrics)
    suffix = f"_{run.positive_name}" if suffixed else ""
    scored = [0] if suffixed else range(len(run.classes))
    names = ("left_out", "label", "label_origin", "split", "fold", "predicted")
    blank = dict.fromkeys(
        [*(n + suffix for n in names), *(f"score_{run.classes[n]}" for n in scored)]
    )
    table = {key: blank | {f"left_out{suffix}": why} for key, why in reasons.items()}
    for film in metrics.examples:
        table.setdefault(film.object_id, dict(blank)).update(
            {
                f"label{suffix}": run.classes[run.place_of(film.class_id)],
                f"label_origin{suffix}": film.label_origin,
            }
        )
    for each in (p for evaluation in metrics.evaluations for p in evaluation.predictions):
        table[each.example.object_id] |= {
            f"split{suffix}": each.split,
            f"fold{suffix}": "final" if each.fold == FINAL else each.fold,
            f"predicted{suffix}": run.classes[each.predicted],
            **{f"score_{run.classes[n]}": each.scores[n] for n in scored},
        }
    return table


def _answers(state: RoundState, findings: Sequence[int]) -> Table:
    """Give a column for each reader, and for the ruling. With findings, one for each finding."""

    def cells(who: str, answer: Answer | None) -> Iterator[tuple[str, str | None]]:
        name = f"reading{state.info.id}_{who}"
        if not findings:
            yield name, answer.in_words(state.classes) if answer else None
        for key in filter(state.classes.__contains__, findings):
            yield f"{name}_{state.classes[key]}", answer.state_of(key) if answer else None

    with_labels = state.info.design and state.info.design.with_labels
    readers = [*state.readers, *([THE_LABEL] if with_labels else [])]
    return {
        case.object_id: {
            name: said
            for who, answer in [
                *((r, case.answers.get(r)) for r in readers),
                ("(ruling)", case.ruling),
            ]
            for name, said in cells(who, answer)
        }
        for case in state.cases
    }
