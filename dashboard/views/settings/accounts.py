"""Everyone's accounts."""

import streamlit as st

from dashboard.widgets import text
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.platform.people import accounts
from engine.platform.people.accounts import MAX_NAME_LENGTH, Account
from engine.platform.people.passwords import SHORTEST

ROLES = {
    UserRole.VIEWER: "sees images and results, and uses models.",
    UserRole.ANNOTATOR: "also imports, labels, reviews and trains.",
    UserRole.ADMINISTRATOR: "also exports datasets, erases for good, and manages accounts.",
}
PASSWORD = f"Password, of {SHORTEST} characters or more"


def show(visit: Visit) -> None:
    visit.user.require(UserRole.ADMINISTRATOR)
    left, right = st.columns([3, 2], gap="large")
    with left:
        for account in accounts.list_accounts(visit.workspace):
            if account.active:
                with st.container(border=True, horizontal=True, vertical_alignment="center"):
                    _account(visit, account)
    with right, st.form("new account", clear_on_submit=True), visit.guard():
        st.subheader("A new account", anchor=False)
        name = st.text_input("Name", max_chars=MAX_NAME_LENGTH, autocomplete="off")
        captions = [what.capitalize() for what in ROLES.values()]
        role = st.radio("Role", list(ROLES), 1, format_func=str.capitalize, captions=captions)
        password = st.text_input(PASSWORD, type="password", autocomplete="new-password")
        if st.form_submit_button("Add the account", type="primary"):
            accounts.add_account(visit.workspace, name, role, password, visit.user_id)
            st.rerun()


def _account(visit: Visit, account: Account) -> None:
    with st.container(gap="xxsmall"):
        text.name(account.name)
        text.small(account.role.capitalize())
    if account.id == visit.workspace.owner_id:
        return
    with st.popover("Change", key=f"change {account.id}"), visit.guard():
        with st.form(f"account {account.id}", border=False, clear_on_submit=True):
            role = st.selectbox(
                "Role", list(ROLES), list(ROLES).index(account.role), str.capitalize
            )
            password = st.text_input(
                "A new password, if any", type="password", autocomplete="new-password"
            )
            if st.form_submit_button("Save"):
                if password:
                    accounts.set_password(visit.workspace, account.name, password, visit.user_id)
                if role is not account.role:
                    accounts.set_role(visit.workspace, account.name, role, visit.user_id)
                st.rerun()
        sure = st.checkbox("I want to remove it for good. Its work stays", key=f"sure {account.id}")
        if st.button("Remove the account", key=f"remove {account.id}", disabled=not sure):
            accounts.remove_account(visit.workspace, account.name, visit.user_id)
            st.rerun()
