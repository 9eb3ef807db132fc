"""The parts of Results that only equipment has: verdicts, raw photos and tables."""

import streamlit as st

from dashboard import palette
from dashboard.charts.tables import table_accuracy
from dashboard.charts.trust import error_against_accepted
from dashboard.kinds import shared_results
from dashboard.server.picture_routes import picture_url
from dashboard.widgets import address, text
from dashboard.widgets.chart import chart, clickable_chart, rows_in_view
from dashboard.widgets.glossary import explain
from dashboard.widgets.marked_photo import Mark, marked_photo
from dashboard.widgets.prediction_tiles import prediction_tiles, tiles_by_verdict
from dashboard.widgets.run_actions import train_again
from dashboard.widgets.visit import Visit
from db.words import FINAL, Split
from engine.analysis.results import tables
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.predictions import PredictionRow
from engine.analysis.results.remarks import describe_raw, describe_trust
from engine.analysis.results.trust import wrong_from_raw
from engine.datasets.pictures.views import shapes_on
from engine.training.records import RunInfo


def show(visit: Visit, metrics: RunMetrics, evaluation: Evaluation) -> None:
    on_tables = evaluation.split is Split.TABLE
    _verdicts(visit, metrics.run, evaluation)
    if on_tables:
        _raw_photos(visit, metrics)
    shared_results.classes_and_folds(visit, metrics, evaluation)
    if on_tables:
        each_table(visit, metrics)
    shared_results.paper_table(visit, metrics)


def _verdicts(visit: Visit, run: RunInfo, evaluation: Evaluation) -> None:
    st.header("When it is sure", anchor=False, help=explain("Verdict", "Reliability"))
    text.plain(describe_trust(run, evaluation.trust))
    left, right = st.columns(2, gap="large")
    with left:
        chart(error_against_accepted(evaluation.trust, run.settings["error_rate"]), "trust")
    with right:
        tiles_by_verdict(visit, run, evaluation)


def _raw_photos(visit: Visit, metrics: RunMetrics) -> None:
    run = metrics.run
    st.header("From raw photos", anchor=False, help=explain("Strays"))
    if not metrics.raw:
        text.plain(
            "The figures above are with the given masks. In use, Wardlens has to find the items "
            "itself."
        )
        if not run.settings["raw_photos"]:
            train_again(visit, "Train again, and test that too", run, {"raw_photos": True})
        return
    text.plain(describe_raw(metrics.raw))
    left, right = st.columns(2, gap="large")
    with left:
        text.table(tables.raw_rows(metrics))
    with right:
        missed, misnamed = wrong_from_raw(metrics.raw_answers)
        kind = address.switch(
            "raw",
            "Show",
            {"misnamed": f"Misnamed ({len(misnamed)})", "missed": f"Missed ({len(missed)})"},
            ["raw_page"],
        )
        prediction_tiles(visit, run, misnamed if kind == "misnamed" else missed, "raw", 4)


def each_table(visit: Visit, metrics: RunMetrics) -> None:
    st.header("Each table", anchor=False, help=explain("Fold"))
    text.small(
        "Objects named correctly, of those on the table, with the worst table first. Click a cell "
        "to see the photo."
    )
    models = [*metrics.tables[0].accuracy, FINAL]  # the median's column opens the final model
    cell = address.cell("table", len(metrics.tables), len(models))
    order = [table.number - 1 for table in tables.worst_tables_first(metrics)]
    left, right = st.columns(2, gap="large")
    with left:
        shown = [metrics.tables[row] for row in rows_in_view("table", order, cell and cell[0])]
        clickable_chart(table_accuracy(metrics.run, shown, cell), "table")
    table, model = (metrics.tables[cell[0]], models[cell[1]]) if cell else (shown[0], FINAL)
    every = metrics.predictions
    objects = every[(every.image_id == table.image_id) & (every.fold == model)].mistakes_first()
    with right:
        text.name(f"Table {table.number}, {metrics.run.model_name(model).lower()}")
        _photo(visit, metrics.run, [p for p in objects if p.example.picture_digest])
        prediction_tiles(visit, metrics.run, objects, "table")


def _photo(visit: Visit, run: RunInfo, objects: list[PredictionRow]) -> None:
    if not objects:
        return
    objects = sorted(objects, key=lambda p: p.example.box or ())
    digest = objects[0].example.picture_digest
    size, shapes = shapes_on(visit.workspace, digest, [p.example.region for p in objects])
    marks = [
        Mark(shape, f"✓ {run.classes[p.label]}", palette.RIGHT)
        if p.right
        else Mark(
            shape, f"✕ {run.classes[p.label]}, called {run.classes[p.predicted]}", palette.WRONG
        )
        for p, shape in zip(objects, shapes, strict=True)
    ]
    marked_photo(picture_url(digest, "screen"), size, marks, 440)
