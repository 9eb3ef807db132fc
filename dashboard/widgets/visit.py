"""Who is looking, and at which workspace. Every page is handed this."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import streamlit as st

from dashboard.server.gate import cookie_name
from dashboard.server.phones import Phones
from dashboard.widgets import text
from db.errors import NotAllowed, UserError
from db.words import UserRole
from db.workspace import Workspace
from engine.inference.assist.assistant import Assistant
from engine.platform.people import access


@dataclass(frozen=True)
class Visit:
    workspace: Workspace  # which refuses any write that this session may not make
    assistant: Assistant
    phones: Phones
    secret: str = field(repr=False)

    @classmethod
    def of_this_tab(cls, workspace: Workspace, assistant: Assistant, phones: Phones) -> "Visit":
        secret = st.context.cookies.get(cookie_name(workspace), "")
        return cls(access.acting_for(workspace, secret), assistant, phones, secret)

    @property
    def user(self) -> access.User:
        """The signed-in user, looked up at every use because a session can end at any time."""
        return access.current_user(self.workspace, self.secret)

    @property
    def user_id(self) -> int:
        return self.user.id

    def may(self, role: UserRole) -> bool:
        """Tell whether the user has at least this role."""
        return self.user.role.includes(role)

    def views(self, titles: Mapping[str, str], roles: Mapping[str, UserRole]) -> dict[str, str]:
        """List the views that the user may open. If the address names another, stop the page."""
        self.user.require(roles.get(st.query_params.get("view", ""), UserRole.VIEWER))
        return {
            key: title for key, title in titles.items() if key not in roles or self.may(roles[key])
        }

    @contextmanager
    def guard(self) -> Iterator[None]:
        """Around whatever Streamlit can run by itself: a page, a fragment or a dialog."""
        try:
            self.user  # noqa: B018
        except NotAllowed as error:
            text.note(str(error), "error")
            st.stop()
        try:
            yield
        except UserError as error:
            text.note(str(error), "error")
