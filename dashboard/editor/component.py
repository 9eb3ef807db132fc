"""Puts the editor on a page. From then on it talks to its own routes, and causes no rerun."""

from functools import cache

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from dashboard.editor.routes import CODE
from db.words import Layout, UserRole
from db.workspace import Workspace
from engine.datasets.curation.datasets import Dataset
from engine.platform.people.access import User

LOADER = """
export default function ({ parentElement, data }) {
  import(`${location.origin}/editor/code/main.js`).then(({ mount }) => mount(parentElement, data));
}
"""


@cache
def _component() -> ComponentRenderer:
    html, css = (
        (CODE / name).read_text(encoding="utf-8") for name in ("editor.html", "editor.css")
    )
    return st.components.v2.component("wardlens_editor", html=html, css=css, js=LOADER)


def editor(workspace: Workspace, dataset: Dataset, user: User) -> None:
    data = {
        # Names the outbox, so that what one user left unsent is never sent as another's.
        "outbox": f"{workspace.fingerprint}-{user.id}",
        "dataset": dataset.id,
        "films": dataset.traits.layout is Layout.FILM,
        "hasFindings": dataset.has_findings,
        "mayBlackOut": user.role.includes(UserRole.ADMINISTRATOR),
    }
    _component()(data=data, key=f"editor-{dataset.id}")
