import pytest
from sqlalchemy import update

from db.tables import Token, now
from engine.platform.people import access
from tests.support import all_bytes

pytestmark = pytest.mark.both_databases


def test_a_link_works_once_and_is_no_session_itself(workspace):
    link = access.new_link_secret(workspace, workspace.owner_id)
    assert access.signed_in_user(workspace, link) is None
    session = access.redeem_link(workspace, link)
    assert access.signed_in_user(workspace, session).name == "owner"
    assert access.redeem_link(workspace, link) is None
    assert access.redeem_link(workspace, session) is None
    assert session.encode() not in all_bytes(workspace.root)


def test_links_and_sessions_expire(workspace):
    link, other = (access.new_link_secret(workspace, workspace.owner_id) for _ in range(2))
    session = access.redeem_link(workspace, other)
    with workspace.db.write() as database:
        database.execute(update(Token).values(expires_at=now()))
    assert access.redeem_link(workspace, link) is None
    assert access.signed_in_user(workspace, session) is None
