"""All the folds' matrices on one screen, and beside them the images on which they differ."""

from functools import partial

import streamlit as st

from dashboard.widgets import address, text
from dashboard.widgets.matrices import Panel, chosen_cell, matrices
from dashboard.widgets.prediction_tiles import prediction_tiles
from dashboard.widgets.runs import kept
from dashboard.widgets.visit import Visit
from engine.analysis.results.confusions import Cell, disagreements, fold_matrices, folds_by_answer
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.results.predictions import PredictionRow, PredictionTable
from engine.analysis.results.standouts import Weakest
from engine.basics.wording import listed, percent
from engine.training.records import RunInfo

KEY = "folds"


def side_by_side(
    visit: Visit, metrics: RunMetrics, evaluation: Evaluation, weakest: Weakest | None
) -> None:
    run, noun = metrics.run, metrics.run.fold_noun
    found = kept(visit, (run.id, evaluation.split, "matrices"), lambda: fold_matrices(evaluation))
    names = {f"fold{fold}": fold for fold in found.folds}
    panels = {
        name: Panel(run.model_name(fold), _note(evaluation, fold, weakest), counts, differs)
        for (name, fold), counts, differs in zip(
            names.items(), found.counts, found.differs, strict=True
        )
    }
    chosen = chosen_cell(list(names), len(run.classes))
    left, right = st.columns([2, 1], gap="medium")
    with left:
        matrices(panels, run.classes, chosen, KEY)
        margin = "" if found.same_objects else " by a whole object and two standard errors"
        text.small(
            f"A row for each true class, and a column for each answer. A framed cell differs from "
            f"the {noun}s' median{margin}. Click a cell for its images."
        )
    with right, st.container(key="beside"):
        if chosen:
            fold = names[chosen[0]]
            _cell(visit, run, fold, metrics.predictions.by_fold(evaluation.split)[fold], *chosen)
        else:
            divided = disagreements(metrics, evaluation) if found.same_objects else None
            _differences(visit, metrics, divided, weakest)


def _note(evaluation: Evaluation, fold: int, weakest: Weakest | None) -> str:
    scores = evaluation.folds[fold]
    lowest = ", the lowest" if weakest and fold in weakest.lowest else ""
    return f"{percent(scores.accuracy)} of {scores.count:,}{lowest}"


def _cell(
    visit: Visit, run: RunInfo, fold: int, predictions: PredictionTable, name: str, cell: Cell
) -> None:
    inside = predictions.in_cell(*cell)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.subheader(f"In this cell ({len(inside):,})", anchor=False)
        st.button("Close", on_click=address.put, args=(name, None, [f"{KEY}_page"]))
    text.small(
        f"{run.model_name(fold)}: labelled {run.classes[cell[0]]}, and called "
        f"{run.classes[cell[1]]}."
    )
    prediction_tiles(visit, run, inside.mistakes_first(), KEY)


def _differences(
    visit: Visit, metrics: RunMetrics, divided: PredictionTable | None, weakest: Weakest | None
) -> None:
    """Show the objects on which the folds disagree, or those that set the weakest fold apart."""
    run, noun, views = metrics.run, metrics.run.fold_noun, {}
    if divided is not None:
        views["disagree"] = f"They disagree ({len(divided):,})"
    if weakest:
        views["causes"] = f"{run.model_name(weakest.fold)}'s excess ({len(weakest.causes):,})"
    view = address.switch("images", "Images", views, [f"{KEY}_page"]) if views else None
    if divided is None:
        text.small(
            f"Each {run.dataset.object_noun} has one {noun}'s answer, so they cannot disagree."
        )
    if divided is not None and view == "disagree":
        prediction_tiles(visit, run, divided, KEY, remark_on=partial(_votes, metrics))
    elif weakest:
        text.small(f"Its mistakes that the other {noun}s would least lead one to expect.")
        prediction_tiles(visit, run, metrics.predictions[weakest.causes], KEY)


def _votes(metrics: RunMetrics, shown: PredictionRow) -> str:
    """Say which folds gave the tile's wrong answer, and what the others gave."""
    run, every = metrics.run, metrics.predictions.of_folds(shown.split)
    said: list[str] = []
    for answer, folds in folds_by_answer(every, shown.example.object_id).items():
        who = f"{run.fold_noun}{'s' * (len(folds) > 1)} {listed([str(fold) for fold in folds])}"
        if answer == shown.predicted:
            said.insert(0, f"by {who}")
        else:
            said.append(f"{'right' if answer == shown.label else run.classes[answer]} in {who}")
    return "; ".join(said)
