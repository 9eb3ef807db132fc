"""The signed-in user's own account."""

from functools import partial

import streamlit as st

from dashboard.views.settings.accounts import ROLES
from dashboard.widgets import text, writes
from dashboard.widgets.visit import Visit
from db.errors import UserError
from db.words import UserRole
from engine.platform.people.access import sign_out
from engine.platform.people.accounts import change_own_password, list_accounts
from engine.platform.people.passwords import SHORTEST


def show(visit: Visit) -> None:
    user = visit.user
    text.lead(f"You are signed in as {user.name}.")
    text.plain(f"{user.role.capitalize()}: {ROLES[user.role]}")
    button = partial(writes.button, visit, shown=user.id, role=UserRole.VIEWER)
    leave = partial(sign_out, visit.workspace, visit.secret)
    button("Sign out", leave, type="primary", icon=":material/logout:")
    has_one = next(a.has_password for a in list_accounts(visit.workspace) if a.id == user.id)
    with writes.form("password", width=480):
        st.subheader("Change your password" if has_one else "Set a password", anchor=False)
        old = (
            st.text_input("Present password", type="password", autocomplete="current-password")
            if has_one
            else ""
        )
        new, again = (
            st.text_input(label, type="password", autocomplete="new-password")
            for label in (
                f"New password, of {SHORTEST} characters or more",
                "The new password again",
            )
        )

        def save() -> None:
            if new != again:
                raise UserError("The two new passwords differ.")
            change_own_password(visit.workspace, user.id, old, new)

        button("Save it, and sign in again", save)
