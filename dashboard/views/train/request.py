"""Asking for a run: the recipe, its settings, and what the data check says of them."""

from typing import Any

import streamlit as st

from dashboard.kinds import KIND_VIEWS
from dashboard.views.train import films
from dashboard.widgets import text
from dashboard.widgets.glossary import explain
from dashboard.widgets.run_actions import start_button
from dashboard.widgets.visit import Visit
from db.words import Role
from engine.basics.wording import counted
from engine.datasets.curation.classes import count_classes
from engine.datasets.curation.datasets import Dataset, count_contents
from engine.ml.networks.registry import BACKBONES
from engine.operations.starting import is_large, start_from_page
from engine.training.launch import start_grid, start_run
from engine.training.readiness import Readiness, check_readiness
from engine.training.recipes import MAX_SEED, RunRequest, offered_recipes
from engine.training.records import RunInfo
from engine.training.settings import (
    SHOTS,
    EquipmentSettings,
    FilmSettings,
    PaperSettings,
    Settings,
    TwinPaperSettings,
)

ERROR_RATES = {0.01: "1 in 100", 0.02: "1 in 50", 0.05: "1 in 20", 0.1: "1 in 10"}


def ask_for_run(visit: Visit, dataset: Dataset, runs: list[RunInfo]) -> str:
    """Show the choices for a run and the button that starts it. Return the chosen recipe."""
    choices, findings, start = st.container(), st.container(), st.container()
    recipes = offered_recipes(dataset.kind)
    names = [row.name for row in count_classes(visit.workspace, dataset.id) if row.objects]
    recipe = choices.radio(
        "Recipe",
        list(recipes),
        format_func=str.capitalize,
        captions=[r.summary for r in recipes.values()],
    )
    nouns = "findings" if dataset.has_findings else "classes"
    defaults = recipes[recipe].settings()
    with st.expander("Advanced"):
        chosen = st.multiselect(
            f"Only these {nouns}", names, placeholder=f"All {nouns}", key=f"classes {dataset.id}"
        )
        settings: dict[str, Any] = {
            "folds": st.number_input("Folds", 2, 10, defaults.folds, help=explain("Fold")),
            "backbone": st.selectbox(
                "Backbone",
                defaults.backbones,
                format_func=lambda name: BACKBONES[name].title,
                help="The network that looks at the images. A larger one takes longer.",
            ),
        }
        seed = st.number_input("Seed", 0, MAX_SEED, 0, help="The same seed gives the same result.")
        if isinstance(defaults, PaperSettings):
            settings |= _paper_settings(defaults)
        if isinstance(defaults, FilmSettings):
            settings |= _error_rate(defaults)
        if isinstance(defaults, TwinPaperSettings):
            settings |= films.paper_settings(defaults)
    with choices:
        if isinstance(defaults, EquipmentSettings):
            settings |= _error_rate(defaults) | _equipment_settings(defaults)
        needs_positive = dataset.traits.has_positive_class and len(chosen or names) > 1
        needs_positive &= not dataset.has_findings  # each of which is looked for
        positive = _choose_positive(dataset, chosen or names, runs) if needs_positive else None
        if isinstance(defaults, FilmSettings):
            settings |= films.how_to_test(visit, dataset, defaults)

    if dataset.has_findings and len(chosen) == 1:
        positive = chosen[0]
    request = RunRequest(recipe, tuple(chosen), positive, seed, settings)
    with findings, visit.guard():
        problems = _check(visit, dataset, request)
        unnamed = needs_positive and positive is None
        with start, st.container(horizontal=True, vertical_alignment="center"):
            _start(visit, dataset, request, runs, blocked=bool(problems) or unnamed)
            if unnamed and not problems:
                text.small("First choose the finding to look for, above.")
    return recipe


def _start(
    visit: Visit, dataset: Dataset, request: RunRequest, runs: list[RunInfo], *, blocked: bool
) -> None:
    asked = (visit.workspace, dataset, request, visit.user_id)
    start_button(
        visit,
        "Start training",
        lambda: f"Started run {start_from_page(start_run, *asked).id}.",
        runs,
        type="primary",
        disabled=blocked,
    )
    if request.recipe == "paper":
        start_button(
            visit,
            "Queue the paper's grid",
            lambda: f"Queued {len(start_from_page(start_grid, *asked))} runs.",
            runs,
            disabled=blocked,
            help=f"{KIND_VIEWS[dataset.kind].grid} It takes many hours.",
        )


def _check(visit: Visit, dataset: Dataset, request: RunRequest) -> list[str]:
    """Say whether the data is ready, and return what stands in the way."""
    if is_large(visit.workspace, dataset):
        labelled = count_contents(visit.workspace, dataset).labelled
        text.note(
            f"There are {counted(labelled, f'labelled {dataset.object_noun}')}. So many are "
            "checked when you start, which can take a few minutes."
        )
        return []
    _report(dataset, ready := check_readiness(visit.workspace, dataset, request))
    return ready.problems


def _report(dataset: Dataset, ready: Readiness) -> None:
    for problem in ready.problems:
        text.note(problem, "error")
    if not ready.problems:
        tests = ready.count(Role.TEST)
        are_findings = dataset.has_findings and ready.positive is None
        what = counted(len(ready.classes), *(["finding"] if are_findings else ["class", "classes"]))
        text.note(
            f"Ready to learn {what} from "
            f"{counted(ready.count(Role.TEACH), dataset.object_noun)}"
            + (f", and to be tested on {tests:,} more." if tests else "."),
            "success",
        )
    for note in ready.notes:
        text.note(note)


def _error_rate(defaults: Settings) -> dict[str, Any]:
    return {
        "error_rate": st.selectbox(
            "How often may a confident answer be wrong?",
            list(ERROR_RATES),
            index=list(ERROR_RATES).index(defaults.error_rate),
            format_func=ERROR_RATES.__getitem__,
            help=(
                "A stricter rate needs more teaching images, and leaves more answers to be checked."
            ),
        ),
    }


def _equipment_settings(defaults: EquipmentSettings) -> dict[str, Any]:
    return {
        "raw_photos": st.checkbox(
            "Rehearse and test on raw table photos",
            defaults.raw_photos,
            help=(
                "With masks that Wardlens finds itself, as in use. It adds a few seconds a "
                "table, once."
            ),
        ),
    }


def _paper_settings(defaults: PaperSettings) -> dict[str, Any]:
    own_encoder = "With this workspace's own shape encoder"
    shots = "How many photos of each class the model compares with."
    return {
        "shots": st.selectbox("Shots", SHOTS, index=SHOTS.index(defaults.shots), help=shots),
        "epochs": st.number_input("Epochs", 0, 1000, defaults.epochs),
        "episodes": st.number_input("Episodes in each epoch", 1, 1000, defaults.episodes),
        "shape": st.checkbox("Use the shape branch", defaults.shape),
        "shape_encoder": "own" if st.checkbox(own_encoder) else "shipped",
    }


def _choose_positive(dataset: Dataset, names: list[str], runs: list[RunInfo]) -> str | None:
    last = next((run.positive_name for run in runs if run.positive_name in names), None)
    return st.selectbox(
        "Which class is the finding to look for?",
        names,
        index=None if last is None else names.index(last),
        placeholder="Choose a class",
        help="The positive class. The results count how many of its films were found and missed.",
        key=f"positive {dataset.id}",
    )
