"""Import: choose the dataset, drop in files, see what was understood, and start."""

import streamlit as st

from dashboard.kinds import KIND_VIEWS
from dashboard.uploads.component import mark_used
from dashboard.views.importing.choosing import Chosen, choose_files, next_round, this_round
from dashboard.views.importing.guesses import correct_guesses
from dashboard.views.importing.outcome import show_latest
from dashboard.views.importing.preview import preview
from dashboard.views.importing.sheets import choose_reading
from dashboard.widgets import address, text, writes
from dashboard.widgets.header import remember_dataset, remembered_dataset
from dashboard.widgets.visit import Visit
from db.words import Kind, Role
from engine.basics.wording import counted
from engine.datasets.curation.classes import list_classes
from engine.datasets.curation.datasets import (
    Dataset,
    dataset_named,
    ensure_dataset,
    list_datasets,
    name_is_taken,
)
from engine.datasets.intake.import_jobs import latest_import, queue_import
from engine.datasets.intake.labels.sheets import SheetChoices
from engine.datasets.intake.plan import ImportOptions
from engine.datasets.intake.updates import plan_updates
from engine.datasets.kinds import TRAITS

WAYS_TO_LABEL = """
- **Folders.** Put each class in a folder of its own, and choose the folder or archive that
  holds them.
- **A sheet**, as CSV or Excel, with a row for each file, accession number or patient. It can also
  come later. Patient ids keep the scores honest, and are stored only as codes.
- **Another tool's export**: COCO, Pascal VOC, YOLO, CVAT, LabelMe or Label Studio.
- **Masks** in a folder called `masks`.
- **Later**, on the Annotate page.
"""


def show(visit: Visit) -> None:
    st.title("Import", anchor=False)
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.subheader("1. Where do they go?", anchor=False)
        dataset = _choose_dataset(visit)
        name = dataset.name if dataset else st.text_input("Name", placeholder="Delivery room kit")
        if taken := not dataset and dataset_named(visit.workspace, name):
            text.note(name_is_taken(taken), "error")
        titles = {kind: view.title for kind, view in KIND_VIEWS.items()}
        kind = dataset.kind if dataset else st.radio("Kind", titles, format_func=titles.__getitem__)
        st.subheader("2. What are they?", anchor=False)
        options = _choose_options(visit, dataset, kind)
    with right:
        st.subheader("3. Choose the files", anchor=False)
        if chosen := choose_files(visit):
            _preview_and_start(visit, dataset, name, kind, chosen, options)
            return
        if dataset and (latest := latest_import(visit.workspace, dataset)):
            show_latest(visit, dataset, latest)
        else:
            st.markdown("**Ways to bring labels along**\n" + WAYS_TO_LABEL)
        if guide := KIND_VIEWS[kind].import_guide:
            st.markdown(guide)


def _choose_dataset(visit: Visit) -> Dataset | None:
    datasets = {str(d.id): d for d in list_datasets(visit.workspace)}
    if not datasets:
        return None
    # Real images must not end up in the drawn sample merely because it was open last.
    if "dataset" not in st.query_params and (last := datasets.get(remembered_dataset() or "")):
        address.put("dataset", None if last.synthetic else last.id)
    options = {"new": "A new dataset"} | {key: d.name for key, d in datasets.items()}
    dataset = datasets.get(address.select("dataset", "Dataset", options))
    if dataset:
        remember_dataset(dataset)
    return dataset


def _choose_options(visit: Visit, dataset: Dataset | None, kind: Kind) -> ImportOptions:
    choices, captions = zip(*KIND_VIEWS[kind].import_uses.items(), strict=True)
    testing = (
        st.radio("Use", choices, captions=captions, label_visibility="collapsed") == choices[1]
    )
    if testing and TRAITS[kind].has_tables:
        return ImportOptions(kind=kind, tables=True, role=Role.TEST)
    label = st.selectbox(
        "One class for all of them (optional)",
        [row.name for row in list_classes(visit.workspace, dataset.id)] if dataset else [],
        index=None,
        placeholder="Choose a class, or type a new one",
        accept_new_options=True,
        key=this_round("one class"),
    )
    return ImportOptions(kind=kind, role=Role.TEST if testing else None, label=label)


def _preview_and_start(
    visit: Visit,
    existing: Dataset | None,
    name: str,
    kind: Kind,
    chosen: Chosen,
    options: ImportOptions,
) -> None:
    workspace = visit.workspace
    options = options.model_copy(update={"sheet": SheetChoices(encoding=chosen.encoding)})
    options = correct_guesses(chosen, choose_reading(visit, existing, chosen, options))
    plan = chosen.plan(options)
    updates = plan_updates(workspace, existing, plan, overwrite=options.overwrite)
    preview(plan, updates, options, chosen.samples(options))

    def start() -> None:
        dataset = ensure_dataset(workspace, name, kind, visit.user_id, only_new=not existing)
        queue_import(
            workspace, dataset, chosen.uploads, options, visit.user_id, chosen.server_folder
        )
        mark_used(chosen.uploads)
        next_round()
        address.put("dataset", dataset.id)

    only_updates = updates.size and not plan.entries
    writes.button(
        visit,
        "Update the dataset" if only_updates else f"Import {counted(plan.image_count, 'file')}",
        start,
        shown=(existing and existing.id, chosen.key, updates.size),
        type="primary",
        disabled=bool(plan.question) or not (plan.entries or updates.size),
    )
