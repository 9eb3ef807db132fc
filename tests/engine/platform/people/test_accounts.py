import csv
import io
from datetime import date, timedelta

import pytest
from sqlalchemy import update

from db.errors import NotAllowed, UserError
from db.tables import Guess, now
from db.words import EventKind, UserRole
from engine.datasets.curation.bin import read_bin
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.labels import set_label
from engine.operations.erasure import empty_bin
from engine.platform.people import access, accounts
from engine.platform.people.events import LogFilter, log_csv, log_rows
from tests.films import cohort, ward
from tests.serving import PASSWORD
from tests.support import all_bytes, labels_of

pytestmark = pytest.mark.both_databases


def session_of(workspace, name, role):
    user_id = accounts.add_account(workspace, name, UserRole(role), PASSWORD, workspace.owner_id)
    return access.acting_for(workspace, access.sign_in(workspace, name, PASSWORD)), user_id


def test_a_password_is_stored_as_argon2_and_a_mistyped_one_not_at_all(workspace):
    accounts.add_account(workspace, "Zoë", UserRole.VIEWER, PASSWORD, workspace.owner_id)
    assert (
        access.signed_in_user(workspace, access.sign_in(workspace, " ZOË ", PASSWORD)).name == "Zoë"
    )
    for name, password in [("Zoë", "wrong"), (PASSWORD, "typed one box too high"), ("owner", "")]:
        with pytest.raises(UserError, match="The name or the password is wrong"):
            access.sign_in(workspace, name, password)
    assert PASSWORD.encode() not in all_bytes(workspace.root)
    with workspace.db.read() as session:
        assert accounts.find_account(session, "zoë").password.startswith("$argon2id$")
    for name, password in [("zoë", PASSWORD), ("Sam", "short")]:
        with pytest.raises(UserError):
            accounts.add_account(workspace, name, UserRole.VIEWER, password, workspace.owner_id)


@pytest.mark.parametrize("name", ["Sam", "nobody"])
def test_after_five_wrong_passwords_even_the_right_one_must_wait(workspace, name):
    accounts.add_account(workspace, "Sam", UserRole.VIEWER, PASSWORD, workspace.owner_id)
    for _ in range(5):
        with pytest.raises(UserError, match="is wrong"):
            access.sign_in(workspace, name, "wrong")
    with workspace.db.write() as session:
        waiting = session.query(Guess).one()
        assert waiting.not_before > now() - timedelta(seconds=60)
        waiting.not_before += timedelta(minutes=5)  # however slow this computer is
    with pytest.raises(access.TooSoon):
        access.sign_in(workspace, name, PASSWORD)
    with workspace.db.write() as session:
        session.execute(update(Guess).values(not_before=now()))
    assert access.sign_in(workspace, "Sam", PASSWORD)


def test_each_write_asks_for_the_role_that_the_account_has_at_that_moment(workspace, tmp_path):
    dataset, owner = ward(workspace, tmp_path, cohort(2, "clear")), workspace.owner_id
    sams, sam = session_of(workspace, "Sam", "viewer")

    def label():
        set_label(sams, dataset.id, [1], "covid", sam)

    def erase():
        with workspace.db.read() as session:
            expected = read_bin(session, dataset.id)
        empty_bin(sams, dataset.id, expected, sam)

    def promote_self():
        accounts.set_role(sams, "Sam", UserRole.ADMINISTRATOR, sam)

    def refused(*acts):
        for act in acts:
            with pytest.raises(NotAllowed):
                act()

    Selection(workspace, dataset.id, [2], owner).delete()
    refused(label, erase, promote_self, lambda: log_rows(sams, LogFilter()))
    accounts.set_role(workspace, "Sam", UserRole.ANNOTATOR, owner)
    label()
    refused(erase, promote_self, lambda: accounts.set_password(sams, "owner", PASSWORD, sam))
    accounts.set_role(workspace, "Sam", UserRole.ADMINISTRATOR, owner)
    erase()
    with pytest.raises(UserError, match="always stays"):
        accounts.remove_account(sams, "owner", sam)
    accounts.remove_account(workspace, "Sam", owner)
    refused(label)
    assert labels_of(workspace, dataset) == {"f0.png": ["covid"]}


def test_a_new_password_needs_the_old_one_and_ends_every_session(workspace):
    sams, sam = session_of(workspace, "Sam", "viewer")
    with pytest.raises(UserError, match="not your present password"):
        accounts.change_own_password(sams, sam, "wrong", "another long one")
    accounts.change_own_password(sams, sam, PASSWORD, "another long one")
    with pytest.raises(NotAllowed, match="signed out"):
        sams.db.require(UserRole.VIEWER)
    assert access.sign_in(workspace, "Sam", "another long one")


def test_the_log_joins_sign_ins_and_edits_and_can_be_filtered(workspace, tmp_path):
    dataset = ward(workspace, tmp_path, cohort(2, "clear"))
    sams, sam = session_of(workspace, "=Sam", "annotator")
    set_label(sams, dataset.id, [1, 2], None, sam)

    def said(**wanted):
        return [row["What"] for row in log_rows(workspace, LogFilter(**wanted))]

    assert said(user_id=sam) == ["Label: 2 changes", "Signed in by password"]
    assert said(kind=EventKind.ACCOUNT) == ["Added =Sam, as annotator"]
    assert len(said(dataset_id=dataset.id)) == len(said(kind=EventKind.EDIT)) == 2
    day = timedelta(days=1)
    assert said(since=date.today() - day, until=date.today() + day) == said()
    assert said(since=date.today() + 2 * day) == []
    data = log_csv(workspace, LogFilter(user_id=sam), workspace.owner_id)
    assert [row["Who"] for row in csv.DictReader(io.StringIO(data.decode("utf-8-sig")))] == [
        "'=Sam"
    ] * 2
    assert said(kind=EventKind.EXPORT) == ["The audit log"]
