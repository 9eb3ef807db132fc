"""Puts an upload box on a page. It causes no rerun while files are on their way."""

from collections.abc import Iterable
from functools import cache

import streamlit as st
from streamlit.components.v2.types import ComponentRenderer

from dashboard.uploads.routes import CODE
from dashboard.widgets.visit import Visit
from engine.datasets.uploads import GONE, TERMS, Purpose, Upload, Uploads

LOADER = """
export default function (component) {
  import(`${location.origin}/uploads/code/main.js`).then(({ mount }) => mount(component));
}
"""
USED = "used uploads"


@cache
def _component() -> ComponentRenderer:
    html, css = ((CODE / name).read_text(encoding="utf-8") for name in ("box.html", "box.css"))
    return st.components.v2.component("wardlens_upload", html=html, css=css, js=LOADER)


def upload_box(visit: Visit, prompt: str, purpose: Purpose, place: object = "") -> list[Upload]:
    """Show the box, and return its uploads once all of them have arrived.

    A tab keeps the uploads of each purpose and `place` over a reload.
    """
    user_id = visit.user_id
    name = f"upload-{purpose}-{place}-{visit.workspace.fingerprint}-{user_id}"
    keys, used = _keys_in(st.session_state.get(name)), st.session_state.get(USED, ())
    uploads = [u for u in Uploads(visit.workspace, user_id).find(keys, purpose) if u.is_whole]
    heard = [upload.key for upload in uploads]
    data = {
        "name": name,
        "prompt": prompt,
        "purpose": purpose,
        "takesMany": TERMS[purpose].most_files > 1,
        "takesFolder": TERMS[purpose].takes_archives,
        "heard": heard,
        "gone": {key: "" if key in used else GONE for key in keys if key not in heard},
    }
    if _keys_in(_component()(data=data, key=name, on_arrived_change=lambda: None)) != keys:
        st.rerun()  # a session that follows a restart learns the box's state only by drawing it
    return uploads


def _keys_in(state: object) -> list[str]:
    arrived = getattr(state, "arrived", None)
    return arrived["keys"] if arrived else []


def mark_used(uploads: Iterable[Upload]) -> None:
    """Let these uploads leave their box without a word, once they are gone."""
    st.session_state.setdefault(USED, set()).update(upload.key for upload in uploads)
