"""The signed-in user's own account."""

import streamlit as st

from dashboard.views.settings.accounts import ROLES
from dashboard.widgets import text
from dashboard.widgets.visit import Visit
from db.errors import UserError
from engine.platform.people.access import sign_out
from engine.platform.people.accounts import change_own_password, list_accounts
from engine.platform.people.passwords import SHORTEST


def show(visit: Visit) -> None:
    user = visit.user
    text.lead(f"You are signed in as {user.name}.")
    text.plain(f"{user.role.capitalize()}: {ROLES[user.role]}")
    if st.button("Sign out", type="primary", icon=":material/logout:"):
        sign_out(visit.workspace, visit.secret)
        st.rerun()
    has_one = next(a.has_password for a in list_accounts(visit.workspace) if a.id == user.id)
    with st.form("password", clear_on_submit=True, width=480):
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
        if st.form_submit_button("Save it, and sign in again"):
            if new != again:
                raise UserError("The two new passwords differ.")
            change_own_password(visit.workspace, user.id, old, new)
            st.rerun()
