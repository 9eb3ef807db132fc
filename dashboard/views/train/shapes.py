"""The paper recipe's shape encoder: its scores, and training another."""

import streamlit as st

from dashboard.widgets import text, writes
from dashboard.widgets.glossary import explain
from dashboard.widgets.jobs import watch_job
from dashboard.widgets.visit import Visit
from db.words import JobKind
from engine.analysis.results.paper_tables import encoder_rows
from engine.datasets.curation.datasets import Dataset
from engine.platform.jobs import queue
from engine.training.shapes import PAPER_EPOCHS, ShapeOptions, ShapeResult, queue_shape_study


def shape_encoder(visit: Visit, dataset: Dataset) -> None:
    st.subheader("The shape encoder", anchor=False, help=explain("SSIM", "Dice"))
    job = queue.latest(visit.workspace, JobKind.SHAPES, dataset.id)
    if job and job.active:
        watch_job(visit, job.id)
        return
    if job and job.result:
        text.table(encoder_rows(job.result_as(ShapeResult)))
    if job and job.error:
        text.note(job.error, "error")
    with st.expander("Score it, or train your own"), writes.form("shapes", border=False):
        file = st.file_uploader(
            "Masks to learn from, as an .npz file. Without one, this dataset's", type="npz"
        )
        epochs = st.number_input(
            "Epochs. With 0, the shipped encoder is only scored", 0, 1000, PAPER_EPOCHS
        )
        search = st.checkbox("Search 3 to 5 blocks, with and without pooling")
        options = ShapeOptions(epochs=epochs, search=search)
        masks = file.getvalue() if file else None
        writes.button(
            visit,
            "Start",
            lambda: queue_shape_study(visit.workspace, dataset, options, masks),
            shown=(dataset.id, job and job.id),
        )
