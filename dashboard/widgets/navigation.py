"""The list of pages, and the ways from one to another."""

from importlib import import_module

import streamlit as st
from streamlit.navigation.page import Page

from dashboard.widgets.visit import Visit

# From the page's address to its title, icon and module in dashboard.views.
PAGES = {
    "home": ("Home", "home", "home"),
    "import": ("Import", "upload", "importing"),
    "gallery": ("Gallery", "photo_library", "gallery"),
    "annotate": ("Annotate", "draw", "annotate"),
    "check": ("Dataset check", "fact_check", "check"),
    "train": ("Train", "model_training", "train"),
    "results": ("Results", "analytics", "results"),
    "review": ("Review", "rate_review", "review"),
    "compare": ("Compare", "compare_arrows", "compare"),
    "use": ("Use the model", "checklist", "use"),
    "settings": ("Settings", "settings", "settings"),
}


def page(visit: Visit, path: str) -> Page:
    title, icon, module = PAGES[path]

    def show() -> None:
        import_module(f"dashboard.views.{module}").show(visit)

    return st.Page(
        show, title=title, icon=f":material/{icon}:", url_path=path, default=path == "home"
    )


def button(
    visit: Visit,
    label: str,
    path: str,
    *,
    primary: bool = False,
    **address: object,
) -> None:
    """A button that leads to a page, with `address` as its query."""
    if st.button(
        label,
        type="primary" if primary else "secondary",
        icon=f":material/{PAGES[path][1]}:",
        key=f"go {label} {path} {address}",
    ):
        go(visit, path, **address)


def go(visit: Visit, path: str, **address: object) -> None:
    st.switch_page(page(visit, path), query_params={k: str(v) for k, v in address.items()})
