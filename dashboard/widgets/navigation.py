"""The list of pages, and the ways from one to another. `views/frame.py` says what each shows."""

from collections.abc import Callable
from typing import Literal, NamedTuple, NoReturn

import streamlit as st
from streamlit.navigation.page import Page

from dashboard.widgets.visit import Visit
from db.words import UserRole

PagePath = Literal[
    "home", "import", "gallery", "annotate", "check", "train", "results", "review", "compare",
    "read", "use", "inspections", "settings",
]  # fmt: skip


class Destination(NamedTuple):
    title: str
    icon: str
    role: UserRole = UserRole.VIEWER  # the least that is offered it


PAGES: dict[PagePath, Destination] = {
    "home": Destination("Home", ":material/home:"),
    "import": Destination("Import", ":material/upload:", UserRole.ANNOTATOR),
    "gallery": Destination("Gallery", ":material/photo_library:"),
    "annotate": Destination("Annotate", ":material/draw:", UserRole.ANNOTATOR),
    "read": Destination("Read", ":material/groups:", UserRole.ANNOTATOR),
    "check": Destination("Dataset check", ":material/fact_check:"),
    "train": Destination("Train", ":material/model_training:", UserRole.ANNOTATOR),
    "results": Destination("Results", ":material/analytics:"),
    "review": Destination("Review", ":material/rate_review:"),
    "compare": Destination("Compare", ":material/compare_arrows:"),
    "use": Destination("Use the model", ":material/checklist:"),
    "inspections": Destination("Inspections", ":material/assignment_turned_in:"),
    "settings": Destination("Settings", ":material/settings:"),
}


def page(visit: Visit, path: PagePath, view: Callable[[Visit], None] | None = None) -> Page:
    """Make Streamlit's page. Without its `view`, it only names where to go."""
    title, icon, role = PAGES[path]

    def show() -> None:
        visit.user.require(role)
        if view:
            view(visit)

    return st.Page(
        show,
        title=title,
        icon=icon,
        url_path=path,
        default=path == "home",
        visibility="visible" if visit.may(role) else "hidden",
    )


def button(
    visit: Visit, label: str, path: PagePath, *, primary: bool = False, **address: object
) -> None:
    """Offer a button to a page, with `address` as its query, to whoever may open that page."""
    if visit.may(PAGES[path].role) and st.button(
        label,
        type="primary" if primary else "secondary",
        icon=PAGES[path].icon,
        key=f"go {label} {path} {address}",
    ):
        go(visit, path, **address)


def go(visit: Visit, path: PagePath, **address: object) -> NoReturn:
    query = {name: str(value) for name, value in address.items() if value is not None}
    st.switch_page(page(visit, path), query_params=query)
