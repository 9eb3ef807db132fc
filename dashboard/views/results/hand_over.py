"""The downloads of a run."""

from collections.abc import Callable

import streamlit as st

from dashboard.report.document import html_report
from dashboard.widgets import text
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.analysis.results.downloads import predictions_csv, tables_csv
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.results.sections import all_sections
from engine.basics.progress import silent
from engine.platform.people.events import note_export


def hand_over(visit: Visit, metrics: RunMetrics) -> None:
    run, workspace = metrics.run, visit.workspace

    def download(label: str, name: str, media_type: str, content: Callable[[], bytes]) -> None:
        def noted() -> bytes:
            note_export(workspace, visit.user_id, f"Run {run.id}: {name}", run.dataset.id)
            return content()

        st.download_button(
            label,
            noted,
            f"run-{run.id}-{name}",
            media_type,
            icon=":material/download:",
            on_click="ignore",
            width="stretch",
        )

    with st.popover("Download", icon=":material/download:"):
        text.small("None holds an image or a file name, as those can identify patients.")
        images = visit.may(UserRole.ADMINISTRATOR) and st.checkbox(
            "Put the mistakes' images and file names in the report all the same"
        )
        download(
            "The report (HTML)",
            "report-with-images.html" if images else "report.html",
            "text/html",
            lambda: html_report(workspace, metrics, silent, with_images=images),
        )
        download(
            "The predictions (CSV)",
            "predictions.csv",
            "text/csv",
            lambda: predictions_csv(run, metrics.predictions, names={}),
        )
        download(
            "The tables (CSV)",
            "tables.csv",
            "text/csv",
            lambda: tables_csv(all_sections(workspace, metrics)),
        )
        download(
            "The model, for another workspace",
            "model.safetensors",
            "application/octet-stream",
            lambda: visit.assistant.export_model(run.id),
        )
        text.small("The report includes a dataset check, and waits for one if it is due.")
