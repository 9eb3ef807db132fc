"""The downloads of a run."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dashboard.report.document import html_report
from dashboard.report.print_charts import charts_zip
from dashboard.widgets import text
from dashboard.widgets.visit import Visit
from db.words import ChartFormat, UserRole
from engine.analysis.results.downloads import findings_predictions, predictions_csv, records_csv
from engine.analysis.results.metrics import RunMetrics
from engine.analysis.study.analysis_file import analysis_csv
from engine.analysis.study.write_up import report_tables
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
            lambda: (
                records_csv(*findings_predictions(workspace, run, with_names=False))
                if run.is_lead
                else predictions_csv(run, metrics.predictions, names={})
            ),
        )
        download(
            "The tables (CSV)",
            "tables.csv",
            "text/csv",
            lambda: report_tables(workspace, metrics),
        )
        for form in ChartFormat:
            download(
                f"The charts, to print ({form.upper()})",
                f"charts-{form}.zip",
                "application/zip",
                partial(charts_zip, workspace, metrics, form),
            )
        if run.dataset.traits.has_patients and visit.may(UserRole.ADMINISTRATOR):
            download(
                "A row for each film, for R (CSV)",
                "analysis.csv",
                "text/csv",
                lambda: analysis_csv(workspace, metrics),
            )
        if not run.is_outside:
            download(
                "The model, for another workspace",
                "model.safetensors",
                "application/octet-stream",
                lambda: visit.assistant.export_model(run.id),
            )
        text.small("The report includes a dataset check, and waits for one if it is due.")
