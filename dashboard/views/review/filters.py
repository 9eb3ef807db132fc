"""Which mistakes to review."""

from functools import partial

import streamlit as st

from dashboard.widgets import address
from db.words import Split, Verdict
from engine.analysis.results.metrics import Evaluation, RunMetrics
from engine.analysis.review.queues import Wanted

FILTERS = ("cell", "class", "fold", "table", "source", "verdict")


narrow = partial(address.narrow, clears=["item"])


def choose_filters(metrics: RunMetrics, evaluation: Evaluation) -> Wanted:
    run, count = metrics.run, len(metrics.run.classes)
    cell = address.cell("cell", count, count)
    fold_chosen = address.number("fold")
    scores = next((s for n, s in evaluation.folds.items() if n == fold_chosen), evaluation.scores)
    cells = {
        f"{label}-{answer}": f"{run.classes[label]}, called {run.classes[answer]} ({objects:,})"
        for label, row in enumerate(scores.confusion)
        for answer, objects in enumerate(row)
        if (objects and label != answer) or (label, answer) == cell
    }
    tables = {str(t.image_id): f"Table {t.number}" for t in metrics.tables}
    active = sum(name in st.query_params for name in FILTERS)
    with st.popover(
        f"Filters ({active})" if active else "Filters", icon=":material/filter_list:", key="filters"
    ):
        narrow("cell", "Kind of mistake", cells)
        label = narrow("class", "Labelled as", {str(n): name for n, name in enumerate(run.classes)})
        fold = narrow("fold", "Judged by", {str(n): run.model_name(n) for n in evaluation.folds})
        table = narrow("table", "Table", tables) if evaluation.split is Split.TABLE else None
        source = narrow("source", "Source", {name: name for name in evaluation.sources})
        verdict = narrow("verdict", "Verdict", {each.value: each.capitalize() for each in Verdict})
    return Wanted(
        cell=cell,
        label=int(label) if label else None,
        fold=int(fold) if fold else None,
        image_id=int(table) if table else None,
        source=source or None,
        verdict=Verdict(verdict) if verdict else None,
    )
