"""Adapt to this hospital: choose local films, read them, and refit."""

from functools import partial
from typing import Any

import streamlit as st

from dashboard.widgets import address, navigation, text, writes
from dashboard.widgets.jobs import watch_job
from dashboard.widgets.run_actions import start_button, use_button
from dashboard.widgets.visit import Visit
from db.words import JobState
from engine.basics.wording import counted
from engine.datasets.curation.history import Done
from engine.datasets.curation.local_films import CHECKED_ON
from engine.inference import adapting
from engine.inference.adapting import FILMS, Adaptation
from engine.training.records import RunInfo, list_runs

MORE = 10
INTRODUCTION = (
    "At another hospital a model usually still ranks films well, but its threshold is wrong. "
    f"Wardlens chooses {FILMS} of your films to refit it on, and {CHECKED_ON} others to test it "
    "on. You label them. The model that you have now stays as it is."
)


def show_adapting(visit: Visit, run: RunInfo) -> None:
    first = adapting.first_model(visit.workspace, run)
    text.plain(INTRODUCTION)
    if not (sources := adapting.new_sources(visit.workspace, first)):
        text.note(
            f"Run {first.id} has learned from every source in this dataset. Import 60 or more of "
            "the new hospital's films, with its name as their source. They need no labels."
        )
        navigation.button(visit, "Import films", "import", primary=True, dataset=run.dataset.id)
        return
    names = {name: f"{name} ({counted(count, 'film')})" for name, count in sources.items()}
    with st.container(width=400):
        source = address.select("source", "Hospital", names)
    now = adapting.adaptation_of(visit.workspace, first, source)
    text.lead(now.sentence)
    if not now.local.chosen:
        _choose(visit, now, FILMS, f"Choose {FILMS} films", type="primary")
    elif now.local.to_read:
        address_of_queue = {"dataset": run.dataset.id, "queue": "chosen"}
        navigation.button(visit, "Read them", "annotate", primary=True, **address_of_queue)
    else:
        _refit(visit, now)


def _choose(visit: Visit, now: Adaptation, count: int, label: str, **looks: Any) -> None:
    def choose() -> Done:
        bar, score = st.empty(), partial(visit.assistant.scores, now.first.id)

        def progress(stage: str, done: float) -> None:
            bar.progress(done, stage)

        return adapting.choose_films(visit.workspace, now, count, score, visit.user_id, progress)

    writes.button(
        visit,
        label,
        choose,
        shown=(now.first.id, now.source, len(now.local.chosen)),
        help="The chosen films are set to teach, and this hospital's other films only to test.",
        **looks,
    )


def _refit(visit: Visit, now: Adaptation) -> None:
    def start() -> str:
        return f"Started run {adapting.start_adapting(visit.workspace, now, visit.user_id).id}."

    runs = list_runs(visit.workspace, now.first.dataset)
    latest = next(filter(now.has_made, runs), None)
    if latest and latest.job.active:
        watch_job(visit, latest.job.id)
        return
    for problem in now.problems:
        text.note(problem, "warning")
    if latest:
        _outcome(visit, latest)
    with st.container(horizontal=True):
        start_button(
            visit,
            "Refit again" if latest else "Refit the model",
            start,
            runs,
            type="secondary" if latest else "primary",
            disabled=not now.is_ready,
        )
        _choose(visit, now, MORE, f"Choose {MORE} more")


def _outcome(visit: Visit, run: RunInfo) -> None:
    if run.job.state is not JobState.DONE:
        text.note(f"Run {run.id} {run.job.state}. {run.job.error or ''}", "warning")
        return
    text.note(
        f"Run {run.id} is the adapted model. Its results are on this hospital's other films alone.",
        "success",
    )
    with st.container(horizontal=True):
        where = {"dataset": run.dataset.id, "run": run.id}
        navigation.button(visit, "See its results", "results", primary=True, **where)
        use_button(visit, run)
