from datetime import timedelta

import pytest

from db.errors import NotAllowed, UserError
from db.tables import now
from db.words import UserRole
from engine.api.people import People
from engine.api.workspace import Workspace
from engine.platform.people import access, accounts, devices, tokens
from tests.support import all_bytes

pytestmark = pytest.mark.both_databases


@pytest.fixture
def pair(workspace):
    People(workspace).add("Trolley", "inspector", open_datasets=True)
    devices.remember_phone_address(workspace, "https://127.0.0.1:8443")
    return lambda name="Trolley", device="": devices.new_pairing(workspace, name, 1, device)


def test_a_code_works_once_within_five_minutes_unless_withdrawn(workspace, pair, monkeypatch):
    used, withdrawn, late = pair(), pair(), pair()
    assert access.signed_in_user(workspace, used.secret) is None
    session = access.redeem_link(workspace, used.secret)
    devices.withdraw(workspace, withdrawn)
    waiting = [devices.is_waiting(workspace, each.secret) for each in (used, withdrawn, late)]
    assert waiting == [False, False, True]
    monkeypatch.setattr(tokens, "now", lambda: now() + timedelta(minutes=5))
    assert {access.redeem_link(workspace, each.secret) for each in (used, withdrawn, late)} == {
        None
    }
    assert access.signed_in_user(workspace, session).name == "Trolley"
    assert late.secret.encode() not in all_bytes(workspace.root)


def test_one_device_is_signed_out_and_only_by_an_administrator(workspace, pair):
    first = access.redeem_link(workspace, pair(device="Bay 2").secret, "iPhone")
    second = access.redeem_link(workspace, pair().secret, "iPhone")
    assert {each.name for each in devices.list_devices(workspace)} == {"Bay 2", "iPhone"}
    phone = access.acting_for(workspace, second)
    for refused in (
        lambda: devices.list_devices(phone),
        lambda: devices.sign_out_device(phone, devices.key_of(first), 2),
        lambda: devices.new_pairing(phone, "owner", 2),
    ):
        with pytest.raises(NotAllowed):
            refused()
    People(workspace).sign_out(devices.key_of(first))
    assert [bool(access.signed_in_user(workspace, s)) for s in (first, second)] == [False, True]
    with pytest.raises(UserError, match="No such device"):
        People(workspace).sign_out(devices.key_of(first))


def test_only_an_inspectors_phone_stays_signed_in_for_months(workspace, pair):
    for name in ("Trolley", "owner"):
        access.redeem_link(workspace, pair(name).secret)
    days = {d.account: (d.until - now()).days + 1 for d in devices.list_devices(workspace)}
    assert days == {"Trolley": 90, "owner": 7}
    accounts.set_role(workspace, "Trolley", UserRole.VIEWER, workspace.owner_id)
    assert People(workspace).devices().account.tolist() == ["owner"]


def test_python_chooses_who_sees_what(workspace):
    opened = Workspace(workspace)
    opened.dataset("kit", "equipment"), opened.dataset("films", "radiograph")
    people = opened.people
    with pytest.raises(UserError, match="Choose what the account sees"):
        people.add("Sam")
    assert people.add("Sam", datasets="kit") == 'Added Sam, as annotator. It sees "kit".'
    people.add("Kim", "viewer", open_datasets=True)
    people.limit("films", to="sam")
    assert people.members("films") == {"limited": True, "members": ["Sam"]}
    assert people.accounts().datasets.tolist() == [["kit", "films"], ["kit", "films"], ["kit"]]
    people.lift_limit("films")
    assert people.members("films") == {"limited": False, "members": ["Sam", "Kim"]}
    people.set_datasets("Kim", ["films"])
    assert people.members("kit")["members"] == ["Sam"]
