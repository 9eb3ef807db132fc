import pytest
from sqlalchemy import text

from db.tables import Object
from db.words import Role
from engine.basics.columns import as_ranges
from engine.datasets.curation import catalogue
from engine.datasets.curation.bin import look_in_bin
from engine.datasets.curation.bulk import Selection
from engine.datasets.curation.classes import count_classes, merge_classes
from engine.datasets.curation.datasets import count_contents
from engine.datasets.curation.gallery import ImageFilter, State, find_images, list_sources
from engine.datasets.curation.objects import live_objects
from engine.operations.erasure import empty_bin
from tests.films import cohort, ward
from tests.support import all_bytes


@pytest.fixture
def dataset(workspace, tmp_path, monkeypatch):
    """Six films, whose catalogue is kept as a large dataset's is."""
    monkeypatch.setattr(catalogue, "READ_AFRESH", 0)
    monkeypatch.setattr(catalogue, "FEW", 3)
    monkeypatch.setattr(catalogue, "_held", {})
    return ward(
        workspace, tmp_path / "in", cohort(4, "clear") + cohort(2, "covid", source="Pl4nted")
    )


def chosen(workspace, dataset, *ids):
    return Selection(workspace, dataset.id, ids, workspace.owner_id)


def counts(workspace, dataset):
    return {row.name: row.objects for row in count_classes(workspace, dataset.id)}


@pytest.mark.both_databases
def test_counts_and_filters_follow_each_edit_in_this_process_and_in_a_new_one(workspace, dataset):
    def found(**wanted):
        return find_images(workspace, dataset.id, ImageFilter(**wanted))

    assert counts(workspace, dataset) == {"clear": 4, "covid": 2}
    chosen(workspace, dataset, 1).label("covid")
    chosen(workspace, dataset, 2).delete()
    chosen(workspace, dataset, 3).set_role(Role.TEST)
    chosen(workspace, dataset, 5, 6).set_source("C")
    chosen(workspace, dataset, 6).exclude()
    for _ in range(2):
        assert counts(workspace, dataset) == {"clear": 2, "covid": 3}
        assert list_sources(workspace, dataset.id) == ["A", "C"]
        assert (found(), found(state=State.TEST)) == ([1, 3, 4, 5, 6], [3])
        assert found(source="C", state=State.EXCLUDED) == found(annotator_id=1)[1:] == [6]
        catalogue._held.clear()
    clear, covid = (row.id for row in count_classes(workspace, dataset.id))
    merge_classes(workspace, dataset.id, clear, covid, workspace.owner_id)
    assert counts(workspace, dataset) == {"covid": 5}


def test_only_the_edited_images_are_read_again(workspace, dataset):
    known = catalogue.catalogue_of(workspace, dataset.id)
    chosen(workspace, dataset, 2, 5).set_source("C")
    with workspace.db.read() as session:
        assert catalogue._caught_up(session, dataset.id, known)[1] == 2


def test_an_erased_source_leaves_the_stored_catalogue(workspace, dataset):
    assert b"Pl4nted" in all_bytes(workspace.root / "derived")
    chosen(workspace, dataset, 5, 6).delete()
    empty_bin(workspace, dataset.id, look_in_bin(workspace, dataset.id), workspace.owner_id)
    assert count_contents(workspace, dataset).images == 4
    assert b"Pl4nted" not in all_bytes(workspace.root)


def test_a_hidden_dataset_has_an_empty_catalogue_though_another_user_has_read_it(
    workspace, dataset
):
    outsider = workspace.guarded(workspace.db.require, lambda connection: [dataset.id])
    assert [count_contents(each, dataset).images for each in (workspace, outsider)] == [6, 0]


def test_a_queue_is_sent_as_ranges_in_its_own_order():
    assert (as_ranges([7, 1, 2, 3, 5, 4]), as_ranges([])) == ([[7, 1], [1, 3], [5, 1], [4, 1]], [])


def test_objects_are_found_by_their_ids_without_a_scan_of_the_dataset(workspace):
    query = live_objects(1, Object.id).where(Object.id.in_(range(500)))
    sql = query.compile(workspace.db.engine, compile_kwargs={"literal_binds": True})
    with workspace.db.read() as session:
        steps = [step for *_, step in session.execute(text(f"EXPLAIN QUERY PLAN {sql}"))]
    assert all("PRIMARY KEY" in step for step in steps)
