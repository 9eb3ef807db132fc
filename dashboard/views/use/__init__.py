"""Use the model: try any run on a new image. An inspection is the way to keep the answer."""

import streamlit as st

from dashboard.kinds import KIND_VIEWS
from dashboard.report.inspections import inspection_address
from dashboard.views.inspections.checklists import offer_new
from dashboard.views.use.adapt import show_adapting
from dashboard.views.use.answer import show_answer
from dashboard.views.use.group import show_group
from dashboard.widgets import address, navigation, text
from dashboard.widgets.header import dataset_header
from dashboard.widgets.newer_model import newer_model_notice
from dashboard.widgets.run_actions import model_loader
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.analysis.results.summary import DRAWN, NO_DIAGNOSIS
from engine.basics.wording import listed
from engine.datasets.curation.classes import count_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.intake.sources.files import InputFile
from engine.inference.adapting import can_adapt
from engine.inference.recognition.checklists import Checklist, list_checklists
from engine.inference.recognition.findings import cautions_of
from engine.inference.recognition.recogniser import with_present_names
from engine.ml.masks.scale_card import printable_card
from engine.training.records import RunInfo, usable_models


def show(visit: Visit) -> None:
    dataset, bar = dataset_header(visit, "Use the model")
    with bar:
        model_loader(visit)
    if not (models := {str(run.id): run for run in usable_models(visit.workspace, dataset)}):
        text.note("No run of this dataset has finished yet.")
        navigation.button(visit, "Go to training", "train", primary=True, dataset=dataset.id)
        return
    newer_model_notice(visit, dataset)
    left, right = st.columns([2, 3], gap="large")
    with left:
        names = {key: f"{run.title} · {run.description}" for key, run in models.items()}
        if (chosen := address.pinned("run", "Model", names, carry=False)) is None:
            text.note("That run has no model, or has been deleted. Choose another.", "warning")
            return
        run = with_present_names(visit.workspace, models[chosen])
        checklist = None
        if dataset.traits.has_tables:
            checklist = _choose_checklist(visit, dataset)
            _offer_scale_card()
    with right:
        view = _choose_view(visit, run)
        file = _choose_image(dataset) if view == "one" else None
    _cautions(visit, run)
    if view == "group":
        show_group(visit, run)
    elif view == "adapt":
        show_adapting(visit, run)
    elif file:
        show_answer(visit, run, file, checklist)
    text.small(NO_DIAGNOSIS)


def _choose_view(visit: Visit, run: RunInfo) -> str:
    if not run.dataset.traits.has_patients:
        return "one"
    views = {"one": "One film", "group": "A group"}
    if can_adapt(run) and visit.may(UserRole.ANNOTATOR):
        views["adapt"] = "Adapt to this hospital"
    return address.switch("view", "View", views, ["source"])


def _choose_checklist(visit: Visit, dataset: Dataset) -> Checklist | None:
    lists = {str(each.id): each for each in list_checklists(visit.workspace, dataset)}
    options = {key: each.name for key, each in lists.items()} | {"none": "No checklist"}
    if (key := address.pinned("checklist", "Checklist", options)) is None:
        text.note("That checklist has been deleted. Choose another.", "warning")
    chosen = lists.get(key or "")
    with st.container(horizontal=True):
        if chosen:
            text.link("Start an inspection", inspection_address(chosen), primary=True)
        offer_new(visit, dataset)
    return chosen


def _offer_scale_card() -> None:
    st.download_button(
        "Print the scale card",
        printable_card,
        "scale-card.pdf",
        help="With it in teaching photos and on the table, items are told apart by length too.",
        type="tertiary",
        icon=":material/straighten:",
    )


def _choose_image(dataset: Dataset) -> InputFile | None:
    prompt = KIND_VIEWS[dataset.kind].upload_prompt
    upload = st.file_uploader(prompt, key=f"{dataset.image_noun} {dataset.id}")
    return InputFile(upload.name, upload.getvalue) if upload else None


def _cautions(visit: Visit, run: RunInfo) -> None:
    dataset = run.dataset
    for caution in cautions_of(visit.workspace, run):
        text.note(caution, "warning")
    if dataset.synthetic:
        text.note(DRAWN, "warning")
    heads = {part.class_id for part in run.parts}
    new = [
        c.name
        for c in count_classes(visit.workspace, dataset.id)
        if c.objects and c.name not in run.classes and c.id not in heads
    ]
    if new:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.note(
                f"This model does not know {listed(new, 4)}. The Train page says whether there are "
                f"enough {dataset.image_noun}s to learn from."
            )
            navigation.button(visit, "Train again", "train", dataset=dataset.id)
