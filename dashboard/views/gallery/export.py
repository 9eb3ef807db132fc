"""The dataset as a download, for other programs."""

import streamlit as st

from dashboard.server.export_route import WantedExport
from dashboard.widgets import text
from dashboard.widgets.visit import Visit
from db.words import ExportFormat
from engine.basics.wording import counted
from engine.datasets.burned_in.search import count_unsearched, search_dataset
from engine.datasets.curation.datasets import Dataset
from engine.datasets.curation.gallery import ImageFilter, State, count_images

FORMATS = {
    ExportFormat.COCO: (
        "COCO",
        "Exact masks and every bit of the pixels. Choose this to move the dataset to another "
        "Wardlens.",
    ),
    ExportFormat.YOLO: ("YOLO segmentation", "Outlines as polygons, ready for ultralytics."),
    ExportFormat.FOLDERS: ("Class folders", "A folder for each class, and a sheet. No masks."),
}
SEARCHED_AT_ONCE = 20  # images, for which nobody need be asked to wait


def show(visit: Visit, dataset: Dataset) -> None:
    if not _is_searched(visit, dataset):
        return
    total, with_text = (
        count_images(visit.workspace, dataset.id, ImageFilter(state=state))
        for state in (None, State.BURNED_IN)
    )
    with st.container(width=760):
        text.plain(
            "An export holds the images, labelled or not, with their labels, groups and folds. "
            "Patient ids are codes in it. It leaves Wardlens's care: an erasure does not reach it."
        )
        form = st.radio(
            "Format",
            list(FORMATS),
            format_func=lambda form: FORMATS[form][0],
            captions=[caption for _, caption in FORMATS.values()],
        )
        names = st.checkbox("Keep the original file names, which may identify patients")
        burned_in = with_text > 0 and st.checkbox(
            f"Include the {counted(with_text, dataset.image_noun)} held back for burned-in text"
        )
        if with_text and not burned_in:
            text.small('To let them out safely, go through the queue "Burned-in text" in Annotate.')
        count = total if burned_in else total - with_text
        wanted = WantedExport(
            dataset=dataset.id, form=form, original_names=names, with_burned_in=burned_in
        )
        st.link_button(
            f"Download {counted(count, dataset.image_noun)} as a zip",
            wanted.url,
            type="primary",
            icon=":material/download:",
            disabled=not count,
        )


def _is_searched(visit: Visit, dataset: Dataset) -> bool:
    """Finish the search for text, if little is left of it or the user will wait."""
    if not (waiting := count_unsearched(visit.workspace, dataset.id)):
        return True
    place = st.empty()
    if waiting > SEARCHED_AT_ONCE:
        with place.container(width=760):
            text.plain(
                f"{counted(waiting, dataset.image_noun)} must still be searched for names in their "
                "pixels before an export. Wardlens does that whenever it has nothing else to do."
            )
            if not st.button("Search them now", type="primary"):
                return False

    def progress(stage: str, done: float) -> None:
        place.progress(done, stage)

    search_dataset(visit.workspace, dataset.id, progress)
    place.empty()
    return True
