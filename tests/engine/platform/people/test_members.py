import pytest
from sqlalchemy import delete, exists, func, select, text, update
from sqlalchemy.orm import aliased

from db import tables as t
from db.errors import STALE, NotAllowed, UserError
from db.visibility import shared_tables
from db.words import JobKind, Kind, UserRole
from engine.datasets.curation.datasets import ensure_dataset, find_dataset, list_datasets
from engine.datasets.intake.sources.server_folders import allow_folders, allowed_folders
from engine.datasets.pictures.views import thumbnail
from engine.platform.jobs import queue
from engine.platform.people import access, accounts, members
from engine.platform.people.members import ALL_OPEN, Grant
from tests.films import fair, ward
from tests.support import bring_in, images_of, noise, save, train_here

pytestmark = pytest.mark.both_databases


def view_of(workspace, name, grant=ALL_OPEN, role=UserRole.ANNOTATOR):
    """Add an account, and return its id and the workspace as its session has it."""
    user_id = accounts.add_account(workspace, name, role, None, workspace.owner_id, grant)
    secret = access.redeem_link(workspace, access.new_link_secret(workspace, user_id))
    return user_id, access.acting_for(workspace, secret)


def names(view):
    return [dataset.name for dataset in list_datasets(view)]


def limit(workspace, dataset, *user_ids):
    members.set_members(workspace, dataset.id, user_ids, workspace.owner_id, limited=True)


def counts(view):
    with view.db.read() as session:
        return {
            name: session.scalar(select(func.count()).select_from(table))
            for name, table in t.Base.metadata.tables.items()
            if name not in {*shared_tables(), "events"}
        }


@pytest.fixture
def kit(workspace, tmp_path):
    return bring_in(workspace, save(noise(900), tmp_path / "kit/tape/1.png").parents[1])[0]


@pytest.fixture
def films(workspace, tmp_path, kit):
    return ward(workspace, tmp_path, fair(1, 1))


def test_only_these_tables_belong_to_no_dataset():
    """A new table needs a foreign key that leads to `datasets` or `pictures`, or all can see it."""
    assert shared_tables() == {"users", "tokens", "guesses", "settings", "workers", "masks"}


def test_no_table_shows_a_row_of_a_limited_dataset(workspace, tmp_path, kit, shrinker):
    _, view = view_of(workspace, "Sam")
    before = counts(workspace)
    films = train_here(workspace, ward(workspace, tmp_path, fair(3, 3)), positive="covid").dataset
    assert counts(view) == counts(workspace) != before
    limit(workspace, films)
    assert counts(view) == before
    with view.db.read() as session:
        assert set(session.scalars(select(t.Event.dataset_id))) - {kit.id} == {None}


def test_every_shape_of_query_leaves_hidden_rows_out(workspace, kit, films):
    _, view = view_of(workspace, "Sam", Grant(frozenset({kit.id})))
    other, own = aliased(t.Image), select(t.Image.dataset_id).cte("own")
    queries = [
        select(other.dataset_id),
        select(own.c.dataset_id),
        select(t.Image.dataset_id).union(select(t.Class.dataset_id)),
        select(t.Image.dataset_id).select_from(t.Object).outerjoin(t.Image),
        select(t.Image.__table__.c.dataset_id),
        text("SELECT dataset_id FROM images"),
    ]
    for source, expected in ((workspace, {kit.id, films.id}), (view, {kit.id})):
        with source.db.read() as session:
            for query in queries:
                assert set(session.connection().scalars(query)) == expected
            found = session.scalar(select(exists().where(t.Image.dataset_id == films.id)))
            assert found == (films.id in expected)


def test_hidden_rows_cannot_be_changed_or_added_to(workspace, kit, films):
    _, view = view_of(workspace, "Sam", Grant(frozenset({kit.id})))
    before = counts(workspace)
    with view.db.write() as session:
        assert session.execute(update(t.Object).values(note="seen")).rowcount == 1
        assert session.execute(delete(t.ImportedFile)).rowcount == 1
        session.get_one(t.Dataset, kit.id).suggest_labels = False
    with pytest.raises(NotAllowed), view.db.write() as session:
        queue.add(session, JobKind.AUDIT, films.id)
    assert counts(workspace) == before | {"imported_files": before["imported_files"] - 1}


def test_a_picture_is_seen_while_any_visible_dataset_has_it(workspace, tmp_path, kit):
    digest = images_of(workspace, kit)[0].picture_digest
    _, view = view_of(workspace, "Sam")
    drawn = thumbnail(view, digest, None, None)
    limit(workspace, kit)
    with pytest.raises(UserError, match="no such picture"):
        thumbnail(view, digest, None, None)
    bring_in(workspace, tmp_path / "kit", name="copy")
    assert thumbnail(view, digest, None, None) == drawn


def test_who_sees_which_dataset(workspace, kit, films):
    old, everyone = view_of(workspace, "Old")
    _, nurse = view_of(workspace, "Nurse", Grant(frozenset({kit.id})))
    _, chief = view_of(workspace, "Chief", Grant(), UserRole.ADMINISTRATOR)
    both = [kit.name, films.name]
    assert [names(each) for each in (everyone, nurse, chief)] == [both, ["kit"], both]
    limit(workspace, kit, old)
    limit(workspace, films)
    assert [names(each) for each in (everyone, nurse, chief)] == [["kit"], [], both]
    accounts.set_datasets(workspace, "nurse", Grant(frozenset({films.id})), workspace.owner_id)
    assert names(nurse) == [films.name]
    accounts.remove_account(workspace, "Chief", workspace.owner_id)
    assert names(chief) == []


def test_errors_and_server_folders_do_not_name_what_is_hidden(workspace, tmp_path, kit, films):
    user_id, view = view_of(workspace, "Sam")
    allow_folders(workspace, [tmp_path / "kit"])
    assert allowed_folders(view)
    limit(workspace, films)
    assert allowed_folders(view) == []
    with pytest.raises(UserError, match=r"there is kit\.$"):
        find_dataset(view, "nothing")
    with pytest.raises(UserError, match="cannot be used"):
        ensure_dataset(view, films.name.upper(), Kind.EQUIPMENT, user_id)


def test_a_dataset_made_by_an_account_with_chosen_datasets_starts_limited(workspace, kit):
    user_id, view = view_of(workspace, "Sam", Grant())
    _, everyone = view_of(workspace, "Old")
    ensure_dataset(view, "own", Kind.RADIOGRAPH, user_id)
    assert (names(view), names(everyone)) == (["own"], ["kit"])


def test_members_are_changed_only_by_an_administrator_who_saw_them(workspace, kit):
    user_id, view = view_of(workspace, "Sam")
    seen = members.audience_of(workspace, kit.id)
    assert seen == members.Audience(False, frozenset({user_id}))
    with pytest.raises(NotAllowed):
        members.set_members(view, kit.id, [], user_id, limited=True)
    limit(workspace, kit)
    with pytest.raises(UserError, match=STALE):
        members.set_members(workspace, kit.id, [], workspace.owner_id, limited=False, was=seen)
