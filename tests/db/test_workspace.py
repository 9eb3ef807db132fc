import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import text

from db.errors import UserError
from db.migrations import alembic_config, known_formats
from db.store import write_whole
from db.tables import Base, Setting
from db.workspace import Workspace

pytestmark = pytest.mark.both_databases


def test_the_migrations_build_exactly_the_tables_of_the_models(workspace):
    with workspace.db.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_the_names_of_the_migrations_give_their_order():
    scripts = ScriptDirectory.from_config(alembic_config()).walk_revisions()
    assert known_formats() == [script.revision for script in scripts][::-1]


def test_a_workspace_from_a_newer_version_is_refused(workspace):
    with workspace.db.write() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(UserError, match="newer version"):
        Workspace(workspace.root)


def test_a_file_that_is_no_database_is_refused_and_left_alone(tmp_path):
    (tmp_path / "wardlens.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(UserError, match="cannot be opened"):
        Workspace(tmp_path)
    assert (tmp_path / "wardlens.sqlite").read_bytes() == b"not a database" * 100


def test_pseudonyms_match_within_a_workspace_and_differ_between_workspaces(tmp_path):
    first, second = Workspace(tmp_path / "a"), Workspace(tmp_path / "b")
    assert first.pseudonym(" ab-12") == Workspace(tmp_path / "a").pseudonym("AB-12")
    assert first.pseudonym("012") != first.pseudonym("12")
    assert first.pseudonym("ab-12") != second.pseudonym("ab-12")


def test_writers_that_read_first_neither_fail_nor_lose_an_update(workspace):
    with workspace.db.write() as session:
        session.add(Setting(name="count", value="0"))

    def count_up(_):
        with workspace.db.write() as session:
            row = session.get_one(Setting, "count")
            row.value = str(int(row.value) + 1)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(count_up, range(200)))
    with workspace.db.read() as session:
        assert session.get_one(Setting, "count").value == "200"


def test_a_reader_does_not_wait_for_a_writer_or_see_its_unfinished_work(workspace):
    seen = []

    def look():
        with workspace.db.read() as session:
            seen.append(session.get(Setting, "draft"))

    with workspace.db.write() as session:
        session.add(Setting(name="draft", value="x"))
        session.flush()
        reader = threading.Thread(target=look)
        reader.start()
        reader.join(30)
        assert seen == [None]


def test_a_write_that_raises_changes_nothing(workspace):
    with pytest.raises(KeyError), workspace.db.write() as session:
        session.add(Setting(name="draft", value="x"))
        session.flush()
        raise KeyError
    with workspace.db.read() as session:
        assert session.get(Setting, "draft") is None


def test_a_failed_file_write_keeps_the_old_file_and_leaves_no_other(tmp_path):
    write_whole(tmp_path / "file", b"old")
    with pytest.raises(TypeError):
        write_whole(tmp_path / "file", "not bytes")
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"file": b"old"}
