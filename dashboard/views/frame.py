"""What surrounds every page: style, navigation, and the answer to a fault."""

import logging
from functools import cache

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from dashboard import palette
from dashboard.assets import asset
from dashboard.widgets import navigation, text, writes
from dashboard.widgets.visit import Visit
from db.errors import UserError, describe_fault

log = logging.getLogger(__name__)


def show_page(visit: Visit) -> None:
    st.set_page_config(page_title="Wardlens", page_icon=asset("icon.svg"), layout="wide")
    st.html(f"<style>{palette.css_variables()} {asset('pages.css')}</style>")
    st.logo(asset("logo.svg"), size="large")
    page = st.navigation(
        [navigation.page(visit, path) for path in navigation.PAGES], position="top"
    )
    with st.container(key="unseen"):
        _session_watch()(key="session")
    with writes.watch(visit):
        if visit.workspace.is_short_of_space:
            text.note(
                "The disk is nearly full. Free some space, or changes will not be saved.", "error"
            )
        page.run()


@cache
def _session_watch() -> ComponentRenderer:
    return st.components.v2.component("wardlens_session", js=asset("session.js"))


def show_fault(error: Exception) -> bool:
    if isinstance(error, UserError):  # from a widget's callback, which runs before the page
        text.note(str(error), "error")
        return True
    log.error("A page failed", exc_info=error)
    text.note(f"{describe_fault(error)} What you saved is safe. Reload the page to go on.", "error")
    return True
