"""Who sees which dataset."""

from collections.abc import Sequence

import streamlit as st

from dashboard.widgets import text, writes
from dashboard.widgets.visit import Visit
from db.words import UserRole
from engine.basics.wording import listed
from engine.datasets.curation.datasets import Dataset, list_datasets
from engine.platform.people import members
from engine.platform.people.accounts import list_accounts
from engine.platform.people.members import OPEN_DATASETS, Grant

ALL_OPEN = 0  # in a list of datasets' ids


def show(visit: Visit) -> None:
    text.plain(
        "A dataset that is limited is absent for everyone but its members and the administrators."
    )
    names = {
        account.id: account.name
        for account in list_accounts(visit.workspace)
        if account.active and account.role is not UserRole.ADMINISTRATOR
    }
    if not (datasets := list_datasets(visit.workspace)):
        text.note("There is no dataset yet.")
    for dataset in datasets:
        with st.container(border=True, width=760, key=f"members-{dataset.id}"):
            _dataset(visit, dataset, names)


def choose_datasets(datasets: Sequence[Dataset], default: Grant, key: str) -> Grant:
    """Choose the datasets of an account."""
    names = {ALL_OPEN: OPEN_DATASETS.capitalize()} | {each.id: each.name for each in datasets}
    given = default.dataset_ids | ({ALL_OPEN} if default.open_datasets else set())
    chosen = st.multiselect(
        "Datasets that it sees",
        list(names),
        [each for each in names if each in given],
        names.__getitem__,
        key=f"datasets of {key} {default}",
        placeholder="Choose them",
        help="Every other dataset is absent for it. An administrator always sees all.",
    )
    kept = default.dataset_ids - names.keys()  # those that are hidden from whoever chooses
    return Grant(frozenset(chosen) - {ALL_OPEN} | kept, ALL_OPEN in chosen)


def _dataset(visit: Visit, dataset: Dataset, names: dict[int, str]) -> None:
    audience = members.audience_of(visit.workspace, dataset.id)
    seeing = [key for key in names if key in audience.user_ids]
    text.name(dataset.name)
    who = listed(["the administrators", *(names[key] for key in seeing)])
    text.small(f"{'Limited to' if audience.limited else 'Not limited. It is seen by'} {who}.")
    with writes.form(f"members {dataset.id} {audience}", border=False):
        limited = st.toggle("Limit it to its members", audience.limited)
        chosen = st.multiselect(
            "Members",
            list(names),
            seeing,
            names.__getitem__,
            placeholder="Only the administrators",
            help=f"Without the limit, each account that was given {OPEN_DATASETS} sees it too.",
        )

        def save() -> str:
            target = (visit.workspace, dataset.id, chosen, visit.user_id)
            return f"{members.set_members(*target, limited=limited, was=audience)}."

        writes.button(visit, "Save", save, shown=audience, role=UserRole.ADMINISTRATOR)
