"""The table of a run's findings, each of which opens into its own results."""

from functools import partial

import streamlit as st

from dashboard.charts.findings import auroc_chart
from dashboard.widgets import text
from dashboard.widgets.chart import clickable_chart
from dashboard.widgets.glossary import explain
from dashboard.widgets.runs import kept
from dashboard.widgets.visit import Visit
from db.words import Split
from engine.analysis.results.findings import load_findings
from engine.training.records import RunInfo

NO_BREAK = "\N{NO-BREAK SPACE}"


def show_findings(visit: Visit, run: RunInfo, split: Split) -> None:
    """Show all findings. They fold away once one other than the first is chosen."""
    load = partial(load_findings, visit.workspace, run, split)
    table = kept(visit, (run.lead_id, "findings", split), load)
    with st.expander("All findings", expanded=run.is_lead, key=f"findings {run.id}"):
        for warning in table.warnings:
            text.note(warning, "warning")
        text.lead(table.headline)
        text.plain(" ".join(table.details))
        st.caption("Click a finding to see its results below.", help=explain("AUROC", "Interval"))
        keeps = ("dataset", "run", "part", "split")
        clears = [key for key in st.query_params if key not in keeps]
        clickable_chart(auroc_chart(table, run.id), "run", clears, key="findings")
        # On a phone the table scrolls, and an interval stays on its line.
        text.table([{k: v.replace(" ", NO_BREAK) for k, v in row.items()} for row in table.rows])
    text.name(f"{run.positive_name}, against its absence")
