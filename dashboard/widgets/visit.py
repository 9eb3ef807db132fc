"""Who is looking, and at which workspace. Every page is handed this."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import streamlit as st

from dashboard.server.gate import cookie_name
from dashboard.widgets import text
from db.errors import UserError
from db.workspace import Workspace
from engine import access
from engine.assist.assistant import Assistant


@dataclass(frozen=True)
class Visit:
    workspace: Workspace
    assistant: Assistant

    @property
    def user_id(self) -> int:
        """Checked at every use, because an open websocket outlives its session."""
        secret = st.context.cookies.get(cookie_name(self.workspace), "")
        if (user := access.signed_in_user(self.workspace, secret)) is None:
            raise UserError("You are signed out: run `wardlens link` for a new sign-in link.")
        return user.id

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Around whatever Streamlit can run by itself: a page, a fragment or a dialog."""
        try:
            self.user_id  # noqa: B018
        except UserError as error:
            text.note(str(error), "error")
            st.stop()
        try:
            yield
        except UserError as error:
            text.note(str(error), "error")
