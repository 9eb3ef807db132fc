"""Use the model: a new photo in, its items and the checklist out."""

import streamlit as st

from dashboard.views.use.answer import show_answer
from dashboard.views.use.checklists import choose_checklist
from dashboard.widgets import address, navigation, text
from dashboard.widgets.header import dataset_header, finished_runs
from dashboard.widgets.visit import Visit
from db.words import Kind
from engine.curation.classes import list_classes
from engine.curation.datasets import Dataset
from engine.intake.files import InputFile
from engine.results.summary import NO_DIAGNOSIS
from engine.runs.records import RunInfo
from engine.wording import listed


def show(visit: Visit) -> None:
    dataset, _ = dataset_header(visit, "Use the model")
    runs = finished_runs(visit, dataset)
    left, right = st.columns([2, 3], gap="large")
    with left:
        run = runs[
            address.select(
                "run", "Model", {key: f"Run {key} · {r.description}" for key, r in runs.items()}
            )
        ]
        checklist = choose_checklist(visit, dataset) if dataset.kind is Kind.EQUIPMENT else None
    with right:
        file = _choose_image(dataset)
    _cautions(visit, run)
    if file:
        show_answer(visit, run, file, checklist)
    text.small(NO_DIAGNOSIS)


def _choose_image(dataset: Dataset) -> InputFile | None:
    if dataset.kind is Kind.RADIOGRAPH:
        upload = st.file_uploader("A film, as JPEG or PNG", key=f"film {dataset.id}")
    else:
        place = st.container()
        if st.toggle("Use the camera"):
            upload = place.camera_input("A photo of the table", resolution="1080p", width=480)
        else:
            upload = place.file_uploader(
                "A photo of the table: from above, with the items apart and unwrapped",
                key=f"photo {dataset.id}",
            )
    return InputFile(upload.name, upload.getvalue) if upload else None


def _cautions(visit: Visit, run: RunInfo) -> None:
    dataset = run.dataset
    if dataset.synthetic:
        text.note(
            "This model learned from drawn images, so it knows nothing of real ones.", "warning"
        )
    new = [
        c.name
        for c in list_classes(visit.workspace, dataset.id)
        if c.objects and c.id not in run.class_ids
    ]
    if new:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            text.note(
                f"This model does not know {listed(new, 4)}. With five {dataset.image_noun}s of a "
                "class, the quick recipe learns it in seconds."
            )
            navigation.button(visit, "Train again", "train", dataset=dataset.id)
