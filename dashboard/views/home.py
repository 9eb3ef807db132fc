"""Home: the datasets, and the next step for each."""

import streamlit as st

from dashboard import palette
from dashboard.server.addresses import INSPECT_PATH
from dashboard.server.picture_routes import picture_url
from dashboard.widgets import address, navigation, text
from dashboard.widgets.header import synthetic_badge
from dashboard.widgets.newer_model import newer_model_notice
from dashboard.widgets.run_actions import model_loader
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.basics.batches import in_batches
from engine.basics.wording import counted
from engine.datasets.curation.classes import count_classes
from engine.datasets.curation.datasets import Dataset, count_contents, list_datasets
from engine.datasets.curation.gallery import cover_pictures
from engine.operations.next_step import Step, next_step
from engine.platform.jobs import queue

BUTTONS: dict[Step, tuple[str, navigation.PagePath]] = {
    Step.IMPORT: ("Import images", "import"),
    Step.LABEL: ("Label images", "annotate"),
    Step.CHECK: ("Check the dataset", "check"),
    Step.USE: ("Use the model", "use"),
    Step.TRAIN: ("Train a model", "train"),
    Step.WAIT: ("Watch the training", "train"),
    Step.READ: ("See the results", "results"),
}
CLASSES_SHOWN = 8


def show(visit: Visit) -> None:
    address.carried().pop("run", None)  # its buttons lead to the newest
    datasets = list_datasets(visit.workspace)
    if not datasets:
        _welcome(visit)
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.title("Your datasets", anchor=False)
        model_loader(visit)
        navigation.button(visit, "New dataset", "import", dataset="new")
        _connect_a_phone(visit)
    for pair in in_batches(datasets, 2):
        for column, dataset in zip(st.columns(2, gap="medium"), pair, strict=False):
            with column, st.container(border=True, height="stretch"):
                _card(visit, dataset)
    if jobs := queue.active(visit.workspace):
        _refresh_when_a_job_ends(visit, len(jobs))


def _welcome(visit: Visit) -> None:
    st.title("Welcome to Wardlens", anchor=False)
    text.lead("Teach a computer to recognise your own images, and see honestly where it fails.")
    steps = {
        "1. Import": "Photos of equipment, or chest films. They stay on this computer.",
        "2. Train": "One click, and a few minutes in the background.",
        "3. Read the results": "Every figure leads to the images behind it.",
    }
    for column, (title, sentence) in zip(st.columns(3, border=True), steps.items(), strict=True):
        with column:
            text.name(title)
            text.plain(sentence)
    with st.container(horizontal=True):
        navigation.button(visit, "Import images", "import", primary=True)
        if visit.may(UserRole.ANNOTATOR):
            text.link("Photograph a kit", f"{INSPECT_PATH}?screen=teach")
        model_loader(visit)
        _connect_a_phone(visit)


def _connect_a_phone(visit: Visit) -> None:
    if visit.may(UserRole.ADMINISTRATOR) and st.button(
        "Connect a phone", icon=":material/qr_code:"
    ):
        navigation.go(visit, "settings", view="phones")


def _card(visit: Visit, dataset: Dataset) -> None:
    contents = count_contents(visit.workspace, dataset)
    classes = count_classes(visit.workspace, dataset.id)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.name(dataset.name)
        synthetic_badge(dataset)
    text.picture_strip(
        picture_url(d, "thumbnail") for d in cover_pictures(visit.workspace, dataset.id, 6)
    )
    text.small(
        f"{counted(contents.images, dataset.image_noun)} · "
        f"{counted(len(classes), 'class', 'classes')}"
        f" · {contents.labelled:,} of {counted(contents.objects, dataset.object_noun)} labelled"
    )
    shown = [
        (f"{c.name} · {c.objects:,}", palette.class_colour(c.colour))
        for c in classes[:CLASSES_SHOWN]
    ]
    more = [(f"and {len(rest)} more", None)] if (rest := classes[CLASSES_SHOWN:]) else []
    text.chips([*shown, *more])
    st.space("stretch")
    step, reason = next_step(visit.workspace, dataset, contents)
    text.plain(reason)
    newer_model_notice(visit, dataset)
    with st.container(horizontal=True):
        navigation.button(visit, *BUTTONS[step], primary=True, dataset=dataset.id)
        if contents.images:
            navigation.button(visit, "Gallery", "gallery", dataset=dataset.id)


@st.fragment(run_every=2)
def _refresh_when_a_job_ends(visit: Visit, active: int) -> None:
    if len(queue.active(visit.workspace)) != active:
        st.rerun()
