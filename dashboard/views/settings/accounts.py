"""Everyone's accounts."""

from functools import partial

import streamlit as st

from dashboard.views.settings.members import choose_datasets
from dashboard.widgets import text, writes
from dashboard.widgets.visit import Visit
from db.errors import UserError
from db.words import UserRole
from engine.datasets.curation.datasets import Dataset, list_datasets
from engine.platform.people import accounts
from engine.platform.people.accounts import MAX_NAME_LENGTH, Account
from engine.platform.people.members import Grant, describe_sight
from engine.platform.people.passwords import SHORTEST

ROLES = {
    UserRole.INSPECTOR: "inspects tables against their checklists, and nothing more.",
    UserRole.VIEWER: "also sees images and results, and uses models.",
    UserRole.ANNOTATOR: "also imports, labels, reviews and trains.",
    UserRole.ADMINISTRATOR: "also exports datasets, erases for good, and manages accounts.",
}
PASSWORD = f"Password, of {SHORTEST} characters or more"


def show(visit: Visit) -> None:
    datasets = list_datasets(visit.workspace)
    left, right = st.columns([3, 2], gap="large")
    with left:
        for account in accounts.list_accounts(visit.workspace):
            if account.active:
                with st.container(border=True, horizontal=True, vertical_alignment="center"):
                    _account(visit, account, datasets)
    with right, writes.form("new account"):
        st.subheader("A new account", anchor=False)
        name = st.text_input("Name", max_chars=MAX_NAME_LENGTH, autocomplete="off")
        captions = [what.capitalize() for what in ROLES.values()]
        role = st.radio("Role", list(ROLES), 2, format_func=str.capitalize, captions=captions)
        grant = choose_datasets(datasets, Grant(open_datasets=not datasets), "a new account")
        password = st.text_input(PASSWORD, type="password", autocomplete="new-password")

        def add() -> str:
            if grant == Grant() and role is not UserRole.ADMINISTRATOR:
                raise UserError("Choose the datasets that the account sees.")
            accounts.add_account(visit.workspace, name, role, password, visit.user_id, grant)
            return f"Added {name}, as {role}."

        writes.button(
            visit, "Add the account", add, shown=None, role=UserRole.ADMINISTRATOR, type="primary"
        )


def _account(visit: Visit, account: Account, datasets: list[Dataset]) -> None:
    with st.container(gap="xxsmall"):
        text.name(account.name)
        sight = describe_sight(account.role, account.grant, {d.id: d.name for d in datasets})
        text.small(f"{account.role.capitalize()} · sees {sight}")
    if account.id == visit.workspace.owner_id:
        return
    target, by = (visit.workspace, account.name), visit.user_id

    def save() -> str:
        if password:
            accounts.set_password(*target, password, by)
        if role is not account.role:
            accounts.set_role(*target, role, by, was=account.role)
        if grant != account.grant and role is not UserRole.ADMINISTRATOR:
            accounts.set_datasets(*target, grant, by, was=account.grant)
        given = ", and other datasets" * (grant != account.grant)
        given += ", and a new password" * bool(password)
        return f"{account.name} has the role of {role}{given}."

    def remove() -> str:
        accounts.remove_account(*target, by)
        return f"Removed the account of {account.name}."

    with (
        st.popover("Change", key=f"change {account.id}"),
        writes.form(f"account {account.id}", border=False),
    ):
        role = st.selectbox("Role", list(ROLES), list(ROLES).index(account.role), str.capitalize)
        grant = choose_datasets(datasets, account.grant, f"account {account.id}")
        password = st.text_input(
            "A new password, if any", type="password", autocomplete="new-password"
        )
        back = partial(accounts.set_role, *target, account.role, by, was=role)
        undo = None if password or grant != account.grant or role is account.role else back
        writes.button(visit, "Save", save, shown=account, role=UserRole.ADMINISTRATOR, undo=undo)
    warning = f"{account.name} will never sign in again. Their work stays."
    writes.button(
        visit,
        "Remove the account",
        remove,
        shown=account,
        role=UserRole.ADMINISTRATOR,
        confirm=warning,
    )
