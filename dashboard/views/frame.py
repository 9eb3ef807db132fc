"""What surrounds every page: style, navigation, and the answer to a fault."""

import logging

import streamlit as st

from dashboard import palette
from dashboard.assets import asset
from dashboard.widgets import navigation, text
from dashboard.widgets.visit import Visit
from db.errors import describe_fault

log = logging.getLogger(__name__)


def show_page(visit: Visit) -> None:
    st.set_page_config(page_title="Wardlens", page_icon=asset("icon.svg"), layout="wide")
    st.html(f"<style>{palette.css_variables()} {asset('pages.css')}</style>")
    st.logo(asset("logo.svg"), size="large")
    page = st.navigation(
        [navigation.page(visit, path) for path in navigation.PAGES], position="top"
    )
    with visit.guard():
        page.run()


def show_fault(error: Exception) -> bool:
    log.error("A page failed", exc_info=error)
    text.note(f"{describe_fault(error)} What you saved is safe. Reload the page to go on.", "error")
    return True
