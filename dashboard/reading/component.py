"""Puts the viewer on a page. It causes a rerun only when its queue is empty."""

from functools import cache
from pathlib import Path

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from dashboard.editor.routes import CODE

FOLDER = Path(__file__).parent
LOADER = """
export default function ({ parentElement, data, setTriggerValue }) {
  import(`${location.origin}/editor/code/reading.js`).then(({ mount }) =>
    mount(parentElement, data, () => setTriggerValue("done", true)));
}
"""


@cache
def _component() -> ComponentRenderer:
    html, *styles = (
        path.read_text(encoding="utf-8")
        for path in (FOLDER / "viewer.html", CODE / "editor.css", FOLDER / "viewer.css")
    )
    return st.components.v2.component("wardlens_reading", html=html, css="".join(styles), js=LOADER)


def viewer(round_id: int, *, adjudicating: bool = False) -> None:
    _component()(
        data={"reading": round_id, "adjudicating": adjudicating},
        key=f"viewer-{round_id}-{adjudicating}",
        on_done_change=lambda: None,
    )
