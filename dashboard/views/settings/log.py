"""The audit log."""

from functools import partial

import streamlit as st

from dashboard.widgets import address, text
from dashboard.widgets.visit import Visit
from db.words import EventKind
from engine.basics.wording import counted, moment
from engine.datasets.curation.datasets import list_datasets
from engine.platform.people.accounts import list_accounts
from engine.platform.people.events import LogFilter, count_entries, log_csv, log_rows

A_PAGE = 50


narrow = partial(address.narrow, clears=["page"])


def show(visit: Visit) -> None:
    workspace, user_id = visit.workspace, visit.user_id
    with st.container(horizontal=True):
        kind = narrow("kind", "Kind", {each.value: each.capitalize() for each in EventKind})
        user = narrow("user", "Who", {str(each.id): each.name for each in list_accounts(workspace)})
        dataset = narrow(
            "of", "Dataset", {str(each.id): each.name for each in list_datasets(workspace)}
        )
        since, until = (st.date_input(label, None) for label in ("From", "To"))
    wanted = LogFilter(
        EventKind(kind) if kind else None, int(user or 0), int(dataset or 0), since, until
    )
    total = count_entries(workspace, wanted)
    with st.container(horizontal=True, vertical_alignment="center"):
        text.plain(f"{counted(total, 'entry', 'entries')}, the latest first.")
        offset = address.pager("page", total, A_PAGE)
        st.download_button(
            "Download these (CSV)",
            lambda: log_csv(workspace, wanted, user_id),
            "audit-log.csv",
            "text/csv",
            icon=":material/download:",
            on_click="ignore",
        )
    if rows := log_rows(workspace, wanted, offset, A_PAGE, when=moment):
        with st.container(key="log"):
            text.table(rows)
