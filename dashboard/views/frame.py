"""What surrounds every page: style, navigation, and the answer to a fault.

Every page is imported here, with pandas, before the server takes a visit. Imported by the visits'
own threads, pandas could be half loaded when another visit's chart took it from `sys.modules`.
"""

import logging
from collections.abc import Callable
from functools import cache

import pandas  # noqa: F401
import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from dashboard import palette
from dashboard.assets import asset
from dashboard.server.gate import session_state
from dashboard.views import (
    annotate,
    check,
    compare,
    gallery,
    home,
    importing,
    inspections,
    reading,
    results,
    review,
    settings,
    train,
    use,
)
from dashboard.widgets import address, navigation, text, writes
from dashboard.widgets.visit import Visit
from db.errors import UserError, describe_fault

log = logging.getLogger(__name__)

VIEWS: dict[navigation.PagePath, Callable[[Visit], None]] = {
    "home": home.show,
    "import": importing.show,
    "gallery": gallery.show,
    "annotate": annotate.show,
    "read": reading.show,
    "check": check.show,
    "train": train.show,
    "results": results.show,
    "review": review.show,
    "compare": compare.show,
    "use": use.show,
    "inspections": inspections.show,
    "settings": settings.show,
}


def show_page(visit: Visit) -> None:
    st.set_page_config(page_title="Wardlens", page_icon=asset("icon.svg"), layout="wide")
    styles = asset("pages.css") + asset("narrow.css")
    st.html(f"<style>{palette.css_variables()} {styles}</style>")
    st.logo(asset("logo.svg"), size="large")
    page = st.navigation(
        [navigation.page(visit, path, VIEWS[path]) for path in navigation.PAGES], position="top"
    )
    with st.container(key="unseen"):
        _script("history")(key="history")
        _script("menu")(key="menu")
        state = session_state(visit.workspace)
        _script("session")(key="session", data=state, on_withdrawn_change=lambda: None)
    with writes.watch(visit), address.notices():
        if visit.workspace.is_short_of_space:
            text.note(
                "The disk is nearly full. Free some space, or changes will not be saved.", "error"
            )
        if page.url_path != "read":
            reading.remind_reader(visit)
        page.run()


@cache
def _script(name: str) -> ComponentRenderer:
    return st.components.v2.component(f"wardlens_{name}", js=asset(f"{name}.js"))


def show_fault(error: Exception) -> bool:
    if isinstance(error, UserError):  # from a widget's callback, which runs before the page
        text.note(str(error), "error")
        return True
    log.error("A page failed", exc_info=error)
    text.note(f"{describe_fault(error)} What you saved is safe. Reload the page to go on.", "error")
    return True
