"""The row of filters above the images."""

import streamlit as st

from dashboard.views.gallery.erasing import confirm_patient
from dashboard.widgets import address, findings, text
from dashboard.widgets.visit import Visit
from db.words import Layout, UserRole
from engine.basics.wording import tidy
from engine.datasets.curation.classes import count_classes, current_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.gallery import ImageFilter, State, list_annotators, list_sources
from engine.datasets.curation.namesakes import people_with_id
from engine.datasets.curation.patients import find_patient, patient_code

STATES = {
    State.UNLABELLED: "Not labelled yet",
    State.LABELLED: "Labelled",
    State.FROM_SUGGESTION: "Label began as a suggestion",
    State.NO_MASK: "No mask",
    State.SUGGESTED_MASK: "Mask only suggested",
    State.UNSURE: "Unsure",
    State.EXCLUDED: "Excluded",
    State.BURNED_IN: "Burned-in text",
    State.TEST: "Test images",
}
TYPED_ID = "typed patient id"


def choose_filter(visit: Visit, dataset: Dataset) -> ImageFilter:
    workspace = visit.workspace
    classes = {str(c.id): f"{c.name} ({c.objects:,})" for c in count_classes(workspace, dataset.id)}
    if (asked := address.number("class")) and str(asked) not in classes:
        if heir := current_classes(workspace, dataset.id).get(asked):
            address.put("class", heir.id)
        else:
            classes[str(asked)] = "A deleted class (0)"
    annotators = {str(key): name for key, name in list_annotators(workspace, dataset.id).items()}
    with st.container(horizontal=True, vertical_alignment="center"):
        words = ("Finding", "All findings") if dataset.has_findings else ("Class", "All classes")
        class_id, finding_state = _select("class", *words, classes), "present"
        if class_id and dataset.has_findings:
            options = {word: word.capitalize() for word in findings.STATES}
            finding_state = address.select("is", "It is", options, ["page"], bare=True)
        state = _select(
            "state", "State", "Any state", {key.value: words for key, words in STATES.items()}
        )
        source = _select(
            "source", "Source", "All sources", {s: s for s in list_sources(workspace, dataset.id)}
        )
        annotator = _select("annotator", "Annotator", "Edited by anyone", annotators)
        layout = None
        if dataset.traits.has_tables:
            layout = _select(
                "layout", "Photos", "Singles and tables", {"single": "Singles", "table": "Tables"}
            )
        patient = _patient(visit)
    return ImageFilter(
        class_id=int(class_id) if class_id else None,
        finding_state=findings.STATES[finding_state],
        state=State(state) if state else None,
        layout=Layout(layout) if layout else None,
        source=source,
        patient=patient,
        annotator_id=int(annotator) if annotator else None,
    )


def _select(name: str, label: str, everything: str, options: dict[str, str]) -> str | None:
    return address.select(name, label, {"": everything} | options, ["page"], bare=True) or None


def _patient(visit: Visit) -> str | None:
    """Ask for a patient's id, and put only its pseudonym into the address."""
    if pseudonym := tidy(st.query_params.get("patient", "")):
        st.button(
            "One patient",
            icon=":material/close:",
            on_click=address.put,
            args=("patient", None, ["page"]),
        )
        people = people_with_id(visit.workspace, pseudonym)
        if len(people) > 1:
            text.note(f"{len(people)} people have this id. Choose whose films to see.", "warning")
            chosen = st.selectbox(
                "Which person", people, index=None, format_func=people.__getitem__, width=600
            )
            if chosen is None:
                return pseudonym
            pseudonym = chosen
        pseudonym = pseudonym if pseudonym in people else next(iter(people), pseudonym)
        patient = find_patient(visit.workspace, pseudonym)
        may_erase = patient.image_ids and visit.may(UserRole.ADMINISTRATOR)
        if may_erase and st.button("Erase this patient", icon=":material/delete_forever:"):
            confirm_patient(visit, patient)
        return pseudonym

    def typed() -> None:
        if identifier := tidy(st.session_state[TYPED_ID]):
            address.put("patient", patient_code(visit.workspace, identifier), ["page"])

    st.text_input(
        "Patient id",
        key=TYPED_ID,
        placeholder="Find a patient id",
        on_change=typed,
        autocomplete="off",
        label_visibility="collapsed",
    )
    return None
