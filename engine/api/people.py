"""A workspace's accounts, who sees which dataset, and the devices that are signed in."""

from collections.abc import Iterable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from db.errors import UserError
from db.words import UserRole
from db.workspace import Workspace as Store
from engine.api.arguments import one_of
from engine.api.frames import frame
from engine.basics.wording import exactly
from engine.datasets.curation.datasets import find_dataset, list_datasets
from engine.platform.people import accounts, devices, members
from engine.platform.people.members import Grant

if TYPE_CHECKING:
    import pandas as pd

DEVICE_COLUMNS = ("key", "account", "name", "paired", "since", "until")

Names = str | Iterable[str]


class People:
    """Accounts, members and devices, which are changed in the owner's name."""

    def __init__(self, store: Store) -> None:
        self._store, self._by = store, store.owner_id

    def accounts(self) -> "pd.DataFrame":
        """List the accounts, each with the datasets that it sees."""
        return frame(account_rows(self._store))

    def add(
        self,
        name: str,
        role: str = "annotator",
        *,
        password: str | None = None,
        datasets: Names = (),
        open_datasets: bool = False,
    ) -> str:
        """Add an account that sees these datasets, and with `open_datasets` all unlimited ones."""
        wanted, grant = one_of(UserRole, role), self._grant(datasets, open_datasets)
        if grant == Grant() and wanted is not UserRole.ADMINISTRATOR:
            raise UserError("Choose what the account sees: give datasets=, or open_datasets=True.")
        accounts.add_account(self._store, name, wanted, password, self._by, grant)
        names = {each.id: each.name for each in list_datasets(self._store)}
        return f"Added {name}, as {wanted}. It sees {members.describe_sight(wanted, grant, names)}."

    def set_datasets(self, name: str, datasets: Names = (), *, open_datasets: bool = False) -> str:
        """Replace the datasets that an account sees."""
        grant = self._grant(datasets, open_datasets)
        return f"{name} now sees {accounts.set_datasets(self._store, name, grant, self._by)}."

    def members(self, dataset: str) -> dict[str, Any]:
        """Say whether a dataset is `limited`, and list its `members`, without administrators."""
        audience = members.audience_of(self._store, find_dataset(self._store, dataset).id)
        names = [a.name for a in accounts.list_accounts(self._store) if a.id in audience.user_ids]
        return {"limited": audience.limited, "members": names}

    def limit(self, dataset: str, to: Names = ()) -> str:
        """Make a dataset absent for everyone but these accounts and the administrators."""
        with self._store.db.read() as session:
            ids = [accounts.active_account(session, name).id for name in _each(to)]
        dataset_id = find_dataset(self._store, dataset).id
        return f"{members.set_members(self._store, dataset_id, ids, self._by, limited=True)}."

    def lift_limit(self, dataset: str) -> str:
        """Open a dataset again. Its members go on seeing it."""
        dataset_id = find_dataset(self._store, dataset).id
        ids = members.audience_of(self._store, dataset_id).user_ids
        return f"{members.set_members(self._store, dataset_id, ids, self._by, limited=False)}."

    def connect_phone(self, account: str, device: str = "") -> str:
        """Give a link that signs one phone in as an account, once and within five minutes."""
        return devices.new_pairing(self._store, account, self._by, device).link

    def devices(self) -> "pd.DataFrame":
        """List the devices that are signed in."""
        return frame(device_rows(self._store), DEVICE_COLUMNS)

    def sign_out(self, key: str) -> str:
        """Sign a device out, by its `key`."""
        return devices.sign_out_device(self._store, key, self._by)

    def _grant(self, datasets: Names, open_datasets: bool) -> Grant:
        ids = frozenset(find_dataset(self._store, name).id for name in _each(datasets))
        return Grant(ids, open_datasets)


def account_rows(store: Store) -> list[dict[str, Any]]:
    seen_by = {d.name: members.audience_of(store, d.id).user_ids for d in list_datasets(store)}
    return [
        {key: value for key, value in asdict(account).items() if key != "grant"}
        | {
            "open_datasets": account.grant.open_datasets,
            "datasets": [
                name
                for name, ids in seen_by.items()
                if account.id in ids or account.role is UserRole.ADMINISTRATOR
            ],
        }
        for account in accounts.list_accounts(store)
        if account.active
    ]


def device_rows(store: Store) -> list[dict[str, Any]]:
    return [
        asdict(each) | {"since": each.since and exactly(each.since), "until": exactly(each.until)}
        for each in devices.list_devices(store)
    ]


def _each(names: Names) -> Iterable[str]:
    return [names] if isinstance(names, str) else names
