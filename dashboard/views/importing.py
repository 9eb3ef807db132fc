"""Import: choose the dataset, drop in files, see what was understood, and start."""

import streamlit as st

from dashboard.widgets import address, navigation, text
from dashboard.widgets.header import remember_dataset, remembered_dataset
from dashboard.widgets.jobs import REFRESH_SECONDS, job_progress
from dashboard.widgets.visit import Visit
from db.errors import UserError
from db.words import JobState, Kind, Role
from engine.curation.classes import list_classes
from engine.curation.datasets import Dataset, ensure_dataset, list_datasets
from engine.intake.entries import Skipped
from engine.intake.files import InputFile
from engine.intake.plan import ImportOptions, Plan, plan_import
from engine.intake.uploads import Upload, latest_upload, queue_import
from engine.wording import counted

KINDS = {Kind.EQUIPMENT: "Equipment photos", Kind.RADIOGRAPH: "Radiographs"}
ROUND = "upload round"  # a new number empties the upload boxes
WAYS_TO_LABEL = """
- **Folders.** Put each class in a folder of its own, and choose the folder that holds them.
- **A sheet.** Add a CSV with the columns `file`, `label`, `patient`, `source` and `view`.
  Give patient ids if you can: they keep the scores honest, and are stored only as codes.
- **A COCO file** from another tool, with masks or boxes.
- **Later**, on the Annotate page.
"""
PHOTO_GUIDE = """
- About 12 photos of each item, and at least 5: alone, unwrapped, and whole in the frame.
- In three kinds of light: daylight, ceiling lights and a warm lamp.
- From above, and from where you would stand, with the item lying each way that it can.
- On the drape or tray that you really use. Add five photos of any other brand that you stock.
- To test the model, a few laid-out tables, with the items apart.
"""


def show(visit: Visit) -> None:
    st.title("Import", anchor=False)
    left, right = st.columns([2, 3], gap="large")
    with left:
        st.subheader("1. Where do they go?", anchor=False)
        dataset = _choose_dataset(visit)
        name = dataset.name if dataset else st.text_input("Name", placeholder="Delivery room kit")
        kind = (
            dataset.kind
            if dataset
            else st.radio("Kind", list(KINDS), format_func=KINDS.__getitem__)
        )
        st.subheader("2. What are they?", anchor=False)
        options = _choose_options(visit, dataset, kind)
    with right:
        st.subheader("3. Choose the files", anchor=False)
        files = _choose_files()
        if files:
            _preview_and_start(visit, name, kind, files, options)
        elif dataset and (upload := latest_upload(visit.workspace, dataset)):
            if upload.job.active:
                _watch(visit, dataset)
            else:
                _outcome(visit, dataset, upload)
        else:
            st.markdown("**Ways to bring labels along**\n" + WAYS_TO_LABEL)
        if kind is Kind.EQUIPMENT and not files:
            st.markdown("**Taking good photos**\n" + PHOTO_GUIDE)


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
    if kind is Kind.EQUIPMENT:
        choices = ["One item in each photo", "Laid-out tables"]
        captions = ["The model learns from these.", "These only test the model."]
    else:
        choices = ["Films to learn from", "An external test set"]
        captions = [
            "They also test it, held out in turn.",
            "From elsewhere. These only test the model.",
        ]
    testing = (
        st.radio("Use", choices, captions=captions, label_visibility="collapsed") == choices[1]
    )
    if testing and kind is Kind.EQUIPMENT:
        return ImportOptions(tables=True)
    label = st.selectbox(
        "One class for all of them (optional)",
        [row.name for row in list_classes(visit.workspace, dataset.id)] if dataset else [],
        index=None,
        placeholder="Choose a class, or type a new one",
        accept_new_options=True,
        key=f"one class {st.session_state.get(ROUND, 0)}",
    )
    folders = st.checkbox("Folder names are classes", value=True, disabled=label is not None)
    return ImportOptions(role=Role.TEST if testing else None, label=label, folder_classes=folders)


def _choose_files() -> list[InputFile]:
    turn = st.session_state.get(ROUND, 0)
    left, right = st.columns(2)
    loose = left.file_uploader(
        "JPEG or PNG images, with any CSV or COCO file",
        accept_multiple_files=True,
        key=f"files {turn}",
    )
    folder = right.file_uploader(
        "Or a whole folder", accept_multiple_files="directory", key=f"folder {turn}"
    )
    uploads = sorted([*loose, *folder], key=lambda upload: upload.name)
    return [InputFile(upload.name, upload.getvalue) for upload in uploads]


def _preview_and_start(
    visit: Visit, name: str, kind: Kind, files: list[InputFile], options: ImportOptions
) -> None:
    plan = plan_import(files, options)
    _preview(plan)
    if not st.button(
        f"Import {counted(plan.image_count, 'file')}", type="primary", disabled=not plan.entries
    ):
        return
    if not name.strip():
        raise UserError("Give the new dataset a name first, under step 1.")
    dataset = ensure_dataset(visit.workspace, name, kind, visit.user_id)
    queue_import(visit.workspace, dataset, files, options, visit.user_id)
    st.session_state[ROUND] = st.session_state.get(ROUND, 0) + 1
    remember_dataset(dataset)
    st.rerun()


def _preview(plan: Plan) -> None:
    if classes := plan.class_counts:
        text.plain(f"Labels found, in {counted(len(classes), 'class', 'classes')}:")
        text.chips((f"{name} · {count:,}", None) for name, count in sorted(classes.items()))
    elif plan.entries:
        text.plain("No labels came with these files. You can label them afterwards.")
    for note in plan.notes:
        text.note(note, "warning")
    if plan.skipped:
        text.note(f"{counted(len(plan.skipped), 'file')} will be skipped.", "warning")
        _skipped_table(plan.skipped)


@st.fragment(run_every=REFRESH_SECONDS)
def _watch(visit: Visit, dataset: Dataset) -> None:
    with visit.guard():
        upload = latest_upload(visit.workspace, dataset)
        if upload is None or not upload.job.active:
            st.rerun()
        job_progress(visit, upload.job)
        text.small("You can close this page. The import goes on.")


def _outcome(visit: Visit, dataset: Dataset, upload: Upload) -> None:
    if upload.report:
        text.note(
            f"Last import: {upload.report.sentence}",
            "warning" if upload.report.skipped else "success",
        )
        _skipped_table(upload.report.skipped)
    elif upload.job.state is JobState.FAILED:
        text.note(f"The last import failed. {upload.job.error}", "error")
    else:
        text.note("The last import was cancelled. Choose the same files again to complete it.")
    with st.container(horizontal=True):
        navigation.button(visit, "See the images", "gallery", primary=True, dataset=dataset.id)
        navigation.button(visit, "Mask and label", "annotate", dataset=dataset.id)
        navigation.button(visit, "Train a model", "train", dataset=dataset.id)


def _skipped_table(skipped: list[Skipped]) -> None:
    if skipped:
        with st.container(
            height=300 if len(skipped) > 6 else "content", border=False, key="skipped"
        ):
            text.table([{"Skipped file": item.file, "Why": item.reason} for item in skipped])
