"""Two or more runs, on the objects that they share."""

from dataclasses import replace
from functools import partial

import streamlit as st

from dashboard.charts.confusion import difference_matrix
from dashboard.widgets import address, navigation, text
from dashboard.widgets.chart import chart_and_images, clickable_chart
from dashboard.widgets.glossary import explain
from dashboard.widgets.prediction_tiles import prediction_tiles
from dashboard.widgets.runs import kept, metrics_of, runs_with_results
from dashboard.widgets.visit import Visit
from db.errors import UserError
from db.words import Role
from engine.analysis.comparing import run_tables
from engine.analysis.comparing.runs import (
    Comparison,
    Pair,
    compare_runs,
    moved_in_cell,
    shared_roles,
)
from engine.analysis.results.predictions import PredictionRow
from engine.datasets.curation.datasets import Dataset
from engine.training.records import RunInfo, get_run

CLICKED = ("pair", "change", "change_page", "gallery_page")


def show(visit: Visit, dataset: Dataset) -> None:
    runs = runs_with_results(visit, dataset)
    names = {key: f"{run.title} · {run.description}" for key, run in runs.items()}
    chosen = address.several("runs", "Runs to compare", names, list(runs)[1::-1], CLICKED)
    if len(chosen) < 2:
        text.note(
            "Choose two runs or more."
            if len(runs) > 1
            else "There is one run so far. Fix some labels or try another recipe, and train again."
        )
        navigation.button(visit, "Train another", "train", dataset=dataset.id)
        return
    compared = _of_one_finding(visit, [runs[key] for key in chosen])
    metrics, noun = [metrics_of(visit, run) for run in compared], dataset.image_noun
    titles = {Role.TEST: f"Test {noun}s", Role.TEACH: f"Teaching {noun}s, held out in turn"}
    roles = {role.value: titles[role] for role in shared_roles(metrics)}
    if all(each.run.is_outside for each in metrics):
        roles = {}
    role = Role(address.switch("on", "Tested on", roles, CLICKED)) if len(roles) > 1 else None
    comparison = kept(
        visit, (*sorted(run.id for run in compared), role), lambda: compare_runs(metrics, role)
    )

    for caution in run_tables.cautions(comparison):
        text.note(caution, "warning")
    for pair in comparison.pairs:
        text.lead(run_tables.describe_difference(comparison, pair))
        text.plain(run_tables.describe_data(pair))
    text.small(run_tables.describe_basis(comparison))
    pairs = {
        str(n): f"From run {p.earlier.id} to run {p.later.id}"
        for n, p in enumerate(comparison.pairs)
    }
    place = int(address.switch("pair", "Pair", pairs, CLICKED)) if len(pairs) > 1 else 0
    _changes(visit, comparison, comparison.pairs[place])
    st.header("Figures", anchor=False, help=explain("Interval", "Noise"))
    text.table(run_tables.figure_rows(comparison))
    st.header("Settings that differ", anchor=False)
    if rows := run_tables.setting_rows(comparison):
        text.table(rows)
    else:
        text.plain("None.")


def _of_one_finding(visit: Visit, runs: list[RunInfo]) -> list[RunInfo]:
    """Choose among the findings that all the runs have, and give each one's part for it."""
    if not any(run.parts for run in runs):
        return runs
    each = [{p.class_id: p.run_id for p in run.parts} or {run.class_ids[0]: run.id} for run in runs]
    names = next({p.class_id: p.name for p in run.parts} for run in runs if run.parts)
    if not (shared := {str(k): name for k, name in names.items() if all(k in own for own in each)}):
        raise UserError("These runs have no finding in common.")
    finding = int(address.select("finding", "Finding", shared, CLICKED))
    return [get_run(visit.workspace, own[finding]).alone for own in each]


def _changes(visit: Visit, comparison: Comparison, pair: Pair) -> None:
    count = len(comparison.classes)
    named = replace(pair.later, classes=comparison.classes, colours=comparison.colours)
    cell = address.cell("change", count, count)
    left, right = chart_and_images(count)
    with left:
        st.header(
            "What changed",
            anchor=False,
            help=(
                "How many more, or fewer, objects the later run has in each cell. Blue is for "
                "the better."
            ),
        )
        clickable_chart(difference_matrix(pair.confusion, comparison.classes, cell), "change")
    with right:
        if cell:
            moved = moved_in_cell(comparison, pair, *cell)
            with st.container(horizontal=True, vertical_alignment="center"):
                st.header(f"Into or out of this cell ({len(moved):,})", anchor=False)
                st.button(
                    "Show all changes", on_click=address.put, args=("change", None, ["change_page"])
                )
            came = int((moved.predicted == cell[1]).sum())
            text.small(f"{came:,} came into it and {len(moved) - came:,} left it.")
            prediction_tiles(visit, named, moved, "change")
            return
        galleries = {
            "right": ("Now right", pair.now_right),
            "wrong": ("Now wrong", pair.now_wrong),
            "relabelled": ("Label changed", pair.relabelled),
            "excluded": ("Excluded", pair.excluded),
        }
        titles = {key: f"{title} ({len(own):,})" for key, (title, own) in galleries.items()}
        chosen = address.switch("gallery", "Show", titles, ["gallery_page"])
        prediction_tiles(
            visit, named, galleries[chosen][1], "gallery", remark_on=partial(_was, pair)
        )


def _was(pair: Pair, prediction: PredictionRow) -> str:
    name = pair.labels_before.get(prediction.example.object_id)
    return f"Was {name}" if name else ""
