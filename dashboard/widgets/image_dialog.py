"""One image, large, with its labels ready to be put right."""

from functools import partial

import streamlit as st

from dashboard.server.picture_routes import picture_url
from dashboard.widgets import navigation, text, writes
from dashboard.widgets.findings import STATES, choose_state
from dashboard.widgets.visit import Visit
from db.errors import UserError
from db.words import Layout, Role, Status, UserRole
from engine.basics.wording import moment
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.gallery import ImageCard, ObjectCard, image_cards
from engine.datasets.curation.history import Done
from engine.datasets.curation.labels import set_label
from engine.datasets.curation.versions import object_history, restore_object


@st.dialog("Image", width="large", on_dismiss="rerun")
def image_dialog(
    visit: Visit, dataset: Dataset, image_id: int, object_id: int | None = None
) -> None:
    with writes.watch(visit, "fragment"):
        image = next(iter(image_cards(visit.workspace, [image_id])), None)
        if image is None:
            raise UserError("This image has been erased.")
        picture, side = st.columns([5, 3], gap="medium")
        with side:
            text.name(image.name)
            text.small(_details(image))
            if image.burned_in:
                text.note("Marked as having burned-in text: black it out in the editor.", "warning")
            chosen = _choose_object(image, object_id)
            if chosen:
                _label_form(visit, dataset, image, chosen)
            else:
                text.note("No object is marked on this photo yet.")
            _ways_on(visit, dataset, image)
            if chosen:
                _history(visit, chosen)
        with picture:
            region = (chosen.box, chosen.mask_digest) if chosen else ()
            text.picture(picture_url(image.picture_digest, "screen", *region), image.name)


def _details(image: ImageCard) -> str:
    use = "Teaches the model" if image.role is Role.TEACH else "Only tests the model"
    known = {"Source": image.source, "View": image.view, "Device": image.device, **image.columns}
    return " · ".join([use, *(f"{word}: {value}" for word, value in known.items() if value)])


def _choose_object(image: ImageCard, object_id: int | None) -> ObjectCard | None:
    if len(image.objects) < 2:
        return next(iter(image.objects), None)
    ids = [item.id for item in image.objects]
    place = st.pills(
        "Object",
        range(len(ids)),
        format_func=lambda place: str(place + 1),
        default=ids.index(object_id) if object_id in ids else 0,
        required=True,
    )
    return image.objects[place or 0]


def _label_form(visit: Visit, dataset: Dataset, image: ImageCard, item: ObjectCard) -> None:
    if dataset.has_findings:
        _findings_form(visit, dataset, item)
    elif visit.may(UserRole.ANNOTATOR):
        names = [row.name for row in list_classes(visit.workspace, dataset.id)]
        with writes.form(f"label {item.id}", border=False):
            label = st.selectbox(
                "Class",
                names,
                index=names.index(item.label) if item.label in names else None,
                placeholder="Choose a class, or type a new one",
                accept_new_options=True,
                key=f"class of {item.id} {item.label}",  # or a new class would reset the choice
            )
            save = partial(set_label, visit.workspace, dataset.id, [item.id], label, visit.user_id)
            writes.button(
                visit, "Save the label", save, shown=item, scope="fragment", type="primary"
            )
    else:
        text.plain(f"Class: {item.label or 'none yet'}")
    if item.status is not Status.ACTIVE:
        text.note(
            f"Marked {item.status}, so it neither trains nor tests. {item.note or ''}", "warning"
        )
    if image.layout is not Layout.FILM and item.mask_digest is None:
        text.small(
            f"No mask yet, so the model learns from {'its box' if item.box else 'the whole photo'}."
        )


def _findings_form(visit: Visit, dataset: Dataset, item: ObjectCard) -> None:
    for word, state in STATES.items():
        if names := [name for name, each in item.states if each is state]:
            text.plain(f"{word.capitalize()}: {', '.join(names)}")
    if not visit.may(UserRole.ANNOTATOR):
        return

    def save() -> Done:
        if not name:
            raise UserError("Choose a finding first, or type a new one.")
        return set_label(visit.workspace, dataset.id, [item.id], name, visit.user_id, state)

    with writes.form(f"findings {item.id}", border=False):
        name = st.selectbox(
            "Finding",
            [name for name, _ in item.states],
            index=None,
            placeholder="Choose a finding, or type a new one",
            accept_new_options=True,
            key=f"finding of {item.id}",
        )
        state = choose_state(f"state of {item.id}")
        writes.button(visit, "Save the finding", save, shown=item, scope="fragment", type="primary")


def _ways_on(visit: Visit, dataset: Dataset, image: ImageCard) -> None:
    with st.container(horizontal=True):
        navigation.button(
            visit, "Open in the editor", "annotate", dataset=dataset.id, queue="all", image=image.id
        )
        navigation.button(visit, "Find similar", "gallery", dataset=dataset.id, like=image.id)
        if image.patient:
            navigation.button(
                visit, "Same patient", "gallery", dataset=dataset.id, patient=image.patient
            )


def _history(visit: Visit, item: ObjectCard) -> None:
    with st.expander("History"):
        for place, version in enumerate(object_history(visit.workspace, item.id)):
            with st.container(horizontal=True, vertical_alignment="center", wrap=False):
                with st.container(gap=None):
                    text.plain(version.description)
                    text.small(f"{version.verb}, by {version.who}, {moment(version.at)}")
                if place:
                    restore = partial(
                        restore_object, visit.workspace, item.id, version.edit_id, visit.user_id
                    )
                    writes.button(
                        visit, "Restore", restore, shown=(item, version.edit_id), scope="fragment"
                    )
