"""Learning: let corrections teach, and choose between the model in use and a newer one."""

from functools import partial

import streamlit as st

from dashboard import palette
from dashboard.server.addresses import INSPECT_PATH
from dashboard.server.picture_routes import picture_url
from dashboard.widgets import address, navigation, text, writes
from dashboard.widgets.jobs import watch_job
from dashboard.widgets.run_actions import use_button
from dashboard.widgets.runs import kept
from dashboard.widgets.tiles import Chip, Tile, tile_grid
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.datasets.curation.datasets import Dataset
from engine.inference.learning.lessons import waiting_lessons
from engine.inference.learning.retraining import Models, models_of, teach_and_train
from engine.inference.learning.trial import Case, Trial, try_model, unseen_inspections
from engine.inference.learning.trial_tables import changed_cases, describe_answer, trial_section
from engine.inference.recognition.recogniser import with_present_names
from engine.training.records import RunInfo, usable_models

CASES_SHOWN = 12


def show(visit: Visit, dataset: Dataset) -> None:
    models = models_of(visit.workspace, dataset)
    text.lead(models.sentence)
    if models.failure:
        text.note(f"The last training failed. {models.failure}", "error")
    if models.training:
        watch_job(visit, models.training.job.id)
    else:
        _lessons(visit, dataset, models)
    others = {str(run.id): run for run in usable_models(visit.workspace, dataset)[1:]}
    if models.in_use and others:
        _choice(visit, models.in_use, others, models.newer)


def _lessons(visit: Visit, dataset: Dataset, models: Models) -> None:
    def teach(keep_back: bool) -> str:
        _, said = teach_and_train(visit.workspace, dataset, visit.user_id, keep_back=keep_back)
        address.put("model", None)
        return " ".join(said)

    waiting = waiting_lessons(visit.workspace, dataset)
    shown = waiting, models.latest and models.latest.id
    text.plain(" ".join(waiting.sentences))
    with st.container(horizontal=True):
        if waiting.inspections:
            label = "Teach and train"
            writes.button(visit, label, partial(teach, True), shown=shown, type="primary")
        if waiting.kept_back and not models.newer:
            writes.button(visit, "Teach from the latest too", partial(teach, False), shown=shown)
        if visit.may(UserRole.ANNOTATOR):
            text.link("Teach a new item", f"{INSPECT_PATH}?screen=teach&dataset={dataset.id}")
    text.small("Only what a person confirmed or corrected teaches. A model's own ticks never do.")


def _choice(
    visit: Visit, present: RunInfo, others: dict[str, RunInfo], newer: RunInfo | None
) -> None:
    if st.query_params.get("model") == str(present.id):  # it has just been put in use
        address.put("model", None)
    names = {key: f"{run.title} · {run.description}" for key, run in others.items()}
    with st.container(width=520):
        choices = names if newer else {"": "Choose one", **names}
        chosen = address.select("model", "The model to try", choices, ["changed_page"])
    if not chosen:
        return
    trial = _trial(visit, present, other := others[chosen])
    section = trial_section(trial)
    st.header("Beside the model in use", anchor=False)
    for warning in [*other.cautions, *section.warnings]:
        text.note(warning, "warning")
    text.plain(section.sentences[0])
    left, right = st.columns(2, gap="large")
    with left:
        if section.rows:
            text.table(section.rows)
        text.small(" ".join(section.sentences[1:]))
        with st.container(horizontal=True):
            use_button(visit, other, type="primary")
            if other.has_results:
                navigation.button(
                    visit, "See its results", "results", dataset=other.dataset.id, run=other.id
                )
    if section.rows:
        with right:
            _changes(trial)


def _trial(visit: Visit, present: RunInfo, other: RunInfo) -> Trial:
    workspace = visit.workspace
    unseen = unseen_inspections(workspace, [present, other])
    models = [(run.id, with_present_names(workspace, run).classes) for run in (present, other)]
    versions = [(each.id, each.last_step) for each in unseen.inspections]
    with st.spinner("Both models are looking at the photos. Each takes a few seconds."):
        return kept(
            visit,
            repr((models, versions, unseen.same_arrangement)),
            lambda: try_model(workspace, present, other, unseen, visit.assistant.recognise_stored),
        )


def _changes(trial: Trial) -> None:
    worse, better = changed_cases(trial)
    titles = {"worse": f"Worse ({len(worse)})", "better": f"Better ({len(better)})"}
    cases = (
        worse if address.switch("changed", "Show", titles, ["changed_page"]) == "worse" else better
    )
    offset = address.pager("changed_page", len(cases), CASES_SHOWN)
    if tiles := [_tile(trial, n, case) for n, case in enumerate(cases[offset:][:CASES_SHOWN])]:
        tile_grid(tiles, "changed-tiles", opens=False)
    else:
        text.small("There are none.")


def _tile(trial: Trial, number: int, case: Case) -> Tile:
    name = case.name or "No listed item"
    chips = [
        Chip(f"Run {run.id} {describe_answer(answer)}", palette.class_colour(None))
        for run, answer in zip(trial.runs, case.answers, strict=True)
    ]
    url = picture_url(case.picture_digest, "thumbnail", case.box)
    return Tile(number, url, name, [Chip(name, palette.PRIMARY), *chips])
