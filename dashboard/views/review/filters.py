"""Which mistakes to review."""

from collections.abc import Mapping

import streamlit as st

from dashboard.widgets import address
from db.words import Split, Verdict
from engine.results.figures import Evaluation, Figures
from engine.review.queues import Wanted

FILTERS = ("cell", "class", "fold", "table", "source", "verdict")


def choose_filters(figures: Figures, evaluation: Evaluation) -> Wanted:
    run, count = figures.run, len(figures.run.classes)
    cell = address.cell("cell", count, count)
    cells = {
        f"{label}-{answer}": f"{run.classes[label]}, called {run.classes[answer]} ({objects:,})"
        for label, row in enumerate(evaluation.scores.confusion)
        for answer, objects in enumerate(row)
        if (objects and label != answer) or (label, answer) == cell
    }
    tables = {str(t.image_id): f"Table {t.number}" for t in figures.tables}
    active = sum(name in st.query_params for name in FILTERS)
    with st.popover(
        f"Filters ({active})" if active else "Filters", icon=":material/filter_list:", key="filters"
    ):
        _choose("cell", "Kind of mistake", cells)
        label = _choose(
            "class", "Labelled as", {str(n): name for n, name in enumerate(run.classes)}
        )
        fold = _choose("fold", "Judged by", {str(n): run.model_name(n) for n in evaluation.folds})
        table = _choose("table", "Table", tables) if evaluation.split is Split.TABLE else None
        source = _choose("source", "Source", {name: name for name in evaluation.sources})
        verdict = _choose("verdict", "Verdict", {each.value: each.capitalize() for each in Verdict})
    return Wanted(
        cell=cell,
        label=int(label) if label else None,
        fold=int(fold) if fold else None,
        image_id=int(table) if table else None,
        source=source or None,
        verdict=Verdict(verdict) if verdict else None,
    )


def _choose(name: str, label: str, options: Mapping[str, str]) -> str:
    return address.select(name, label, {"": "Any", **options}, ["item"])
